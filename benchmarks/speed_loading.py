"""Part of `make bench`: start-up with includes, and reloading after a commit."""

import time
from pathlib import Path
from typing import Any

import corpus
from harness import ROUNDS, Stdio, first_answer, import_time, medians, row, seconds, serving, until

ONE = corpus.arguments_for(7)


def site_with_includes(folder: Path, pages: int) -> Path:
    """Every page includes a file of its own."""
    files = {"mkdocs.yml": "site_name: Benchmark\n"}
    for number in range(pages):
        snippet = f"snippets/step-{number}.md"
        files[snippet] = corpus.runbook(-number - 1, sections=1).partition("\n## ")[2]
        files[corpus.path_of(number)] = corpus.runbook(number) + f'\n--8<-- "{snippet}"\n'
    return corpus.repository(folder, files)


def edit_after_commit(folder: Path) -> float:
    with Stdio(serving(folder)) as server:
        server.call("runbook_history", **ONE)
        time.sleep(3)

        def measure() -> float:
            time.sleep(2)
            mark = f"Edit {time.time()}"
            (folder / corpus.path_of(8)).write_text(corpus.runbook(8) + mark)
            corpus.git(folder, "-c", "gc.auto=0", "commit", "-qam", "Edit")
            (folder / corpus.path_of(7)).write_text(corpus.runbook(7) + mark)
            return seconds(lambda: until(lambda: mark in server.call("read_runbook", **ONE)["text"], 60))

        [median] = medians(5, measure)
    return median


def run(bench: Any) -> None:
    site = site_with_includes(bench.scratch / "includes", 400)
    ours, imported = medians(ROUNDS, first_answer(serving(site), "read_runbook", ONE), import_time)
    row("first read, 400 runbooks, each with an include", ours, "ms", "import", imported)

    short_pages = {corpus.path_of(number): corpus.runbook(number, sections=1) for number in range(400)}
    times = []
    for commits in (100_000, 10_000):
        times.append(edit_after_commit(corpus.repository(bench.scratch / f"commits-{commits}", short_pages, commits)))
    row("an edit just after a commit is served, 100,000 commits", times[0], "ms", "10,000", times[1])
