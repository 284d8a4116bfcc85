"""Whether a text was reviewed, whatever the clone has checked out."""

import json

import pytest
from support import ask, long_page, page, until

OLD = page("A", "## Fix\n\nOld step.")
MAIN = page("A", "## Fix\n\nReviewed step.")
WORK = page("A", "## Fix\n\nUnreviewed step.")


@pytest.fixture
def team(repo):
    """Main has had two texts of `a`, whose citations are `repo.old` and `repo.main`."""
    repo.first = repo.commit({"a.md": OLD, "same.md": long_page("Same")})
    repo.old = repo.read("a", section="fix")["citation"]
    repo.commit({"a.md": MAIN})
    repo.main = repo.read("a", section="fix")["citation"]
    return repo


def standing(repo, service="a", **arguments):
    reading = repo.read(service, **arguments)
    warnings = " ".join(reading["warnings"])
    return reading["provenance"]["merged"], "not merged" in warnings, "newer text" in warnings


def on_work_branch(repo, files=None):
    repo.git("checkout", "-qb", "work")
    repo.commit(files or {"a.md": WORK})


def test_main_is_merged(team):
    assert standing(team) == (True, False, False)


def test_a_commit_on_a_work_branch_is_not(team):
    on_work_branch(team)
    assert standing(team) == (False, True, False)
    assert "not merged" in team.ask("runbook_history", service="a")["warnings"][0]


def test_a_file_that_is_the_same_on_both_gets_no_warning(team):
    on_work_branch(team)
    reading = team.read("same")
    assert reading["provenance"]["merged"] is True
    assert reading["warnings"] == []


def test_an_old_detached_head_is_merged_but_behind(team):
    team.git("checkout", "-q", team.first)
    assert standing(team) == (True, False, True)


def test_a_work_branch_can_be_both_unmerged_and_behind(team):
    team.git("checkout", "-q", team.first)
    on_work_branch(team)
    assert standing(team) == (False, True, True)


def test_a_page_that_main_has_dropped_is_behind(team):
    team.commit({"a.md": None})
    team.git("checkout", "-q", "HEAD~")
    assert standing(team) == (True, False, True)


def test_a_rename_on_either_branch_is_followed(team):
    team.git("branch", "before")
    team.commit({"same.md": None, "moved.md": long_page("Same") + "Newer.\n"})
    team.git("checkout", "-q", "before")
    assert standing(team, "same") == (True, False, True)


def test_a_squashed_merge_counts(team):
    on_work_branch(team, {"a.md": WORK, "new.md": page("New")})
    team.git("checkout", "-q", "main")
    team.commit({"a.md": WORK, "new.md": page("New")}, "Squashed")
    team.git("checkout", "-q", "work")
    assert standing(team) == (True, False, False)
    assert standing(team, "new") == (True, False, False)


def test_an_uncommitted_edit_is_not_merged(team):
    assert team.write({"a.md": WORK}).read("a")["provenance"]["merged"] is False


def test_the_remote_decides_and_not_the_local_main(team):
    clone = team.clone("clone")
    clone.commit({"a.md": WORK})
    assert standing(clone) == (False, True, False)
    assert "origin/main" in clone.read("a")["warnings"][0]


def test_the_remotes_default_branch_beats_the_name_main(team):
    team.git("checkout", "-qb", "trunk")
    team.commit({"a.md": WORK})
    assert standing(team.clone("clone")) == (True, False, False)


def test_ref_names_the_reviewed_branch_of_a_folder(team):
    team.git("branch", "release", team.first)
    team.configure(sources=[{"path": "runbooks", "ref": "release"}])
    assert standing(team) == (False, True, False)


def test_it_is_unknown_without_such_a_branch(team):
    team.git("branch", "-m", "trunk")
    assert standing(team) == (None, False, False)


@pytest.mark.parametrize(
    "change", [{"a.md": WORK}, {"a.md": None}, {"a.md": ""}, {"a.md": page("A", status="retired")}]
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_unmerged_work_never_supersedes_or_withdraws_mains_citation(team, change, is_committed):
    if is_committed:
        on_work_branch(team, change)
    else:
        team.write(change)
    checked = team.verify(team.main, "Reviewed step.")
    assert (checked["status"], checked["current_citation"], checked["quote_found"]) == ("current", team.main, True)
    assert "checked-out runbook differs" in checked["warnings"][0]
    assert team.verify(team.old)["current_citation"] == team.main


def test_an_old_checkout_knows_mains_newer_citation(team):
    team.git("checkout", "-q", team.first)
    assert team.verify(team.main)["status"] == "current"
    assert team.verify(team.old)["status"] == "superseded"
    assert "Reviewed step." in json.loads(team.cli("show", team.main, "--json").stdout)["text"]


def test_a_work_branchs_own_citation_is_current_with_a_warning(team):
    on_work_branch(team)
    checked = team.verify(team.read("a")["citation"])
    assert checked["status"] == "current"
    assert "not merged" in checked["warnings"][0]


@pytest.mark.parametrize("is_behind", [True, False])
def test_mains_revision_can_be_read_and_is_not_called_superseded(team, is_behind):
    if is_behind:
        team.git("checkout", "-q", team.first)
    else:
        on_work_branch(team)
    reading = team.read("a", revision=team.main[2:14])
    assert (reading["text"], reading["provenance"]["merged"], reading["warnings"]) == (MAIN, True, [])


def test_a_runbook_that_only_main_has_is_not_denied(team):
    team.commit({"new.md": page("New")})
    citation = team.read("new")["citation"]
    team.git("checkout", "-q", team.first)
    assert citation in team.read("new")["message"]
    assert citation in team.ask("find_runbook_for_alert", alert="New")["message"]
    hidden, missing = (ask(team.view("a"), "read_runbook", service=name) for name in ("new", "other"))
    assert hidden == missing


def test_a_merge_is_noticed_while_serving(team, live):
    on_work_branch(team)
    running = live(team)
    assert running(service="a")["provenance"]["merged"] is False
    team.git("branch", "-f", "main", "work")
    until(lambda: running(service="a")["provenance"]["merged"])


def test_an_uncommitted_move_keeps_its_standing(team):
    team.move("same.md", "moved.md")
    assert standing(team, "moved") == (True, False, False)


def test_a_new_page_on_a_work_branch_is_not_behind(team):
    on_work_branch(team, {"new.md": page("New")})
    assert standing(team, "new") == (False, True, False)


def test_an_edit_to_a_page_that_main_has_dropped_is_behind(team):
    team.commit({"a.md": None})
    team.git("checkout", "-q", "HEAD~")
    on_work_branch(team)
    assert standing(team) == (False, True, True)


def test_a_page_that_both_branches_added_is_behind(team):
    team.commit({"new.md": page("New", "Theirs.")})
    team.git("checkout", "-q", "HEAD~")
    on_work_branch(team, {"new.md": page("New", "Ours.")})
    assert standing(team, "new") == (False, True, True)


def test_mains_revision_is_found_after_both_branches_edited_and_one_renamed(team):
    team.commit({"same.md": None, "moved.md": long_page("Same") + "Theirs.\n"})
    theirs = team.read("moved")
    team.git("checkout", "-q", "HEAD~")
    on_work_branch(team, {"same.md": long_page("Same") + "Ours.\n"})
    assert standing(team, "same") == (False, True, True)
    assert team.read("same", revision=theirs["revision"])["text"] == theirs["text"]


def test_an_old_revision_has_its_own_standing(team):
    on_work_branch(team)
    work = team.read("a")["revision"]
    team.commit({"a.md": MAIN})
    assert team.read("a", revision=work)["provenance"]["merged"] is False
    old = team.write({"a.md": WORK + "More."}).read("a", revision=team.first)
    assert (old["text"], old["provenance"]["merged"]) == (OLD, True)


def test_an_edit_is_unmerged_even_where_no_branch_is_reviewed(team):
    team.git("branch", "-m", "trunk")
    assert team.write({"a.md": WORK}).read("a")["provenance"]["merged"] is False


def test_outside_git_it_is_unknown(folder):
    assert standing(folder.write({"a.md": MAIN})) == (None, False, False)


def test_a_shallow_clone_cannot_place_its_oldest_commit(team):
    on_work_branch(team)
    team.git("checkout", "-q", "main")
    clone = team.clone("clone", "--depth=1", "--no-single-branch")
    clone.git("checkout", "-q", "work")
    assert standing(clone) == (None, False, False)


def test_a_runbook_that_only_main_has_is_not_denied_by_its_name_either(team):
    team.commit({"a/new.md": page("New")})
    citation = team.read("a", "new")["citation"]
    team.git("checkout", "-q", team.first)
    assert citation in team.read("a", "new")["message"]


def test_mains_older_revision_is_read_as_itself_from_an_older_checkout(team):
    team.commit({"a.md": WORK})
    team.git("checkout", "-q", team.first)
    assert team.read("a", revision=team.main[2:14])["text"] == MAIN


def test_a_citation_that_is_invalid_on_main_is_not_called_invented(team):
    team.commit({"a.md": "---\ntitle: [\n---\nBroken.\n"})
    team.git("checkout", "-q", team.first)
    assert team.verify(team.main)["error"] == "runbook_invalid"
