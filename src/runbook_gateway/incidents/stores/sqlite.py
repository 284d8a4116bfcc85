"""The default store: one file, or memory."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from runbook_gateway.incidents.stores.sql import SCHEMA, Executed, SqlStore

MEMORY = ":memory:"
# How long to wait for another process that is writing.
_BUSY_SECONDS = 10


class SqliteStore(SqlStore):
    errors: tuple[type[Exception], ...] = (sqlite3.Error, OSError)

    def __init__(self, path: str) -> None:
        self._path = path
        # Our own threads take turns here, which is quicker than SQLite's sleeping and trying again.
        self._lock = threading.Lock()
        self._in_memory = _connect(MEMORY) if path == MEMORY else None

    def execute(self, statement: str, *values: object) -> Executed:
        with self._lock:
            if self._in_memory:
                return _execute(self._in_memory, statement, values)
            file = Path(self._path)
            if not file.exists():
                file.touch(mode=0o600)
            # A connection that was kept open would not notice that the file has been restored from a backup.
            with closing(_connect(self._path)) as connection:
                return _execute(connection, statement, values)


def _connect(path: str) -> sqlite3.Connection:
    # With the default journal, all that is committed is in the one file, so copying it is a backup.
    return sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _execute(connection: sqlite3.Connection, statement: str, values: tuple[object, ...]) -> Executed:
    for preparation in ("PRAGMA synchronous = EXTRA", *SCHEMA):
        connection.execute(preparation)
    cursor = connection.execute(statement, values)
    return Executed(cursor.fetchall(), cursor.rowcount)
