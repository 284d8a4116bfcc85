"""When Git or the disk fails, nothing is served that would not have been otherwise."""

import json
import os
import resource
import shutil
import subprocess
import threading
from contextlib import contextmanager

import pytest
from support import FORGE_TOKEN, ask, long_page, page, tokens, until

from runbook_gateway.search.searcher import Searcher
from runbook_gateway.sources import git
from runbook_gateway.tools.read_runbook import ReadArguments, cost_of_reading
from runbook_gateway.tools.tool import Cost

PRIVATE = page("Private", "The password is swordfish.")


@pytest.fixture
def ignoring(repo):
    repo.commit({"a.md": page("A"), "../.gitignore": "private*\n", "db/.gitignore": "*.md\n!kept.md\n"})
    return repo.write({"private.md": PRIVATE, "db/local.md": PRIVATE, "db/kept.md": page("Kept")})


@contextmanager
def replaced(path, content):
    before = path.read_bytes()
    path.write_bytes(content)
    yield
    path.write_bytes(before)


@contextmanager
def moved_away(path):
    path.rename(path.with_name("moved"))
    yield
    path.with_name("moved").rename(path)


@contextmanager
def no_descriptors_left():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


FAULTS = {
    "empty index": lambda repo: replaced(repo.root / ".git/index", b""),
    "typo in the config": lambda repo: replaced(repo.root / ".git/config", b"[core\n"),
    "empty HEAD": lambda repo: replaced(repo.root / ".git/HEAD", b""),
    "empty branch": lambda repo: replaced(repo.root / ".git/refs/heads/main", b""),
    "no .git": lambda repo: moved_away(repo.root / ".git"),
    "no descriptors": lambda repo: no_descriptors_left(),
}


def served(runtime):
    return [str(entry.id) for entry in runtime.snapshot.catalog.served]


@pytest.mark.parametrize("fault", FAULTS)
def test_the_last_good_catalog_stays_until_git_recovers(ignoring, fault):
    runtime = ignoring.runtime()
    ask(runtime.snapshot.view(), "read_runbook", service="a")
    ignoring.write({"a.md": page("Edited")})
    with FAULTS[fault](ignoring):
        runtime.reload()
    reading = ask(runtime.snapshot.view(), "read_runbook", service="a")
    assert served(runtime) == ["a", "db/kept"]
    assert reading["title"] == "A"
    assert "may be out of date" in reading["warnings"][0]
    assert not runtime.is_healthy

    runtime.reload()
    assert ask(runtime.snapshot.view(), "read_runbook", service="a")["title"] == "Edited"
    assert runtime.is_healthy


def test_gitignore_applies_without_the_git_program(ignoring, monkeypatch):
    (ignoring.root / ".git/info/exclude").write_text("mine.md\n")
    ignoring.write({"mine.md": PRIVATE})
    monkeypatch.setenv("PATH", str(ignoring.root))
    assert ignoring.ids() == ["a", "db/kept"]


@pytest.mark.parametrize("fault", ["empty index", "typo in the config"])
def test_gitignore_applies_when_git_fails_at_the_start(ignoring, fault):
    with FAULTS[fault](ignoring):
        runtime = ignoring.runtime()
    assert served(runtime) == ["a", "db/kept"]
    assert not runtime.is_healthy
    runtime.reload()
    assert ask(runtime.snapshot.view(), "read_runbook", service="a")["provenance"]["merged"] is True


def test_gitignore_applies_in_a_copy_without_a_repository(folder):
    assert folder.write({"a.md": page("A"), "private.md": PRIVATE, ".gitignore": "private*\n\\"}).ids() == ["a"]


def test_a_later_source_waits_for_one_that_was_never_fetched(folder):
    first = {"name": "first", "git": "file:///nowhere", "services": ["db", "dns"]}
    folder.configure(sources=[first, {"path": "runbooks"}])
    folder.write({"db.md": page("Later copy", alerts="DbDown"), "web.md": page("Web", aliases="dns")})
    assert folder.read("db")["error"] == "source_unavailable"
    assert folder.read("dns")["error"] == "source_unavailable"
    assert folder.ask("find_runbook_for_alert", alert="DbDown")["error"] == "source_unavailable"
    assert folder.read("web")["title"] == "Web"
    assert "Checked 2 runbooks" in folder.cli("check").stdout


def test_a_file_that_comes_and_goes_never_fails_the_read_of_another(repo):
    repo.commit({"a.md": page("A")})
    runtime = repo.runtime()
    finished = threading.Event()

    def churn():
        while not finished.is_set():
            repo.write({"temporary.md": page("T"), "scratch/b.md": page("T")})
            repo.write({"temporary.md": None})
            shutil.rmtree(repo.runbooks / "scratch")

    thread = threading.Thread(target=churn)
    thread.start()
    try:
        for _ in range(60):
            runtime.reload()
            assert ask(runtime.snapshot.view(), "read_runbook", service="a").get("warnings") == []
    finally:
        finished.set()
        thread.join()


def age(root):
    """Make every file too old to be changing still."""
    for path in [root, *root.rglob("*")]:
        os.utime(path, (1, 1))


def test_nothing_runs_git_or_makes_a_snapshot_while_nothing_changes(ignoring, monkeypatch):
    age(ignoring.root)
    runtime = ignoring.runtime()
    snapshot = runtime.snapshot
    started = []
    start = subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda command, **options: started.append(command) or start(command, **options)
    )
    runtime.reload()
    assert started == []
    os.utime(ignoring.root / ".git/index")
    os.utime(ignoring.runbooks / "a.md")
    runtime.reload()
    assert started != []
    assert runtime.snapshot is snapshot


@pytest.mark.parametrize("failing_log", [1, 2])
def test_a_failed_git_log_is_tried_again(repo, live, monkeypatch, failing_log):
    """The second log is the wider one, which follows the page to its former folder."""
    repo.commit({"../docs/a.md": page("A")})
    repo.commit({"../docs/a.md": None, "a.md": page("A")})
    logs = []
    start = git.Repository.start

    def failing_once(repository, *arguments, **options):
        if arguments[0] == "log":
            logs.append(arguments)
            if len(logs) == failing_log:
                arguments = ("no-such-command",)
        return start(repository, *arguments, **options)

    monkeypatch.setattr(git.Repository, "start", failing_once)
    running = live(repo)
    until(lambda: len(running("runbook_history", service="a").get("revisions", [])) == 2)
    assert len(logs) > failing_log


def test_a_failed_warm_up_is_reported_and_tried_again(folder, monkeypatch, caplog):
    mended = threading.Event()
    build_index = Searcher.build_index

    def failing(*arguments):
        if not mended.is_set():
            raise MemoryError
        build_index(*arguments)

    monkeypatch.setattr(Searcher, "build_index", failing)
    runtime = folder.write({"a.md": page("A")}).runtime()
    runtime.start()
    try:
        until(lambda: not runtime.is_healthy)
        assert "'warm-up' failed" in caplog.text
        mended.set()
        until(lambda: runtime.is_healthy and runtime.snapshot.is_warm.is_set())
    finally:
        runtime.stop()


ACCESS = {"auth": tokens(ops=["ops"]), "access": [{"services": "ops", "groups": "ops"}]}


def test_with_access_rules_a_misspelt_service_is_not_served_now_or_from_history(repo):
    repo.configure(**ACCESS)
    misspelt = repo.commit({"ops/x.md": long_page("Vault", servce="vault"), "ops/y.md": page("Y", services="other")})
    assert repo.read("ops", "x")["error"] == "runbook_invalid"
    assert repo.read("ops", "y")["title"] == "Y"
    repo.commit({"ops/x.md": long_page("Vault")})
    refusal = ask(repo.view("ops"), "read_runbook", service="ops", runbook="x", revision=misspelt)
    assert refusal["error"] == "unknown_revision"


@pytest.mark.parametrize("hidden", ["\U000e0072\U000e006d", "\u202e", "\ufe00\ufe01\ufe02", FORGE_TOKEN])
def test_names_authors_and_subjects_carry_nothing_hidden_or_secret(repo, monkeypatch, hidden):
    repo.git("remote", "add", "origin", "https://github.com/acme/ops")
    monkeypatch.setenv("GIT_AUTHOR_NAME", f"Test {hidden} Author")
    first = repo.commit({f"was {hidden}.md": long_page("A"), f"db/is {hidden}.md": page("B")}, f"Add {hidden}")
    repo.commit({f"was {hidden}.md": None, "a.md": long_page("A") + "More.\n"})
    answers = [
        repo.ask("list_runbooks"),
        repo.ask("runbook_history", service="a"),
        repo.ask("diff_runbook", service="a", from_revision=first),
        repo.read("a", revision=first),
        repo.read("db"),
        repo.findings(),
    ]
    assert hidden not in json.dumps(answers, ensure_ascii=False)
    assert repo.read("db")["error"] == "runbook_invalid"


def test_reads_need_no_thread_while_the_index_is_still_being_built(repo, monkeypatch):
    may_index = threading.Event()
    monkeypatch.setattr(Searcher, "build_index", lambda *_: may_index.wait())
    repo.commit({"short.md": page("Short"), "long.md": page("Long", "A step.\n" * 5000)})
    runtime = repo.runtime()

    def cost(service):
        return cost_of_reading(runtime.snapshot.view(), ReadArguments(service=service))

    assert (cost("short"), cost("long")) == (Cost.WORKER, Cost.PARSE)
    runtime.start()
    try:
        until(lambda: cost("short") is Cost.INLINE)
        assert cost("long") is Cost.WORKER
        repo.commit({"new.md": page("New")})
        until(lambda: cost("new") is Cost.INLINE)
    finally:
        may_index.set()
        runtime.stop()
