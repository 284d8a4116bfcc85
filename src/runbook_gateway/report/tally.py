"""Counting reads and misses.

A log can hold more different queries than fit in memory, and a search and the read that follows it can be in the logs
of different replicas. So the lines go into a temporary SQLite database, which spills to disk and does the matching.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic_core import to_json

from runbook_gateway.documents.alerts.names import name_key
from runbook_gateway.errors import SetupError
from runbook_gateway.report.log_lines import LogLine
from runbook_gateway.usage.format import Kind

# A hit that is read later than this was not found by that search.
READ_WITHIN_SECONDS = 30 * 60
_MAX_TEXT_CHARS = 500

_TABLES = """
PRAGMA journal_mode = OFF;
CREATE TABLE reads (runbook TEXT, caller TEXT, time REAL);
-- `hits` is a JSON list, and null where nothing was found.
CREATE TABLE lookups (kind TEXT, key TEXT, text TEXT, caller TEXT, time REAL, hits TEXT);
"""
# Beside max(), SQLite takes the other columns from the row that has the maximum: here, the latest lookup.
_MISSES = """
SELECT kind, text, count(*) AS count, max(time), hits FROM lookups
WHERE hits IS NULL OR NOT EXISTS (
    SELECT 1 FROM json_each(hits) AS hit CROSS JOIN reads
    WHERE reads.caller = lookups.caller AND reads.runbook = hit.value
    AND reads.time BETWEEN lookups.time AND lookups.time + :window
)
GROUP BY key, kind
ORDER BY count DESC, key, kind
LIMIT :limit
"""


class Miss(NamedTuple):
    kind: Kind
    text: str
    times: int
    # Of the last time: when it was, and the IDs of the hits that went unread.
    last_time: datetime
    offered: list[str]


class Tally:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.lookups = 0
        self.skipped_lines = 0
        self.first_time: datetime | None = None
        self.last_time: datetime | None = None

    def add(self, lines: Iterable[LogLine | None], since: datetime | None) -> None:
        for line in lines:
            if line is None:
                self.skipped_lines += 1
            elif since is None or line["time"] >= since:
                self._count(line["time"])
                self._store(line)

    def _count(self, time: datetime) -> None:
        self.lookups += 1
        if self.first_time is None or time < self.first_time:
            self.first_time = time
        if self.last_time is None or time > self.last_time:
            self.last_time = time

    def _store(self, line: LogLine) -> None:
        if line["read"]:
            row = (line["read"], line["caller"], line["time"].timestamp())
            self._database.execute("INSERT INTO reads VALUES (?, ?, ?)", row)
        for text in line["missed"]:
            self._store_lookup(line, text, hits=None)
        if line["kind"] == "search" and line["returned"] and not line["missed"]:
            self._store_lookup(line, line["text"], hits=to_json(line["returned"]).decode())

    def _store_lookup(self, line: LogLine, text: str, hits: str | None) -> None:
        text = text[:_MAX_TEXT_CHARS]
        row = (line["kind"], _key(line["kind"], text), text, line["caller"], line["time"].timestamp(), hits)
        self._database.execute("INSERT INTO lookups VALUES (?, ?, ?, ?, ?, ?)", row)

    def reads(self) -> Iterator[tuple[str, int]]:
        """Each ID as it was logged, and how often it was read."""
        return self._database.execute("SELECT runbook, count(*) FROM reads GROUP BY runbook")

    def misses(self, limit: int) -> Iterator[Miss]:
        """Commonest first."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_caller ON reads (caller, runbook, time)")
        rows = self._database.execute(_MISSES, {"window": READ_WITHIN_SECONDS, "limit": limit})
        for kind, text, times, last_time, hits in rows:
            yield Miss(kind, text, times, datetime.fromtimestamp(last_time, UTC), json.loads(hits or "[]"))


def _key(kind: Kind, text: str) -> str:
    """What the spellings of one miss have in common."""
    if kind == "alert":
        return name_key(text)
    return " ".join(text.casefold().split())


@contextmanager
def new_tally() -> Iterator[Tally]:
    """Raises SetupError."""
    try:
        # With no name, it is private and is gone when closed.
        with closing(sqlite3.connect("")) as database:
            database.executescript(_TABLES)
            yield Tally(database)
    except sqlite3.OperationalError as error:
        raise SetupError(f"Cannot count the usage log: {error}. Set TMPDIR to a folder with room for it.") from None
