"""Which file gets an ID, and whose search an include takes part in."""

import pytest
from support import ask, page, tokens


@pytest.mark.parametrize(
    "settings, files, rule, words",
    [
        ({}, {"a.md": page("A", service=".x")}, "bad-id", "'.x/a' cannot be an ID"),
        ({"services": "ok"}, {"a.md": page("A", service="a")}, "service-not-allowed", "does not allow 'a'"),
        ({}, {"a.md": page("A", service="first")}, "service-not-allowed", "'first' belongs to an earlier source"),
    ],
)
def test_a_file_that_may_not_have_its_id_is_told_why_and_where(folder, settings, files, rule, words):
    folder.configure(sources=[{"name": "first", "path": "first"}, {"path": "runbooks", **settings}])
    folder.write(files | {"ok.md": page("OK"), "../first/first.md": page("First")})
    [finding] = folder.findings()
    assert (finding["rule"], finding["line"]) == (rule, 2)
    assert words in finding["message"]
    assert folder.ids() == ["first", "ok"]


@pytest.mark.parametrize(
    "names, winner", [(["a.mdx", "a.md", "a.rst"], "a.md"), (["a.adoc", "a.mdx"], "a.mdx"), (["a.md"], "a.md")]
)
def test_markdown_beats_its_dialects_which_beat_other_formats(folder, names, winner):
    folder.write({name: page(name) for name in names})
    assert folder.read("a")["title"] == winner
    found = {finding["path"].rpartition("/")[2]: finding for finding in folder.findings()}
    assert set(found) == set(names) - {winner}
    assert all(finding["rule"] == "unsupported-format" for finding in found.values())
    if winner == "a.md" and found:
        assert "a.md has the same ID" in found["a.mdx"]["message"]
        assert "same ID" not in found["a.rst"]["message"]


def test_two_files_that_are_never_read_are_no_duplicates(folder):
    folder.write({"a.rst": "A", "a.adoc": "A", "b.md": page("B")})
    assert [finding["rule"] for finding in folder.findings()] == ["unsupported-format"] * 2
    assert folder.read("a")["error"] == "runbook_invalid"


def test_a_file_that_is_never_read_keeps_no_service_from_a_later_source(folder):
    folder.configure(sources=[{"path": "runbooks"}, {"name": "later", "path": "later"}])
    folder.write({"db/old.rst": "Old", "web.md": page("Web"), "x.rst": "X", "../later/db/new.md": page("New")})
    assert folder.read("db")["title"] == "New"
    assert folder.read("db", "old")["error"] == "runbook_invalid"
    assert [str(entry.id) for entry in folder.view().catalog.unsupported] == ["x"]


@pytest.mark.parametrize(
    "web_readers, payments_readers, is_searched",
    [
        (["a"], ["a"], True),
        (["a"], ["a", "b"], True),
        (["a"], ["*"], True),
        (["a", "b"], ["a"], False),
        (["*"], ["a"], False),
    ],
)
def test_an_include_is_searched_only_if_all_readers_of_the_page_may_read_it(
    folder, web_readers, payments_readers, is_searched
):
    access = [{"services": "web", "groups": web_readers}, {"services": "payments", "groups": payments_readers}]
    folder.configure(auth=tokens(a=["a"]), access=access)
    body = "{% include_relative payments/rotate.sh %}\n\n{% include_relative web.sh %}"
    folder.write({"web.md": page("Web", body), "web.sh": "kraken\n"})
    folder.write({"payments/a.md": page("A"), "payments/rotate.sh": "zanzibar\n"})
    assert bool(folder.ask("search_runbooks", query="zanzibar")["results"]) == is_searched
    assert folder.ask("search_runbooks", query="kraken")["results"]


def test_without_access_rules_an_include_of_another_source_is_searched(repo):
    repo.configure(sources=[{"path": "runbooks"}, {"name": "b", "path": "b"}])
    repo.commit({"web.md": page("Web", '--8<-- "b/s.sh"'), "../b/db.md": page("DB"), "../b/s.sh": "zanzibar\n"})
    assert repo.ask("search_runbooks", query="zanzibar")["results"]


@pytest.mark.parametrize("has_rules", [True, False])
def test_a_misspelt_service_is_invalid_only_where_it_decides_who_reads(folder, has_rules):
    if has_rules:
        folder.configure(auth=tokens(a=["a"]), access=[{"services": "*", "groups": "a"}])
    folder.write({"ops/x.md": page("X", servce="vault"), "b.md": page("B")})
    assert ("error" in ask(folder.view("ops"), "read_runbook", service="ops")) == has_rules
