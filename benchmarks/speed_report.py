"""`report` and `init`: time and peak memory."""

import json
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import corpus
from harness import GATEWAY, peak_megabytes, row

RUNBOOKS = 400
LINES = 1_000_000
START = datetime(2027, 1, 1, tzinfo=UTC)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost_of(folder: Path, *arguments: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen([GATEWAY, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    megabytes = 0.0
    # The peak that wait4 gives would count the memory that this process had when it forked.
    while process.poll() is None:
        with suppress(IndexError, OSError):
            megabytes = peak_megabytes(process.pid)
        time.sleep(0.02)
    assert process.returncode == 0
    return Cost(time.perf_counter() - start, megabytes)


def lookup(caller: int, kind: str, text: str, **fields: object) -> dict:
    empty = {"outcome": "ok", "returned": [], "read": None, "missed": []}
    return {"caller": f"{caller:016x}", "tool": "benchmark", "kind": kind, "text": text, **empty, **fields}


def some_ids(generator: random.Random, count: int) -> list[str]:
    numbers = generator.sample(range(RUNBOOKS), count)
    return ["/".join(corpus.arguments_for(number).values()) for number in numbers]


def usual_lookups(generator: random.Random) -> Iterator[dict]:
    """Fifty people, who mostly find what they look for."""
    queries = [corpus.words(generator, 4) for _ in range(2000)]
    while True:
        caller = generator.randrange(50)
        hits = some_ids(generator, 5)
        yield lookup(caller, "search", generator.choice(queries), returned=hits)
        if generator.random() < 0.8:
            yield lookup(caller, "service", hits[0], returned=hits[:1], read=hits[0])
        alert = f"Alert{generator.randrange(2 * RUNBOOKS)}"
        yield lookup(caller, "alert", alert, outcome="no_runbook_for_alert", missed=[alert])
        yield lookup(caller, "alert", "Alert0", returned=hits[1:2], read=hits[1])


def different_lookups(generator: random.Random) -> Iterator[dict]:
    """No caller and no query comes twice, and no hit is read."""
    while True:
        number = generator.getrandbits(64)
        query = f"{corpus.words(generator, 12)} {number}"
        if number % 2:
            yield lookup(number, "search", query, returned=some_ids(generator, 5))
        else:
            yield lookup(number, "search", query, missed=[query])


def write_log(path: Path, lookups: Callable[[random.Random], Iterator[dict]], lines: int) -> None:
    with path.open("w") as file:
        for second, fields in zip(range(lines), lookups(random.Random(0)), strict=False):
            line = {"format": 1, "event": "usage", "time": (START + timedelta(seconds=second)).isoformat(), **fields}
            file.write(json.dumps(line, separators=(",", ":")) + "\n")


def run(bench) -> None:
    folder = corpus.catalog(bench.scratch / "report", RUNBOOKS)
    log = bench.scratch / "report-usage.jsonl"
    for name, lookups in (("usual", usual_lookups), ("all different", different_lookups)):
        for lines in (LINES // 4, LINES):
            write_log(log, lookups, lines)
            cost = cost_of(folder, "report", "--usage", log, "--format", "json")
            row(f"`report` on {lines:,} lines, {name}", cost.seconds, "s")
        row(f"`report` on {LINES:,} lines, {name}: peak memory", cost.megabytes, "MB")
    log.unlink()

    large = corpus.catalog(bench.scratch / "report-large", 5000, commits=2000)
    row("`report` with no log, on 5,000 runbooks and 2,000 commits", cost_of(large, "report").seconds, "s")
    row("`init` on those", cost_of(large, "init").seconds, "s")
