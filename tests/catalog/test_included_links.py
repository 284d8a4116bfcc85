"""An include is part of its page, and so are its links."""

import pytest
from support import ask, page

from runbook_gateway.tools.read_runbook import ReadArguments, cost_of_reading
from runbook_gateway.tools.tool import Cost

SHARED = "Run [it](fix.sh), then see [more](next.md#undo).\n"


def links(repo, **arguments):
    return [(link["runbook"], link["file"]) for link in repo.read("db", "a", **arguments)["links"]]


@pytest.fixture
def site(repo):
    for folder in ("db", "db/parts"):
        repo.write({f"{folder}/fix.sh": f"echo {folder}\n", f"{folder}/next.md": page("Next", "## Undo")})
    return repo.write({"db/parts/shared.md": SHARED})


@pytest.mark.parametrize(
    "directive, inside",
    [
        ('--8<-- "runbooks/db/parts/shared.md"', ""),
        ("{% include_relative parts/shared.md %}", ""),
        ('{% include-markdown "./parts/shared.md"\n   rewrite-relative-urls=false %}', ""),
        ('{% include-markdown "./parts/shared.md" %}', "parts/"),
        ("[!INCLUDE [shared](parts/shared.md)]", "parts/"),
        ('import Shared from "./parts/shared.md"\n\n<Shared />', "parts/"),
    ],
)
def test_they_start_where_the_site_starts_them(site, directive, inside):
    site.commit({"db/a.md": page("A", f"## Look\n\nCalmly.\n\n## Fix\n\n{directive}")})
    script = f"runbooks/db/{inside}fix.sh"
    assert links(site) == links(site, section="fix") == [(None, script), (f"{inside}next", None)]
    assert links(site, section="look") == []
    assert site.read("db", "a", file=script)["text"] == f"echo db/{inside}".rstrip("/") + "\n"


def test_a_nested_include_starts_where_its_holder_does(site):
    site.write({"db/parts/outer.md": '--8<-- "inner.md"\n', "../inner.md": "[it](fix.sh)\n"})
    site.commit({"db/a.md": page("A", '[it](fix.sh)\n\n{% include-markdown "./parts/outer.md" %}')})
    assert links(site) == [(None, "runbooks/db/fix.sh"), (None, "runbooks/db/parts/fix.sh")]


@pytest.mark.parametrize("body", ['```\n--8<-- "i.md"\n```', '--8<-- "i.sh"', '--8<-- "i.md:1:1"'])
def test_code_and_what_is_not_taken_have_none(site, body):
    site.commit({"db/a.md": page("A", body), "../i.md": "First.\n" + SHARED, "../i.sh": SHARED})
    assert site.read("db", "a")["includes"]
    assert links(site) == []
    assert site.read("db", "a", file="runbooks/db/fix.sh")["error"] == "unknown_file"


def test_a_hidden_include_has_none(site):
    site.commit({"db/a.md": page("A", '--8<-- "runbooks/vault/keys.md"'), "vault/keys.md": SHARED})
    assert links(site) == [(None, "runbooks/db/fix.sh"), ("next", None)]
    asked = {"service": "db", "runbook": "a"}
    assert ask(site.view("db"), "read_runbook", **asked)["links"] == []
    assert ask(site.view("db"), "read_runbook", **asked, file="runbooks/db/fix.sh")["error"] == "unknown_file"


def test_a_comment_in_an_included_script_is_no_anchor(repo):
    repo.commit({"a.md": page("A", '--8<-- "s.sh"'), "b.md": page("B", "[x](a.md#undo)"), "../s.sh": "# Undo\n"})
    assert [finding["rule"] for finding in repo.findings()] == ["broken-anchor"]


def test_a_short_page_with_long_includes_is_not_parsed_on_the_event_loop(repo):
    repo.commit({"a.md": page("A", '--8<-- "long.md"'), "../long.md": "A step.\n" * 5000})
    assert cost_of_reading(repo.view(), ReadArguments(service="a")) is Cost.PARSE


def test_check_warns_of_a_bad_one_where_the_page_includes_it(repo):
    repo.write({"../outer.md": '[b](b.md)\n\n--8<-- "inner.md"\n', "../inner.md": "[gone](gone.md)\n"})
    repo.commit({"a.md": page("A", 'First.\n\n--8<-- "outer.md"'), "b.md": page("B")})
    [finding] = repo.findings()
    assert (finding["rule"], finding["path"], finding["line"]) == ("uncertain-link", "runbooks/a.md", 5)
    assert "'gone.md' in the included inner.md leads to no file" in finding["message"]


def test_a_runbook_that_only_an_include_links_to_is_in_use(repo):
    repo.write({"../shared.md": "[Then](failover.md)\n", "failover.md": page("Failover")})
    repo.commit({"a.md": page("A", '--8<-- "shared.md"')})
    repo.write({"failover.md": None})
    assert {finding["rule"] for finding in repo.findings("--base", "main")} == {"removed-in-use", "uncertain-link"}


def test_an_anchor_may_be_in_an_include_that_cannot_be_served(repo):
    repo.write({"../i.md": page("Undo", status="retired"), "b.md": page("B", "[x](a.md#undo)")})
    repo.commit({"a.md": page("A", '--8<-- "i.md"')})
    assert {finding["rule"] for finding in repo.findings()} == {"include-not-served", "uncertain-link"}
