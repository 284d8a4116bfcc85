"""Part of `make bench`: many sources in one repository, and a large folder that Git ignores."""

import json
import time
from pathlib import Path
from typing import Any

import corpus
import psutil
from harness import GATEWAY, Stdio, first_answer, medians, row, seconds, serving, until

SERVICES = 150
PAGES_EACH = 3
IGNORED_FOLDERS = 8800
WRITING_SECONDS = 10


def cpu_seconds(server: Stdio) -> float:
    """Counts Git's processes too."""
    times = psutil.Process(server.process.pid).cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def monorepo(folder: Path, sources: list[dict[str, str]]) -> list[str | Path]:
    files = {
        f"services/s{service}/runbooks/page{number}.md": corpus.runbook(service * PAGES_EACH + number)
        for service in range(SERVICES)
        for number in range(PAGES_EACH)
    }
    corpus.repository(folder, files, commits=200)
    (folder / "settings.yaml").write_text(json.dumps({"sources": sources}))
    return [GATEWAY, "serve", "--config", folder / "settings.yaml"]


def commit_time(command: list[str | Path], folder: Path, page: dict[str, str]) -> float:
    with Stdio(command) as server:
        server.call("search_runbooks", query="kubectl")

        def measure() -> float:
            time.sleep(2)
            (folder / "services/s7/runbooks/page0.md").write_text(f"# Edit {time.time()}\n")
            corpus.git(folder, "commit", "-qam", "Edit")
            head = corpus.git(folder, "rev-parse", "HEAD")
            # An edit wakes the server, where a commit alone would wait for the next poll.
            (folder / "services/s7/runbooks/page1.md").touch()
            return seconds(lambda: until(lambda: server.call("read_runbook", **page)["provenance"]["commit"] == head))

        [median] = medians(5, measure)
    return median


def many_sources(scratch: Path) -> None:
    sources = [{"name": f"s{n}", "path": f"services/s{n}/runbooks", "prefix": f"s{n}-"} for n in range(SERVICES)]
    many = monorepo(scratch / "many", sources)
    one = monorepo(scratch / "one", [{"path": "services"}])
    in_many = {"service": "s7-page0"}
    in_one = {"service": "s7", "runbook": "runbooks/page0"}
    ours, single = medians(5, first_answer(many, "read_runbook", in_many), first_answer(one, "read_runbook", in_one))
    row(f"first read, {SERVICES} sources in one repository", ours, "ms", "one source", single)
    ours = commit_time(many, scratch / "many", in_many)
    single = commit_time(one, scratch / "one", in_one)
    row(f"a commit is served, {SERVICES} sources in one repository", ours, "ms", "one source", single)


def cpu_while_writing(folder: Path, written: Path) -> float:
    with Stdio(serving(folder)) as server:
        server.call("search_runbooks", query="kubectl")
        time.sleep(5)
        before = cpu_seconds(server)
        for number in range(WRITING_SECONDS * 10):
            written.write_text(str(number))
            time.sleep(0.1)
        return (cpu_seconds(server) - before) / WRITING_SECONDS


def ignored_folder(scratch: Path) -> None:
    folder = corpus.catalog(scratch / "ignoring", 400)
    (folder / ".gitignore").write_text("node_modules/\n")
    without = cpu_while_writing(folder, scratch / "elsewhere.js")
    modules = folder / "runbooks/node_modules"
    for number in range(IGNORED_FOLDERS):
        (modules / f"{number // 100}/{number}").mkdir(parents=True)
    ours = cpu_while_writing(folder, modules / "0/0/index.js")
    work = f"CPU each second, with ten writes among {IGNORED_FOLDERS:,} ignored folders"
    row(work, ours, "ms", "without them", without)


def run(bench: Any) -> None:
    many_sources(bench.scratch)
    ignored_folder(bench.scratch)
