"""The log as one SQL table, for SQLite and PostgreSQL alike."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from runbook_gateway.incidents.stores.base import FORMAT, Row

SCHEMA = (
    """CREATE TABLE IF NOT EXISTS incident_events (
        incident_id TEXT NOT NULL,
        position INTEGER NOT NULL,
        format INTEGER NOT NULL,
        event TEXT NOT NULL,
        expires BIGINT,
        PRIMARY KEY (incident_id, position)
    )""",
    "CREATE INDEX IF NOT EXISTS incident_events_expiry ON incident_events (expires) WHERE expires IS NOT NULL",
)


class Executed(NamedTuple):
    rows: list[Any]
    rows_changed: int


class SqlStore(ABC):
    @abstractmethod
    def execute(self, statement: str, *values: object) -> Executed:
        """One statement, committed."""

    def append(self, incident_id: str, position: int, row: Row) -> bool:
        statement = "INSERT INTO incident_events VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
        return self.execute(statement, incident_id, position, *row).rows_changed == 1

    def read(self, incident_id: str) -> list[Row]:
        statement = "SELECT format, event, expires FROM incident_events WHERE incident_id = ? ORDER BY position"
        return [Row(*columns) for columns in self.execute(statement, incident_id).rows]

    def probe(self) -> None:
        # Adds nothing, but is refused by a read-only file, a standby, or a role that may not write.
        self.execute("INSERT INTO incident_events SELECT * FROM incident_events WHERE 1 = 0")

    def ids(self) -> list[str]:
        openings = self.execute("SELECT incident_id FROM incident_events WHERE position = 0")
        return [incident_id for (incident_id,) in openings.rows]

    def purge(self, now: int) -> None:
        self.execute(
            "DELETE FROM incident_events WHERE incident_id IN "
            "(SELECT incident_id FROM incident_events WHERE expires <= ? GROUP BY incident_id HAVING max(format) <= ?)",
            now,
            FORMAT,
        )
