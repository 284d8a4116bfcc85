"""The whole of `verify_citation`'s answer, for each status."""

import pytest
from support import page

BODY = "## Look\n\n`ls -l /data`\n\n## Fix\n\n`rm -rf /data/<name>`\n"
UNASKED = {"quote_found": None, "command_found": None, "command": None}


@pytest.fixture
def cited(repo):
    repo.commit({"a.md": page("A", BODY), "b.md": page("B")})
    return repo.read("a", section="fix")


def test_current(repo, cited):
    assert repo.verify(cited["citation"]) == UNASKED | {
        "citation": cited["citation"],
        "status": "current",
        "message": "The cited text is current.",
        "current_citation": cited["citation"],
        "commit": None,
        "replaced_by": None,
        "warnings": [],
        "text": cited["text"],
    }


def test_withdrawn(repo, cited):
    commit = repo.commit({"a.md": page("A", BODY, status="retired", replaced_by="b")})
    assert repo.verify(cited["citation"], quote="rm") == UNASKED | {
        "citation": cited["citation"],
        "status": "withdrawn",
        "message": f"The cited runbook was retired in commit {commit}, and must not be followed. Use b instead.",
        "current_citation": None,
        "commit": commit,
        "replaced_by": "b",
        "warnings": [],
        "text": None,
    }


def test_a_deleted_runbook_has_no_replacement(repo, cited):
    repo.commit({"a.md": None})
    assert repo.verify(cited["citation"])["replaced_by"] is None


@pytest.mark.parametrize(
    "edited, status",
    [
        (page("A", BODY, owner="sre").replace("---\n#", "---\n\n#"), "current"),
        (page("A", BODY.replace("ls -l", "ls")), "section_unchanged"),
        (page("A", BODY.replace("rm -rf", "rm")), "superseded"),
    ],
    ids=["front matter", "another section", "this section"],
)
def test_an_edit(repo, cited, edited, status):
    whole = repo.read("a")["citation"]
    repo.commit({"a.md": edited})
    checked = repo.verify(cited["citation"])
    current = repo.read("a", section="fix")["citation"]
    assert (checked["status"], checked["current_citation"], checked["text"]) == (status, current, cited["text"])
    assert (current in checked["message"]) == (status == "superseded")
    assert repo.verify(whole)["status"] == status.replace("section_unchanged", "superseded")


def test_the_message_keeps_the_status_and_adds_what_was_not_found(repo, cited):
    def message(**given):
        return repo.ask("verify_citation", citation=cited["citation"], **given)["message"]

    assert message(quote="rm -rf", command="rm -rf /data/old") == "The cited text is current."
    assert message(quote="ls -l") == "The cited text is current. The quoted words are not in the cited text."
    assert message(command="ls -l /data").startswith("The cited text is current. The command is not in the cited text.")


def test_a_long_text_is_checked_whole_and_given_in_part(repo):
    repo.commit({"a.md": page("A", "A step.\n\n" * 3000 + "The last step.")})
    first = repo.read("a")
    checked = repo.verify(first["citation"], "The last step.")
    assert (checked["quote_found"], checked["text"], checked["warnings"]) == (True, None, [])
    checked = repo.verify(first["citation"])
    assert checked["text"] == first["text"]
    assert "only the first page" in checked["warnings"][0]


@pytest.fixture
def including(repo):
    body = '## One\n\n--8<-- "one.md"\n\n## Two\n\n--8<-- "two.md"'
    repo.commit({"a.md": page("A", body), "../one.md": "Feed it.\n", "../two.md": "Wake it.\n"})
    return {section: repo.read("a", section=section)["citation"] for section in ("one", "two")}


def test_a_section_has_only_its_own_includes(repo, including):
    assert repo.verify(including["two"], "Feed it.")["quote_found"] is False
    repo.write({"../one.md": "Starve it.\n"})
    assert repo.verify(including["two"])["warnings"] == []
    changed, unreviewed = repo.verify(including["one"])["warnings"]
    assert changed.startswith("The included one.md has changed since")
    assert "unreviewed" in unreviewed


def test_an_old_revision_is_checked_with_the_includes_of_its_time(repo, including):
    repo.commit({"a.md": repo.read("a")["text"] + "\nMore.\n", "../one.md": "Starve it.\n"})
    repo.write({"../one.md": "Pet it.\n"})
    checked = repo.verify(including["one"], "Feed it.")
    assert checked["quote_found"]
    assert [warning[:31] for warning in checked["warnings"]] == ["The included one.md has changed"]


def test_an_include_that_swallows_a_heading_lends_that_section_no_command(repo):
    body = '## One\n\n`rm -rf /one`\n\n--8<-- "open.md"\n\n## Two\n\nWait.'
    repo.commit({"a.md": page("A", body), "../open.md": "```sh\nls\n"})
    citation = repo.read("a", section="two")["citation"]
    assert repo.ask("verify_citation", citation=citation, command="rm -rf /one")["command_found"] is False


def test_an_includes_change_counts_from_the_cited_revisions_own_commit(repo, including):
    repo.commit({"a.md": repo.read("a")["text"] + "\nMore.\n", "../one.md": "Starve it.\n"})
    assert "one.md has changed since" in repo.verify(including["one"])["warnings"][0]
    assert repo.verify(repo.read("a", section="one")["citation"])["warnings"] == []


def test_a_long_file_is_not_said_to_have_a_cursor(repo):
    repo.commit({"a.md": page("A", "Run [it](fix.sh)."), "fix.sh": "echo one step of many\n" * 3000})
    citation = repo.read("a", file="runbooks/fix.sh")["citation"]
    assert repo.verify(citation)["warnings"] == ["`text` is only the first page. Read this revision for the rest."]
    checked = repo.ask("verify_citation", citation=citation, command="echo one step of many")
    assert (checked["command_found"], checked["text"], checked["warnings"]) == (True, None, [])
