"""Who owns a runbook."""

import pytest
from support import page, until

GITHUB = """\
# Everything else
*                   @acme/everyone
/runbooks/db/       @acme/data dba@example.com  # and a comment
runbooks/web/*      @acme/web
/runbooks/db/free.md
/runbooks/my\\ notes/ @acme/notes
"""
GITLAB = """\
[Operations][2] @sre
/runbooks/
db/*.md @data
!/runbooks/web/deep/

^[Security]
*.md @security
"""
PATHS = ["a.md", "db/x.md", "db/free.md", "web/x.md", "web/deep/x.md", "my notes/x.md"]


def owners(repo):
    rows = repo.ask("list_runbooks")["runbooks"]
    return {row["path"].removeprefix("runbooks/"): repo.read(row["service"], row["runbook"])["owner"] for row in rows}


@pytest.mark.parametrize("place", [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"])
@pytest.mark.parametrize("text", [GITHUB, "\ufeff" + GITHUB.replace("\n", "\r\n")])
def test_githubs_form(repo, place, text):
    repo.write(dict.fromkeys(PATHS, page("A")) | {f"../{place}": text})
    assert owners(repo) == {
        "a.md": "@acme/everyone",
        "db/x.md": "@acme/data, dba@example.com",
        "db/free.md": None,
        "web/x.md": "@acme/web",
        "web/deep/x.md": "@acme/everyone",
        "my notes/x.md": "@acme/notes",
    }


def test_gitlabs_sections_add_up(repo):
    found = owners(repo.write(dict.fromkeys(PATHS, page("A")) | {"../.gitlab/CODEOWNERS": GITLAB}))
    assert found["a.md"] == "@sre, @security"
    assert found["db/x.md"] == "@data, @security"
    assert found["web/deep/x.md"] == "@security"


ALL = set(PATHS)
IN_DB = {"db/x.md", "db/free.md"}


@pytest.mark.parametrize(
    "pattern, on_github, on_gitlab",
    [
        ("*", ALL, ALL),
        ("/runbooks/**/*", ALL, ALL),
        ("/runbooks/**/*.md", ALL, ALL),
        ("/runbooks/*", {"a.md"}, {"a.md"}),
        ("/runbooks/**", ALL, {"a.md"}),
        ("/runbooks/db", IN_DB, set()),
        ("/runbooks/db/", IN_DB, IN_DB),
        ("db/", IN_DB, IN_DB),
        ("**/db", IN_DB, set()),
        ("db/*", set(), IN_DB),
        ("/*", set(), set()),
        ("/runbooks/[a-c].md", set(), {"a.md"}),
        ("/runbooks/my\\ notes/?.md", {"my notes/x.md"}, {"my notes/x.md"}),
    ],
)
@pytest.mark.parametrize("forge", ["github", "gitlab"])
def test_each_forge_reads_a_pattern_in_its_own_way(repo, forge, pattern, on_github, on_gitlab):
    repo.write(dict.fromkeys(PATHS, page("A")) | {f"../.{forge}/CODEOWNERS": f"{pattern} @team"})
    assert {path for path, owner in owners(repo).items() if owner} == (on_github if forge == "github" else on_gitlab)


def test_github_skips_exceptions_and_sections(repo):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    repo.write({"a.md": page("A"), "../CODEOWNERS": "* @all\n[Docs] @docs\n*.md @writers\n!a.md\n"})
    assert owners(repo) == {"a.md": "@writers"}


@pytest.fixture
def owned(repo):
    repo.configure(sources=[{"path": "runbooks", "owner_key": "owner_slack"}], policy={"require": "owner"})
    files = {
        "a.md": page("A", owner="own", owner_slack="#no"),
        "b.md": page("B", owner_slack="#ops"),
        "c.md": page("C"),
    }
    return repo.write(files | {"../CODEOWNERS": "* @acme/sre"})


def test_the_key_comes_first_then_owner_key_then_codeowners(owned):
    assert owners(owned) == {"a.md": "own", "b.md": "#ops", "c.md": "@acme/sre"}


@pytest.mark.parametrize("owner, service", [("#ops", "b"), ("@acme/sre", "c"), ("ACME/sre", "c")])
def test_lists_follow(owned, owner, service):
    assert [row["service"] for row in owned.ask("list_runbooks", owner=owner)["runbooks"]] == [service]


def test_an_edit_to_codeowners_reloads(owned, live):
    running = live(owned)
    owned.write({"../CODEOWNERS": "* @acme/new"})
    until(lambda: running(service="c")["owner"] == "@acme/new")
