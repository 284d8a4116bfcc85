"""Score search on any runbooks and queries, beside plain FTS5: each pair alone, then all of them pooled.

A query file has one JSON object a line: `query`; `expect`, the files that answer it, from the folder (empty where
none does); and optionally `also`, rephrasings of the query, and `line`, the runbook's own line for a pasted error.
"""

import argparse
import json
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from releases import RELEASES, release_server

from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import SearchSettings, load_settings
from runbook_gateway.tools.table import run_tool

COLUMNS = [
    "hit@1",
    "hit@5",
    "strong hits that are the answer",
    "unanswerable, a strong hit",
    "answerable, a strong hit",
    "answerable, only weak hits",
]


@dataclass(frozen=True)
class Case:
    query: str
    also: list[str]
    expect: set[str]
    # For a pasted error: the runbook's own line.
    line: str | None = None


class Hit(NamedTuple):
    path: str
    # None where the method does not say.
    match: str | None


class Outcome(NamedTuple):
    case: Case
    hits: list[Hit]

    def is_found_within(self, places: int) -> bool:
        return any(hit.path in self.case.expect for hit in self.hits[:places])

    def has(self, *matches: str) -> bool:
        return any(hit.match in matches for hit in self.hits)


# From a query and its rephrasings to the five best hits.
Search = Callable[[str, list[str]], list[Hit]]


def read_cases(file: Path) -> list[Case]:
    cases = []
    for line in file.read_text().splitlines():
        case = json.loads(line)
        cases.append(Case(case["query"], case.get("also", []), set(case["expect"]), case.get("line")))
    return cases


def plain_fts5(folder: Path) -> Search:
    """Porter stemming, any word, BM25 on whole files. Rephrasings are joined to the query."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE files USING fts5(path UNINDEXED, body, tokenize=porter)")
    for path in folder.rglob("*.md"):
        database.execute("INSERT INTO files VALUES (?, ?)", [path.relative_to(folder).as_posix(), path.read_text()])

    def search(query: str, also: list[str]) -> list[Hit]:
        words = re.findall(r"\w+", " ".join([query, *also]))
        any_word = " OR ".join(f'"{word}"' for word in words)
        rows = database.execute("SELECT path FROM files(?) ORDER BY rank LIMIT 5", [any_word])
        return [Hit(path, None) for (path,) in rows]

    return search


def gateway(folder: Path, settings: SearchSettings) -> Search:
    runtime = Runtime(load_settings(runbooks=folder).model_copy(update={"search": settings}))
    view = runtime.snapshot.view()
    if not runtime.searcher.build_vectors(view.catalog, lambda done, total: True):
        raise SystemExit(1)
    prefix = view.catalog.sources[0].folder + "/"

    def search(query: str, also: list[str]) -> list[Hit]:
        results = run_tool(view, "search_runbooks", query=query, also=also or None, limit=5)["results"]
        return [Hit(hit["path"].removeprefix(prefix), hit["match"]) for hit in results]

    return search


def release(version: str, folder: Path, servers: ExitStack) -> Search:
    scratch = Path(servers.enter_context(tempfile.TemporaryDirectory()))
    server = servers.enter_context(release_server(version, folder, scratch))
    files = [path.relative_to(folder).as_posix() for path in folder.rglob("*")]

    def from_folder(path: str) -> str:
        return max((file for file in files if f"/{path}".endswith(f"/{file}")), key=len)

    def search(query: str, also: list[str]) -> list[Hit]:
        # The first release has no `also`.
        arguments = {"query": " ".join([query, *also])} if version == "0.1.0" else {"query": query, "also": also}
        results = server.call("search_runbooks", **arguments)["results"]
        return [Hit(from_folder(hit["path"]), hit["match"]) for hit in results]

    return search


def no_rephrasings(case: Case, other: Case) -> list[str]:
    return []


def own_rephrasings(case: Case, other: Case) -> list[str]:
    return case.also


def one_wrong_rephrasing(case: Case, other: Case) -> list[str]:
    """The last is swapped for one that describes another runbook."""
    return case.also[:-1] + other.also[:1]


def run_cases(search: Search, cases: list[Case], rephrase: Callable[[Case, Case], list[str]]) -> list[Outcome]:
    answerable = [case for case in cases if case.expect]
    outcomes = []
    for number, case in enumerate(cases):
        # From the far side of the file, since neighbours tend to be about the same thing.
        other = answerable[(number + len(answerable) // 2) % len(answerable)]
        outcomes.append(Outcome(case, search(case.query, rephrase(case, other))))
    return outcomes


def share(facts: list[bool]) -> str:
    if not facts:
        return ""
    return f"{sum(facts) / len(facts):.2f}"


def cells(outcomes: list[Outcome]) -> list[str]:
    answerable = [outcome for outcome in outcomes if outcome.case.expect]
    unanswerable = [outcome for outcome in outcomes if not outcome.case.expect]
    ranking = [share([outcome.is_found_within(places) for outcome in answerable]) for places in (1, 5)]
    if any(outcome.has(None) for outcome in outcomes):
        return ranking + [""] * (len(COLUMNS) - len(ranking))
    strong_and_right = []
    for case, hits in outcomes:
        strong_and_right += [hit.path in case.expect for hit in hits if hit.match == "strong"]
    return [
        *ranking,
        share(strong_and_right),
        share([outcome.has("strong") for outcome in unanswerable]),
        share([outcome.has("strong") for outcome in answerable]),
        share([not outcome.has("strong", "possible") for outcome in answerable]),
    ]


def print_row(*values: str) -> None:
    print(f"| {' | '.join(values)} |", flush=True)


def main(servers: ExitStack) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", type=Path, metavar="FOLDER QUERIES")
    parser.add_argument("--semantic", action="store_true", help="also score the `semantic` extra")
    parser.add_argument("--release", action="append", default=[], choices=RELEASES, help="also score this release")
    options = parser.parse_args()
    sets = dict(zip(options.pairs[1::2], options.pairs[::2], strict=True))
    cases = {file: read_cases(file) for file in sets}

    methods = {"plain FTS5": plain_fts5, "keyword": lambda folder: gateway(folder, SearchSettings())}
    if options.semantic:
        methods["hybrid"] = lambda folder: gateway(folder, SearchSettings(semantic=True))
    for version in options.release:
        methods[version] = lambda folder, version=version: release(version, folder, servers)
    ways = {"": no_rephrasings}
    if all(own[0].also for own in cases.values()):
        ways |= {", `also`": own_rephrasings, ", `also` with one wrong": one_wrong_rephrasing}

    print_row("method", "queries", *COLUMNS)
    print("|---" * (len(COLUMNS) + 2) + "|")
    for name, method in methods.items():
        searches = {file: method(folder) for file, folder in sets.items()}
        for way, rephrase in ways.items():
            pooled = []
            for file, search in searches.items():
                outcomes = run_cases(search, cases[file], rephrase)
                print_row(name + way, file.stem, *cells(outcomes))
                pooled += outcomes
            if len(sets) > 1:
                print_row(name + way, "pooled", *cells(pooled))


if __name__ == "__main__":
    with ExitStack() as stack:
        main(stack)
