"""Where incidents are kept."""

from runbook_gateway.errors import SetupError
from runbook_gateway.incidents.stores.base import Store

__all__ = ["Store", "open_store"]


def open_store(url: str) -> Store:
    """Connects only on first use, so that an outage never stops start-up. Raises SetupError."""
    scheme, _, place = url.partition("://")
    if scheme == "sqlite":
        return _sqlite(place)
    try:
        if scheme == "dynamodb":
            from runbook_gateway.incidents.stores.dynamodb import DynamoStore

            return DynamoStore(place)
        from runbook_gateway.incidents.stores.postgres import PostgresStore

        return PostgresStore(url)
    except ImportError:
        extra = "dynamodb" if scheme == "dynamodb" else "postgres"
        raise SetupError(f"This incident store needs the `{extra}` extra. Install runbook-gateway[{extra}].") from None


def _sqlite(place: str) -> Store:
    from runbook_gateway.incidents.stores.sqlite import MEMORY, SqliteStore

    if place not in ("", MEMORY) and not place.startswith("/"):
        raise SetupError("Write a SQLite store as sqlite:///relative.db, sqlite:////absolute.db or sqlite:///:memory:.")
    return SqliteStore(place.removeprefix("/") or MEMORY)
