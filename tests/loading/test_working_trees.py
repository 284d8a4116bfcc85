"""What Git ignores, tracks and leaves out, and several sources in one repository."""

import os
import shutil
from pathlib import Path

import pytest
from support import ask, long_page, page, until

INCLUDING = page("A", '--8<-- "parts/stop.sh"\n\n[Start](../parts/start.sh)')
PARTS = {"../parts/stop.sh": "stopctl\n", "../parts/start.sh": "startctl\n"}


def reloading(repo):
    """Gives a function that reloads one long-lived runtime, and then asks it."""
    runtime = repo.runtime()

    def asking(tool="read_runbook", **arguments):
        runtime.reload()
        return ask(runtime.snapshot.view(), tool, **arguments)

    return asking


def backdate(repo):
    """A file that was written in the last second counts as changed, which would hide a missed change."""
    for path in repo.root.rglob("*"):
        os.utime(path, (1e9, 1e9), follow_symlinks=False)


def test_outside_the_folder_only_tracked_files_are_served(repo):
    repo.configure(sources=[{"path": "runbooks", "files": "parts/**"}])
    repo.commit({"a.md": INCLUDING})
    repo.write(PARTS)
    running = reloading(repo)

    reading = running(service="a")
    assert (reading["includes"], reading["links"][0]["file"]) == ([], None)
    assert "not tracked by Git" in reading["warnings"][0]
    assert [finding["rule"] for finding in repo.findings()] == ["include-not-served"]

    repo.git("add", "parts")
    assert running(service="a")["includes"][0]["text"] == "stopctl\n"
    assert running(service="a", file="parts/start.sh")["text"] == "startctl\n"


def test_a_repository_that_merely_lies_in_the_tree_is_not_tracked(repo):
    repo.commit({"a.md": INCLUDING})
    repo.write(PARTS)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Parts"]):
        repo.git("-C", "parts", *command)
    assert repo.read("a")["includes"] == []

    repo.git("add", "parts")
    assert repo.read("a")["includes"][0]["text"] == "stopctl\n"


@pytest.mark.parametrize("rule_file", [".gitignore", "runbooks/db/.gitignore", ".git/info/exclude", "own-rules"])
def test_a_change_to_the_ignore_rules_alone_is_served(repo, rule_file):
    repo.git("config", "core.excludesFile", repo.root / "own-rules")
    repo.commit({"a.md": page("A", "[Run](db/run.sh)")})
    repo.write({"db/run.sh": "runctl\n"})
    backdate(repo)
    running = reloading(repo)
    assert running(service="a")["links"][0]["file"] == "runbooks/db/run.sh"

    (repo.root / rule_file).write_text("run.sh\n")
    assert running(service="a")["links"][0]["file"] is None

    (repo.root / rule_file).write_text("")
    assert running(service="a")["links"][0]["file"] == "runbooks/db/run.sh"


def test_a_page_is_found_in_a_folder_whose_other_files_are_all_ignored(repo):
    repo.commit({"a.md": page("A"), "../.gitignore": "*.log\nrunbooks/local/*\n!runbooks/local/keep.md\n"})
    repo.write({"db/old.log": "", "local/notes.md": page("Notes")})
    running = reloading(repo)
    repo.write({"db/new.md": page("New"), "local/keep.md": page("Keep")})

    paths = [row["path"] for row in running("list_runbooks")["runbooks"]]

    assert paths == ["runbooks/a.md", "runbooks/db/new.md", "runbooks/local/keep.md"]


def watched_inodes():
    lines = [line for info in Path("/proc/self/fdinfo").iterdir() if info.exists() for line in lines_of(info)]
    return {int(line.split()[2].removeprefix("ino:"), 16) for line in lines if line.startswith("inotify")}


def lines_of(path):
    try:
        return path.read_text().splitlines()
    except OSError:
        return []


@pytest.mark.skipif(not Path("/proc/self/fdinfo").exists(), reason="reads Linux's list of watches")
def test_ignored_and_hidden_folders_are_not_watched(repo, live):
    repo.commit({"db/a.md": page("A"), "../.gitignore": "node_modules/\n"})
    repo.write({"node_modules/left/pad.md": page("Pad"), ".cache/x": ""})
    live(repo)

    until(lambda: (repo.runbooks / "db").stat().st_ino in watched_inodes())

    unwanted = {(repo.runbooks / name).stat().st_ino for name in ("node_modules", "node_modules/left", ".cache")}
    assert not unwanted & watched_inodes()


def test_what_a_sparse_checkout_leaves_out_is_not_broken(repo):
    body = "[Start](../parts/start.sh) [All](../parts) [Guide](../guide/a.md#top) [Gone](../parts/gone.sh)"
    repo.commit({"a.md": page("A", f'{body}\n\n--8<-- "parts/stop.sh"'), "../guide/a.md": page("Guide"), **PARTS})
    repo.git("sparse-checkout", "set", "runbooks")
    assert not (repo.root / "parts").exists()

    broken, not_served = repo.findings()

    assert (broken["rule"], not_served["rule"]) == ("broken-link", "include-not-served")
    assert "gone.sh" in broken["message"]
    assert "sparse checkout" in repo.read("a")["warnings"][0]


def test_a_runbook_that_a_sparse_checkout_leaves_out_is_not_denied(repo):
    repo.commit({"db/a.md": page("A"), "web/b.md": page("B")})
    repo.git("sparse-checkout", "set", "runbooks/db")

    message = repo.read("web", "b")["message"]

    assert message.startswith("This checkout lacks that runbook")
    assert repo.verify(message.split()[-1].removesuffix("."))["text"] == page("B")


def three_teams(repo):
    repo.configure(sources=[{"name": name, "path": name, "prefix": f"{name}-"} for name in ("db", "mail", "web")])
    return repo.commit({f"../{name}/restart.md": long_page(name) for name in ("db", "mail", "web")})


def test_a_commit_runs_git_as_often_for_three_sources_as_for_one(repo, tmp_path, monkeypatch):
    calls = tmp_path / "calls"
    counter = tmp_path / "bin" / "git"
    counter.parent.mkdir()
    counter.write_text(f'#!/bin/sh\necho >> "{calls}"\nexec "{shutil.which("git")}" "$@"\n')
    counter.chmod(0o755)
    monkeypatch.setenv("PATH", f"{counter.parent}{os.pathsep}{os.environ['PATH']}")

    def calls_for_a_commit(title):
        runtime = repo.runtime()
        ask(runtime.snapshot.view(), "search_runbooks", query="gauge")
        for source in runtime.snapshot.catalog.sources:
            source.checkout.log.wait()
        repo.commit({"../db/restart.md": page(title)})
        calls.write_text("")
        runtime.reload()
        return len(calls.read_text())

    three_teams(repo)
    for_three = calls_for_a_commit("One")
    repo.configure(sources=[{"path": "db"}])
    assert for_three == calls_for_a_commit("Two")


def test_sources_in_one_repository_keep_their_own_provenance_and_forge(repo):
    first = three_teams(repo)
    sources = [{"name": "db", "path": "db", "web_url": "https://github.com/o/r"}, {"path": "web", "prefix": "web-"}]
    repo.configure(sources=sources)
    second = repo.commit({"../web/restart.md": page("Web")})

    db, web = (repo.read(service)["provenance"] for service in ("restart", "web-restart"))

    assert (db["commit"], web["commit"]) == (first, second)
    assert db["url"].startswith("https://github.com/o/r/") and web["url"] is None


def test_a_page_that_moves_to_another_source_is_withdrawn_by_that_commit(repo):
    three_teams(repo)
    repo.commit({"../db/other.md": page("Other")})
    citation = repo.read("db-restart")["citation"]
    repo.git("mv", "db/restart.md", "web/database.md")
    moved = repo.commit()
    repo.commit({"../web/database.md": long_page("db") + "More.\n"})

    verified = repo.verify(citation)

    assert (verified["status"], verified["commit"]) == ("withdrawn", moved)
