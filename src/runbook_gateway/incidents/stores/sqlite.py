"""The default store: one file, or memory."""

import sqlite3
import threading
from pathlib import Path

from runbook_gateway.incidents.stores.sql import SCHEMA, Executed, SqlStore


class SqliteStore(SqlStore):
    errors: tuple[type[Exception], ...] = (sqlite3.Error, OSError)

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def execute(self, statement: str, *values: object) -> Executed:
        with self._lock:
            self._connection = self._connection or self._connect()
            cursor = self._connection.execute(statement, values)
            return Executed(cursor.fetchall(), cursor.rowcount)

    def _connect(self) -> sqlite3.Connection:
        if self._path != ":memory:" and not Path(self._path).exists():
            Path(self._path).touch(mode=0o600)
        # With the default journal, all that is committed is in the one file, so copying it is a backup.
        connection = sqlite3.connect(self._path, timeout=10, isolation_level=None, check_same_thread=False)
        connection.execute("PRAGMA synchronous = EXTRA")
        for statement in SCHEMA:
            connection.execute(statement)
        return connection
