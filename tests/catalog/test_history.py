"""Old revisions, and citations of them."""

import json
import random

import pytest
from support import ask, long_page, page


def history(repo, service, **arguments):
    return repo.ask("runbook_history", service=service, **arguments)


def test_a_revision_is_a_digest_a_label_or_a_commit(repo):
    first = repo.commit({"a.md": page("One", revision="v1")}, "First")
    old = repo.read("a")
    second = repo.commit({"a.md": page("Two", revision="v2")}, "Second")
    current = repo.read("a")
    for name in ("v1", old["citation"][2:], first, first[:7].upper()):
        reading = repo.read("a", revision=name)
        assert (reading["text"], reading["citation"], reading["provenance"]) == (
            old["text"],
            old["citation"],
            old["provenance"],
        )
        assert f"superseded by {current['citation']}" in reading["warnings"][0]
    assert repo.read("a", revision="v2") == current
    found = history(repo, "a")
    assert (found["complete"], found["next_cursor"], found["warnings"]) == (True, None, [])
    assert found["revisions"][1] == {
        "revision": "v1",
        "citation": old["citation"],
        "commit": first,
        "author": "Test Author",
        "updated_at": old["provenance"]["updated_at"],
        "message": "First",
        "path": "runbooks/a.md",
    }
    assert [row["commit"] for row in found["revisions"]] == [second, first]


def test_only_its_own_past_on_the_served_branch_can_be_selected(repo):
    repo.commit({"a.md": page("A"), "b.md": page("B")})
    repo.git("checkout", "-qb", "side")
    unmerged = repo.commit({"a.md": page("Unmerged")})
    unmerged_digest = repo.read("a")["revision"]
    repo.git("checkout", "-q", "main")
    digest = repo.read("a")["revision"]
    for name in (
        repo.read("b")["revision"],
        unmerged,
        unmerged_digest,
        "side",
        "HEAD",
        "--all",
        "HEAD:runbooks/b.md",
        digest[:6],
    ):
        refusal = repo.read("a", revision=name)
        assert (refusal["error"], refusal["suggestions"]) == ("unknown_revision", [digest])
    refusal = repo.verify(f"a@{unmerged_digest}")
    assert (refusal["error"], refusal["suggestions"]) == ("unknown_revision", [f"a@{digest}"])
    assert repo.verify(f"b@{digest}")["error"] == "unknown_revision"
    assert repo.verify(f"nope@{digest}")["error"] == "unknown_service"
    assert repo.verify("a@v1")["error"] == "invalid_arguments"


def test_a_label_used_for_two_bodies_is_ambiguous(repo):
    repo.commit({"a.md": page("One", revision="v1")})
    repo.commit({"a.md": page("One", revision="v1", owner="x")})
    assert repo.read("a", revision="v1")["owner"] == "x"
    repo.commit({"a.md": page("Two", revision="v1")})
    refusal = repo.read("a", revision="v1")
    assert refusal["error"] == "ambiguous_revision"
    assert refusal["suggestions"] == [row["citation"] for row in history(repo, "a")["revisions"]]


def test_history_follows_a_rename_and_a_reused_name_starts_afresh(repo):
    repo.commit({"a.md": long_page("First")})
    old = repo.read("a")
    repo.move("a.md", "b.md")
    repo.commit()
    repo.commit({"a.md": page("Newcomer")})
    assert [row["path"] for row in history(repo, "b")["revisions"]] == ["runbooks/b.md", "runbooks/a.md"]
    assert len(history(repo, "a")["revisions"]) == 1
    assert repo.read("a", revision=old["revision"])["error"] == "unknown_revision"
    checked = repo.verify(old["citation"])
    assert (checked["status"], checked["text"], checked["current_citation"]) == (
        "current",
        old["text"],
        f"b@{old['revision']}",
    )
    repo.commit({"b.md": long_page("First") + "More.\n"})
    assert repo.read("b", revision=old["provenance"]["commit"])["citation"] == old["citation"]


@pytest.mark.parametrize("commit", [True, False])
def test_an_alias_carries_a_citation_through_a_rename_that_git_cannot_see(repo, commit):
    # With no reviewed branch, an uncommitted edit counts as the current text.
    repo.git("branch", "-m", "trunk")
    repo.commit({"a.md": page("Old", "Short.")})
    citation = repo.read("a")["citation"]
    repo.write({"a.md": None, "b.md": long_page("Rewritten", aliases="a")})
    if commit:
        repo.commit()
    assert (repo.verify(citation)["status"], repo.verify(citation)["text"]) == ("superseded", page("Old", "Short."))


def test_a_citation_outlives_a_move_of_the_whole_folder_a_service_change_and_crlf(repo):
    repo.configure(sources=[{"path": "docs"}])
    repo.commit({"../docs/db/a.md": long_page("A").replace("\n", "\r\n")})
    citation = repo.read("db")["citation"]
    repo.configure()
    repo.move("../docs/db/a.md", "db/a.md")
    repo.commit()
    assert ask(repo.view("db"), "verify_citation", citation=citation)["status"] == "current"
    repo.commit({"db/a.md": long_page("A", service="pg")})
    assert repo.verify(citation)["current_citation"] == repo.read("pg")["citation"]


def test_an_uncommitted_move_or_edit_keeps_its_past(repo):
    commit = repo.commit({"a.md": page("A"), "c.md": page("C")})
    citation = repo.read("a")["citation"]
    repo.move("a.md", "b.md")
    repo.write({"c.md": page("Edited")})
    assert repo.verify(citation)["status"] == "current"
    assert [row["commit"] for row in history(repo, "c")["revisions"]] == [None, commit]
    assert "uncommitted" in history(repo, "c")["warnings"][0]


def test_a_reverted_deletion_restores_the_history(repo):
    repo.commit({"a.md": page("One"), "keep.md": page("Keep")})
    citation = repo.read("a")["citation"]
    repo.commit({"a.md": page("Two")})
    repo.commit({"a.md": None})
    repo.git("revert", "--no-edit", "HEAD")
    assert repo.verify(citation)["status"] == "superseded"


def test_text_that_a_merge_overrode_stays_citable(repo):
    repo.commit({"a.md": page("Base")})
    repo.git("checkout", "-qb", "side")
    repo.commit({"a.md": page("Side"), "both.md": page("Side too")})
    repo.git("checkout", "-q", "main")
    repo.commit({"a.md": page("Main"), "both.md": page("Main too")})
    served = [repo.read(name) for name in ("a", "both")]
    repo.git("merge", "-X", "theirs", "side", "-m", "Merge")
    assert [repo.verify(reading["citation"])["text"] for reading in served] == [reading["text"] for reading in served]
    assert history(repo, "a")["revisions"][0]["citation"] == repo.read("a")["citation"]


def test_two_renames_of_one_file_do_not_share_their_futures(repo):
    base = repo.commit({"a.md": long_page("A")})
    for branch in ("x", "y"):
        repo.git("checkout", "-qb", branch, base)
        repo.commit({"a.md": None, f"{branch}.md": long_page("A") + branch})
    repo.git("merge", "x", check=False)
    repo.commit({"x.md": long_page("A") + "x", "y.md": long_page("A") + "y"})
    assert [row["path"] for row in history(repo, "x")["revisions"]] == ["runbooks/x.md", "runbooks/a.md"]


def test_a_shallow_clone_admits_what_it_lacks(repo):
    repo.commit({"a.md": page("One"), "gone.md": page("Gone")})
    old, gone = repo.read("a"), repo.read("gone")
    repo.commit({"a.md": page("Two"), "gone.md": None})
    clone = repo.clone("shallow", "--depth", "1")
    found = history(clone, "a")
    assert (found["complete"], [row["commit"] for row in found["revisions"]]) == (False, [None])
    for refusal in (
        clone.read("a", revision=old["revision"]),
        clone.verify(old["citation"]),
        clone.verify(gone["citation"]),
    ):
        assert refusal["error"] == "history_unavailable" and "shallow" in refusal["message"]


def test_a_partial_clone_downloads_nothing_and_admits_it(repo):
    repo.commit({"a.md": page("One")})
    digest = repo.read("a")["revision"]
    commit = repo.commit({"a.md": page("Two")})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", "--filter=blob:none")
    assert clone.read("a")["provenance"]["commit"] == commit
    assert clone.read("a", revision=digest)["error"] == "history_unavailable"


def test_history_comes_in_pages(repo):
    commits = [repo.commit({"a.md": page(f"Version {n}")}) for n in range(23)]
    first = history(repo, "a")
    repo.commit({"a.md": page("Between the pages")})
    second = history(repo, "a", cursor=first["next_cursor"])
    assert [row["commit"] for row in first["revisions"] + second["revisions"]] == commits[::-1]
    assert (len(first["revisions"]), second["next_cursor"]) == (20, None)
    assert history(repo, "a", cursor="junk")["error"] == "invalid_arguments"


TEXT = (
    "# A\n\n## Fix\n\n> Drain the\n> node first.\n\n```\nscale --replicas=10 \\\n  web\n```\n\n"
    "### Then\n\n检查磁\n盘。\n\n## Call\n\nPage us.\n"
)


@pytest.mark.parametrize(
    "edited, whole, section",
    [
        ("---\nowner: x\n---\n\n" + TEXT, "current", "current"),
        (TEXT.replace("Page us", "Call us"), "superseded", "section_unchanged"),
        (TEXT.replace("the\n> node", "the node"), "superseded", "section_unchanged"),
        (TEXT.replace("=10", "=11"), "superseded", "superseded"),
        (TEXT.replace("检查", "删除"), "superseded", "superseded"),
        (TEXT.replace("## Fix", "## Mend"), "superseded", "superseded"),
    ],
)
def test_verify_tells_how_much_has_changed(repo, edited, whole, section):
    repo.commit({"a.md": TEXT})
    cited = repo.read("a", section="fix")
    repo.commit({"a.md": edited})
    checked = repo.verify(cited["citation"])
    assert (checked["status"], checked["text"], checked["quote_found"]) == (section, cited["text"], None)
    assert checked["current_citation"] == repo.read("a")["citation"] + ("#fix" if "## Fix" in edited else "#mend")
    assert repo.verify(cited["citation"].partition("#")[0])["status"] == whole
    assert repo.verify(cited["citation"] + "x")["error"] == "unknown_section"


@pytest.mark.parametrize(
    "quote, found",
    [
        ("Drain the node first.", True),
        ("Drain\n  the node", True),
        ("scale --replicas=10 web", True),
        ("磁盘", True),
        ("## Fix", True),
        ("Drain the no", False),
        ("--replicas=1", False),
        ("rain the node", False),
        ("drain the node", False),
        ("Page us.", False),
    ],
)
def test_a_quote_must_be_whole_words_of_the_cited_section(folder, quote, found):
    citation = folder.write({"a.md": TEXT}).read("a", section="fix")["citation"]
    assert folder.verify(citation, quote)["quote_found"] is found


@pytest.mark.parametrize("fate, replacement", [(None, None), (page("A", status="retired", replaced_by="b"), "b")])
def test_a_withdrawn_citation_gives_no_text(repo, fate, replacement):
    repo.commit({"a.md": page("A"), "b.md": page("B")})
    old = repo.read("a")
    commit = repo.commit({"a.md": fate})
    repo.commit({"a.md": fate + "A later note.\n"} if fate else {})
    checked = repo.verify(old["citation"], "Do the steps.")
    expected = {"status": "withdrawn", "text": None, "commit": commit, "replaced_by": replacement, "quote_found": None}
    assert {key: checked[key] for key in expected} == expected
    assert commit in checked["message"]
    assert "error" in repo.read("a", revision=old["revision"])
    assert repo.cli("show", old["citation"]).exit_code == 1


def test_an_invalid_runbook_or_revision_serves_no_text(repo):
    hidden = repo.commit({"a.md": page("A", "Hi\U000e0072")})
    repo.commit({"a.md": page("A")})
    citation = repo.read("a")["citation"]
    assert repo.read("a", revision=hidden)["error"] == "runbook_invalid"
    repo.commit({"a.md": ""})
    assert repo.verify(citation)["error"] == history(repo, "a")["error"] == "runbook_invalid"


@pytest.mark.parametrize("seed", range(6))
def test_every_citation_ever_issued_gives_its_own_text_or_says_why_not(repo, seed):
    generator, issued = random.Random(seed), {}

    def edit():
        present = sorted(path.name for path in repo.runbooks.glob("?.md"))
        name, other = generator.choice(present or ["a.md"]), generator.choice("abcde") + ".md"
        action = generator.choice(["edit", "edit", "rename", "delete", "create"]) if present else "create"
        if action == "edit":
            repo.write({name: (repo.runbooks / name).read_text() + f"Note {generator.random()}\n"})
        elif action == "rename" and other not in present:
            repo.move(name, other)
        else:
            repo.write({name: None} if action == "delete" else {other: long_page(str(generator.random()))})
        repo.commit()

    repo.commit({"keep.md": page("Keep"), "a.md": long_page("A"), "b.md": long_page("B")})
    for step in range(16):
        kind = generator.random()
        if kind < 0.3:
            repo.git("checkout", "-qb", f"side{step}")
            edit()
            repo.git("checkout", "-q", "main")
        edit()
        view = repo.view()
        for entry in view.catalog.served:
            reading = ask(view, "read_runbook", service=entry.id.service)
            issued[reading["citation"]] = reading["text"]
        if kind < 0.3:
            repo.git("merge", "-X", generator.choice(["ours", "theirs"]), f"side{step}", check=False)
        elif kind < 0.45:
            repo.git("revert", "--no-edit", "HEAD", check=False)
        repo.commit()

    view = repo.view()
    answers = {citation: ask(view, "verify_citation", citation=citation) for citation in issued}
    for citation, answer in answers.items():
        if "error" in answer:
            assert answer["error"] == "runbook_invalid"
        else:
            assert answer["text"] == (None if answer["status"] == "withdrawn" else issued[citation])
    assert sum(bool(answer.get("text")) for answer in answers.values()) >= 2


def test_history_in_a_source_with_a_prefix_and_a_declared_service(repo):
    repo.configure(sources=[{"path": "runbooks", "prefix": "p-"}])
    first = repo.commit({"full.md": long_page("A", service="db"), "db/other.md": page("Other")})
    citation = repo.read("p-db", "full")["citation"]
    repo.commit({"full.md": long_page("A", service="pg"), "pg/other.md": page("Other too")})
    assert history(repo, "p-pg", runbook="full")["revisions"][1]["citation"] == citation
    assert repo.verify(citation)["current_citation"].startswith("p-pg/full@")
    assert repo.ask("diff_runbook", service="p-pg", runbook="full", from_revision=first)["from_citation"] == citation


def test_show_follows_a_citation_to_its_own_text(repo):
    repo.commit({"a.md": page("A", "## Fix\n\n" + "Old.\n\n" * 4000), "b.md": page("B")})
    old = repo.read("a", section="fix")["citation"]
    assert "first page" in repo.verify(old)["warnings"][0]
    for files in ({}, {"a.md": page("A", "New.")}):
        repo.commit(files)
        reading = json.loads(repo.cli("show", f"`{old}`", "--json").stdout)
        assert (reading["citation"], reading["text"]) == (old, "## Fix\n\n" + "Old.\n\n" * 4000 + "\n")
    commit = repo.commit({"a.md": None})
    assert repo.cli("show", old).stderr.startswith(
        f"runbook_retired: The cited runbook was deleted in commit {commit},"
    )


def test_a_deleted_runbook_points_to_the_one_that_took_its_id_but_not_to_a_namesake(repo):
    repo.commit({"a.md": page("A"), "b.md": page("B")})
    citation = repo.read("a")["citation"]
    repo.commit({"a.md": None, "b.md": page("B", aliases="a")})
    checked = repo.verify(citation)
    assert (checked["status"], checked["replaced_by"]) == ("withdrawn", "b") and "Use b instead" in checked["message"]
    repo.commit({"a.md": page("Unrelated")})
    assert (repo.verify(citation)["status"], repo.verify(citation)["replaced_by"]) == ("withdrawn", None)


def test_a_text_that_two_files_had_belongs_to_the_one_still_there(repo):
    for files in (
        {"a.md": page("A"), "b.md": page("B")},
        {"a.md": page("Second")},
        {"a.md": None},
        {"a.md": page("A")},
    ):
        repo.commit(files)
    citation = repo.read("a")["citation"]
    repo.commit({"a.md": page("Third")})
    checked = repo.verify(citation, "Not there")
    assert checked["status"] == "superseded"
    assert checked["current_citation"] in checked["message"] and "quoted words are not" in checked["message"]
    assert "quoted words" not in repo.verify(citation, "Do the steps")["message"]


@pytest.mark.parametrize("has_commits", [False, True])
def test_a_runbook_that_was_never_committed_has_a_whole_history_of_one(repo, has_commits):
    if has_commits:
        repo.commit({"b.md": page("B")})
    citation = repo.write({"a.md": page("A")}).read("a")["citation"]
    found = history(repo, "a")
    assert found["complete"] and [(row["citation"], row["path"]) for row in found["revisions"]] == [
        (citation, "runbooks/a.md")
    ]
    assert repo.read("a", revision=citation[2:]) == repo.read("a")


@pytest.mark.parametrize("commit", [True, False])
def test_a_citation_follows_its_text_when_one_change_renames_it_and_reuses_the_name(repo, commit):
    repo.git("branch", "-m", "trunk")
    repo.commit({"db.md": page("Postgres", "Promote the replica.")})
    cited = repo.read("db")
    repo.write({"postgres.md": cited["text"], "db.md": page("Databases", "Ask the data team which one it is.")})
    if commit:
        repo.commit()
    checked = repo.verify(cited["citation"])
    assert (checked["status"], checked["current_citation"]) == ("current", f"postgres@{cited['revision']}")
    assert len(history(repo, "db")["revisions"]) == 1


def test_a_renamed_and_edited_page_is_followed_too_and_so_are_swapped_ones(repo):
    repo.commit({"a.md": long_page("A"), "b.md": long_page("B"), "c.md": long_page("C")})
    citations = [repo.read(name)["citation"] for name in "abc"]
    repo.commit(
        {"a.md": page("New"), "z.md": long_page("A") + "More.\n", "b.md": long_page("C"), "c.md": long_page("B")}
    )
    assert [repo.verify(citation)["current_citation"][0] for citation in citations] == ["z", "c", "b"]


def test_a_copy_does_not_take_the_citation_from_an_edited_original(repo):
    repo.commit({"a.md": long_page("A")})
    citation = repo.read("a")["citation"]
    repo.commit({"a.md": long_page("A") + "More.\n", "copy.md": long_page("A")})
    assert repo.verify(citation)["current_citation"].startswith("a@")


@pytest.mark.parametrize("seed", range(3))
def test_a_log_that_reads_only_new_commits_equals_one_read_whole(repo, seed):
    generator = random.Random(seed)
    commits = [repo.commit({name + ".md": long_page(name) for name in "abc"})]
    runtime = repo.runtime()

    def facts(view):
        readings = [ask(view, "read_runbook", service=name) for name in "abc"]
        pasts = [ask(view, "runbook_history", service=name)["revisions"] for name in "abc"]
        return readings, [{row["commit"] for row in past} for past in pasts]

    def edit():
        name = generator.choice(["a.md", "b.md", "c.md", "../elsewhere.txt"])
        commits.append(repo.commit({name: long_page(name[0]) + f"{generator.random()}\n"}))

    for _ in range(8):
        tip = repo.git("rev-parse", "HEAD")
        action = generator.choice(["commit", "merge", "jump"])
        if action != "commit":
            repo.git("checkout", "-q", generator.choice(commits))
        edit()
        if action == "merge":
            repo.git("merge", "-X", "theirs", "-m", "Merge", tip)
        runtime.reload()
        assert facts(runtime.snapshot.view()) == facts(repo.view())


def test_new_commits_leave_an_older_snapshots_history_as_it_was(repo):
    repo.commit({"a.md": long_page("A"), "b.md": long_page("B"), "c.md": long_page("C")})
    runtime = repo.runtime()
    citations = [repo.read(name)["citation"] for name in "abc"]
    first = runtime.snapshot.view()
    changes = [{"a.md": long_page("A") + "More."}, {"b.md": None, "z.md": long_page("B")}, {"c.md": None}]
    for files in [*changes, {"c.md": long_page("C")}]:
        repo.commit(files)
        runtime.reload()
        verified = [ask(runtime.snapshot.view(), "verify_citation", citation=citation) for citation in citations]
        assert verified == [repo.verify(citation) for citation in citations]
    assert [len(ask(first, "runbook_history", service=name)["revisions"]) for name in "abc"] == [1, 1, 1]
