"""The store for several replicas."""

import atexit

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from runbook_gateway.errors import SetupError
from runbook_gateway.incidents.stores.sql import SCHEMA, Executed, SqlStore

# Any number that no other program locks. This one spells RUNB.
_SCHEMA_LOCK = 0x52554E42


class PostgresStore(SqlStore):
    errors: tuple[type[Exception], ...] = (psycopg.Error,)

    def __init__(self, url: str) -> None:
        try:
            given = conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's message would repeat the password.
            raise SetupError("incidents.store is not a valid PostgreSQL URL. Percent-encode symbols in it.") from None
        options = {"connect_timeout": 3, "tcp_user_timeout": 10_000, **given, "autocommit": True}
        self._pool = ConnectionPool(
            kwargs=options,
            min_size=1,
            max_size=8,
            open=False,
            timeout=3,
            # Give up early, so that the next request tries at once instead of waiting out a long back-off.
            reconnect_timeout=2,
        )
        atexit.register(self._pool.close, 1)

    def execute(self, statement: str, *values: object) -> Executed:
        """Each of our statements is safe to repeat."""
        self._pool.open()
        try:
            return self._execute(statement, values)
        except psycopg.errors.UndefinedTable:
            # On first use, or after the database was replaced.
            self._create_table()
        except PoolTimeout:
            raise
        except psycopg.OperationalError:
            # After a restart every pooled connection is dead. Find that out for all of them at once.
            self._pool.check()
        return self._execute(statement, values)

    def _execute(self, statement: str, values: tuple[object, ...]) -> Executed:
        with self._pool.connection() as connection:
            cursor = connection.execute(statement.replace("?", "%s"), values)
            rows = cursor.fetchall() if cursor.description else []
            return Executed(rows, cursor.rowcount)

    def _create_table(self) -> None:
        with self._pool.connection() as connection, connection.transaction():
            # Replicas that start together would race to create it.
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_SCHEMA_LOCK])
            for statement in SCHEMA:
                connection.execute(statement)
