"""What a store must do: keep an append-only log for each incident."""

from typing import NamedTuple, Protocol

# Of the stored events. Raise it only together with a tested way to open the earlier formats.
FORMAT = 1


class Row(NamedTuple):
    format: int
    event: str
    # Epoch seconds; the same for every row of an incident.
    expires: int | None


class Store(Protocol):
    # The exceptions that mean an outage.
    errors: tuple[type[Exception], ...]

    def append(self, incident_id: str, position: int, row: Row) -> bool:
        """Durably, and only if that position is free."""

    def read(self, incident_id: str) -> list[Row]:
        """In order, including every append that has been acknowledged."""

    def probe(self) -> None:
        """Raise one of `errors` if a write would, as far as that can be told without writing."""

    def ids(self) -> list[str]: ...

    def purge(self, now: int) -> None:
        """Delete what has expired, in a format that we know."""
