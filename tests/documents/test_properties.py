"""Seeded properties of all that we parse. `make fuzz` runs them for far longer, with fresh seeds."""

import json
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

import pytest
from generated_text import texts
from hypothesis import given
from hypothesis import strategies as st
from support import ask, page

from runbook_gateway.documents import paging
from runbook_gateway.documents.alerts.rules import parse_rule_file
from runbook_gateway.documents.comparing.comparison import compare
from runbook_gateway.documents.document import parse_document
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId
from runbook_gateway.review.check import check
from runbook_gateway.server.protocol import resources
from runbook_gateway.sources.commits import parse_log
from runbook_gateway.sources.forge import Forge
from runbook_gateway.sources.git import GitError
from runbook_gateway.sources.lineage import replay

names = texts(
    *"db a restore secret .. / \\ .md %2e %2f % @ # ? * \0 - HEAD : . 0 1 0123456789ab from: ' \"".split(" "), size=5
)
urls = texts(
    *"https:// runbook:// // github.com /o/r /blob/main /runbooks /db /a .md /.. /secret".split(),
    *"# ? [ ] : @ {{ }} % %00 \0".split(),
)
markdown = texts(
    *"# |## A|\n|\n\n|```|~~~|> |- |1. |    ".split("|"),
    *"[x](|)|[r]: |[r]|a.md|../|#|%00|<a href='|'>|<!--|`|$ |\\|===|---|<<E|é|\r".split("|"),
    *'!!! note\n|=== "a"\n|:::|[^a]|[^a]: |[[|]]|{#a}|{: '.split("|"),
    *'<h2>|</h2>|<A |/>|<%|%>|{% |%}|--8<--|#\xa0|&#x41;'.split("|"),
    "import A from '@theme/A'",
    '{{< ref "a" >}}', "hugo-ref:7;", "https://github.com/o/r/blob/main/", "x" * 300, "| a |\n|-|\n", size=25,
)  # fmt: skip
yaml_text = texts(
    *"owner|status|aliases|replaced_by|service|stale_after|review_every|last_reviewed|groups|rules|alert|labels".split("|"),
    *": |\n|\n  |- |[|]|{|}|,|&a |*a|<<|? |!x |'|\"|#|---|\t|9999-12-31|99999 years|0|\\u202e|~|%".split("|"),
    size=20,
)  # fmt: skip


@pytest.fixture
def view(repo):
    repo.git("remote", "add", "origin", "https://github.com/o/r")
    outside = dict.fromkeys(["../secret.md", ".secret.md", "README.md"], page("SECRET"))
    repo.commit(
        {"a.md": page("A"), "db/restore.md": page("R"), "db/secret.md": page("SECRET", status="retired"), **outside}
    )
    (repo.runbooks / "secret.md").symlink_to("../secret.md")
    return repo.view()


def assert_inside(answer):
    assert "SECRET" not in json.dumps(answer)
    assert answer.get("text") in (None, page("A"), page("R"))


@given(
    st.sampled_from(["a", "db"]) | names,
    st.none() | names,
    st.dictionaries(st.sampled_from(["section", "revision", "cursor"]), names),
)
def test_no_argument_selects_anything_outside_the_catalog(view, service, runbook, rest):
    answer = ask(view, "read_runbook", service=service, runbook=runbook, **rest)
    assert_inside(answer)
    assert "error" in answer or answer["service"] == service
    assert_inside(ask(view, "list_runbooks", cursor=rest.get("cursor")))
    assert_inside(ask(view, "verify_citation", citation=f"{service}@{runbook}", quote=rest.get("section")))


@given(names.map(lambda name: "runbook://" + name) | names.map(lambda name: "runbook://" + quote(name)) | urls)
def test_no_uri_does_either(view, uri):
    with suppress(Refusal):
        assert resources.reading_at(view, uri)["text"] in (page("A"), page("R"))


@given(urls, st.text(min_size=1) | texts("NEAR(", '"', "*", " OR ", "^", "title:", "-", "steps", "磁"))
def test_any_link_or_query_gets_an_answer(view, url, query):
    assert_inside(ask(view, "find_runbook_for_alert", alert="X", runbook_url=url))
    assert_inside(ask(view, "search_runbooks", query=query))
    assert "hunter2" not in str(Forge.from_remote(f"https://ci:hunter2{url.replace(' ', '')}@github.com/o/r"))


@given(markdown, st.integers(10, 80))
def test_the_pages_of_a_reading_join_to_the_whole(folder, monkeypatch, text, size):
    monkeypatch.setattr(paging, "PAGE_CHARS", size)
    view = folder.write({"a.md": "Start\n\n" + text}).view()
    for entry in view.catalog.served:
        for section in (None, *(section for section in entry.document.outline.sections if section.anchor)):
            pages = [ask(view, "read_runbook", service="a", section=section and section.anchor)]
            while pages[-1]["next_cursor"]:
                pages.append(ask(view, "read_runbook", service="a", cursor=pages[-1]["next_cursor"]))
            whole = (
                entry.document.text(section)
                if section
                else "Start\n\n" + text.replace("\r\n", "\n").replace("\r", "\n")
            )
            assert "".join(reading["text"] for reading in pages) == whole
            assert all(
                0 < len(reading["text"]) <= size and reading["citation"] == pages[0]["citation"] for reading in pages
            )


@pytest.mark.parametrize("name", ["a.md", "a.mdx", "a.html.md.erb"])
@given(front=yaml_text, fence=st.sampled_from(["---", "---", "+++"]), body=markdown)
def test_any_file_is_served_or_has_a_reason(folder, name, front, fence, body):
    runtime = folder.write({name: f"{fence}\n{front}\n{fence}\n{body}"}).runtime()
    catalog = runtime.snapshot.catalog
    [entry] = catalog.listed
    answer = ask(runtime.snapshot.view(), "read_runbook", **entry.id._asdict())
    assert ("text" in answer) == entry.is_served
    assert check(catalog, runtime.settings).errors or not entry.fault
    assert compare(entry.document, replace(entry.document, body="\n" + entry.document.body)).sections == []
    assert compare(None, entry.document).removed_commands == []


@given(st.binary(max_size=60) | yaml_text.map(lambda text: f"groups:\n- rules:\n  - alert{text}".encode()))
def test_any_bytes_parse_or_have_a_reason(data):
    document, rule_file = parse_document(data), parse_rule_file("r.yaml", data)
    assert document.fault or document.body.strip()
    assert not (rule_file.problem and rule_file.rules)


@given(
    st.text(min_size=1).filter(lambda name: RunbookId("db", name).is_usable),
    st.none() | st.from_regex(r"[\w-]+", fullmatch=True),
)
def test_a_citation_reads_back_as_it_was_written(name, section):
    citation = Citation(RunbookId.parse(f"db/{name}"), "0123456789ab", section)
    assert Citation.parse(str(citation)) == citation


@given(
    texts(
        "a\nA\nD\nS\0",
        "b a\nA\nD\nS\0",
        "c b a\nA\nD\n\0",
        "\n:000000 100644 0 1 A\0x.md\0",
        ":1 100644 1 2 R90\0x.md\0y.md\0",
        ":1 000000 1 0 D\0x.md\0",
        "\0",
        ":",
        size=12,
    )
)
def test_any_git_output_is_understood_or_refused(output):
    with suppress(GitError):
        assert all(version in version.lineage.versions for version in replay(parse_log(output)).current.values())
