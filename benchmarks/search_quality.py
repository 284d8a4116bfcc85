"""Score search on any runbooks and queries, beside plain FTS5. Several pairs are pooled.

A query file has one JSON object a line: `query`, and `expect`, the files that answer it, from the folder
(empty where none does).
"""

import argparse
import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import SearchSettings, load_settings
from runbook_gateway.tools.table import run_tool

# The five best paths, and whether any is called a strong match.
Ranking = Callable[[str], tuple[list[str], bool]]


def plain_fts5(folder: Path) -> Ranking:
    """Porter stemming, any word, BM25 on whole files."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE files USING fts5(path UNINDEXED, body, tokenize=porter)")
    rows = ((path.relative_to(folder).as_posix(), path.read_text()) for path in folder.rglob("*.md"))
    database.executemany("INSERT INTO files VALUES (?, ?)", rows)

    def rank(query: str) -> tuple[list[str], bool]:
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        paths = [path for (path,) in database.execute("SELECT path FROM files(?) ORDER BY rank LIMIT 5", [match])]
        return paths, bool(paths)

    return rank


def gateway(folder: Path, semantic: bool) -> Ranking:
    runtime = Runtime(load_settings(runbooks=folder).model_copy(update={"search": SearchSettings(semantic=semantic)}))
    view = runtime.snapshot.view()
    if not runtime.searcher.build_vectors(view.catalog, lambda *_: True):
        raise SystemExit(1)

    def rank(query: str) -> tuple[list[str], bool]:
        hits = run_tool(view, "search_runbooks", query=query, limit=5)["results"]
        paths = [hit["path"].removeprefix(view.catalog.sources[0].folder + "/") for hit in hits]
        return paths, any(hit["match"] == "strong" for hit in hits)

    return rank


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="+", type=Path, metavar="FOLDER QUERIES")
    parser.add_argument("--semantic", action="store_true")
    options = parser.parse_args()
    methods = {"plain FTS5": plain_fts5, "keyword": lambda folder: gateway(folder, False)}
    methods |= {"hybrid": lambda folder: gateway(folder, True)} if options.semantic else {}
    columns = ["hit@1", "hit@5", "answerable, a strong hit", "unanswerable, no strong hit"]
    print(f"| method | {' | '.join(columns)} |\n|---|---|---|---|---|")
    for name, method in methods.items():
        outcomes = defaultdict(list)
        for folder, queries in zip(options.pairs[::2], options.pairs[1::2], strict=True):
            rank = method(folder)
            for case in map(json.loads, queries.read_text().splitlines()):
                (paths, is_strong), expected = rank(case["query"]), set(case["expect"])
                scores = [expected & set(paths[:1]), expected & set(paths), is_strong] if expected else [not is_strong]
                for column, score in zip(columns if expected else columns[3:], scores, strict=False):
                    outcomes[column].append(bool(score))
        cells = (f"{sum(found) / len(found):.3f}" if (found := outcomes[column]) else "" for column in columns)
        print(f"| {name} | {' | '.join(cells)} |")
