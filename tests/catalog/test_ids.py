"""How a path becomes an ID, and how citations and URIs spell one."""

import pytest

from runbook_gateway import ids
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId

DIGEST = "3fa91c07d2be"


@pytest.mark.parametrize(
    "path, declared, expected",
    [
        ("checkout.md", None, "checkout"),
        ("My Shop.markdown", None, "my-shop"),
        ("checkout/README.md", None, "checkout"),
        ("checkout/_index.md", None, "checkout"),
        ("checkout/checkout.md", None, "checkout/checkout"),
        ("db/backups/Restore.html.md.erb", None, "db/backups/Restore"),
        ("db/restore.pdf", None, "db/restore"),
        ("db/restore.pdf.md", None, "db/restore.pdf"),
        ("disk-full.md", " DB ", "db/disk-full"),
        ("DB.md", "db", "db"),
        ("cafe\u0301.md", None, "café"),
    ],
)
def test_a_path_gives_an_id(path, declared, expected):
    assert str(ids.id_for(path, declared)) == expected
    assert str(ids.id_for(path, declared, "team-")) == "team-" + expected


@pytest.mark.parametrize(
    "text, expected", [(" DB ", ("db", None)), ("db/", ("db", None)), ("My DB/A/b.md", ("my-db", "A/b"))]
)
def test_an_author_may_write_an_id_loosely(text, expected):
    assert ids.written_id(text) == expected
    assert ids.written_id(text, "team-").service == "team-" + expected[0]


def test_an_alias_may_be_a_sites_path():
    assert all(map(ids.is_site_path, ["/old", "./old", "../old/"]))
    assert not ids.is_site_path("db/old/")


def test_a_runbooks_name_matches_in_any_case_and_its_service_does_not():
    assert RunbookId("db", "STRASSE").key == RunbookId("db", "straße").key
    assert RunbookId("DB").key != RunbookId("db").key


@pytest.mark.parametrize(
    "path, markdown, plain, unsupported, index",
    [
        ("a/b/README.MD", True, True, False, True),
        ("index/a.mdx", True, False, False, False),
        ("index.rst", False, False, True, True),
        ("a.md.sh", False, False, False, False),
    ],
)
def test_kinds_of_page(path, markdown, plain, unsupported, index):
    kinds = (ids.is_markdown(path), ids.is_plain_markdown(path), ids.is_unsupported(path), ids.is_index(path))
    assert kinds == (markdown, plain, unsupported, index)


@pytest.mark.parametrize(
    "text, citation",
    [
        (f"db@{DIGEST}", Citation(RunbookId("db"), DIGEST)),
        (f"db/a/b@{DIGEST}#fix-1", Citation(RunbookId("db", "a/b"), DIGEST, "fix-1")),
        (f"db/50%25%20a%40b%23c%3Fé@{DIGEST}", Citation(RunbookId("db", "50% a@b#c?é"), DIGEST)),
        (f"db?file=bin/a%20b.sh@{DIGEST}", Citation(RunbookId("db"), DIGEST, file="bin/a b.sh")),
    ],
)
def test_a_citation_reads_as_it_is_written(text, citation):
    assert str(citation) == text
    assert ids.is_citation(text)
    assert Citation.parse(text) == citation


def test_a_citation_is_read_as_people_paste_it():
    pasted = f" `db/X@{DIGEST.upper()}#v%C3%A9rifierX`\n"
    assert Citation.parse(pasted) == Citation(RunbookId("db", "X"), DIGEST, "vérifierX")


@pytest.mark.parametrize("text", ["db", "db@3fa91c0", f"@{DIGEST}", f"db@{DIGEST}#", f"db#fix@{DIGEST}"])
def test_anything_else_is_told_what_a_citation_looks_like(text):
    assert not ids.is_citation(text)
    with pytest.raises(Refusal, match=r"<ID>@<12 hex digits>.* such as checkout@") as refusal:
        Citation.parse(text)
    assert refusal.value.code == "invalid_arguments"


@pytest.mark.parametrize(
    "uri, arguments",
    [
        ("runbook://db", {"service": "db", "runbook": ""}),
        ("runbook://db/a%20b?section=fix?", {"service": "db", "runbook": "a b", "section": "fix?"}),
        ("runbook://db?revision=v+1#a%20b#", {"service": "db", "runbook": "", "revision": "v+1", "section": "a b#"}),
    ],
)
def test_a_uri_stands_for_a_reading(uri, arguments):
    assert ids.parse_uri(uri) == arguments


@pytest.mark.parametrize("uri", ["file:///a", "runbook://a?path=x", "runbook://a?section=x&section=y"])
def test_other_uris_are_refused(uri):
    with pytest.raises(Refusal, match="is runbook://<ID>") as refusal:
        ids.parse_uri(uri)
    assert refusal.value.code == "invalid_arguments"
