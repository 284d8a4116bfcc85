"""Loading and appending an incident's events, written once for every store."""

import json
import logging
import random
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pydantic_core import from_json

from runbook_gateway.errors import Refusal
from runbook_gateway.incidents.lifecycle import Event, Incident
from runbook_gateway.incidents.stores import Store
from runbook_gateway.incidents.stores.base import FORMAT, Row

logger = logging.getLogger(__name__)
MAX_EVENTS = 10_000
_ATTEMPTS = 50
_BACK_OFF_SECONDS = 0.005
_INCIDENT_ID = re.compile(r"[0-9a-f]{32}")


def unknown_incident() -> Refusal:
    """A missing, an expired and a hidden incident all get the same refusal."""
    return Refusal("unknown_incident", "There is no such incident. Check the ID that create_incident gave.")


class Journal:
    """Every method raises Refusal if the store fails."""

    def __init__(self, store: Store) -> None:
        self._store = store

    @contextmanager
    def _using_store(self) -> Iterator[Store]:
        try:
            yield self._store
        except self._store.errors as error:
            # A driver's message can hold addresses and IDs, so callers get none of it.
            logger.warning("The incident store failed: %s", _INCIDENT_ID.sub("…", str(error)))
            message = "The incident store could not be reached. Runbooks can still be read. Try again shortly."
            raise Refusal("store_unavailable", message) from None

    def probe(self) -> None:
        with self._using_store() as store:
            store.probe()

    def ids(self) -> list[str]:
        with self._using_store() as store:
            return store.ids()

    def load(self, incident_id: str) -> Incident | None:
        if not _INCIDENT_ID.fullmatch(incident_id):
            return None
        with self._using_store() as store:
            rows = store.read(incident_id)
        if not rows:
            return None
        # Stores delete expired rows late, and one by one.
        expires = rows[0].expires
        if expires is not None and expires <= time.time():
            return None
        if any(row.format > FORMAT for row in rows):
            message = "A newer release wrote to this incident. Upgrade the gateway to open it."
            raise Refusal("store_unavailable", message)
        return Incident(incident_id, [from_json(row.event) for row in rows])

    def open(self, incident_id: str, opening: Event) -> None:
        """Does nothing if there is such an incident already."""
        with self._using_store() as store:
            store.purge(int(time.time()))
            store.append(incident_id, 0, Row(FORMAT, json.dumps(opening), opening["expires"]))

    def append(self, incident_id: str, decide: Callable[[Incident], Event | None]) -> Incident:
        """Load, decide, and append only if nobody else has meanwhile. `decide` gives None for nothing to add."""
        event: Event | None = None
        for attempt in range(_ATTEMPTS):
            incident = self.load(incident_id)
            if incident is None:
                raise unknown_incident()
            # A driver's own retry can report our successful write as a conflict.
            if event in incident.events:
                return incident
            event = decide(incident)
            if event is None:
                return incident
            if self._try_to_append(incident, event):
                return Incident(incident_id, [*incident.events, event])
            time.sleep(random.uniform(0, _BACK_OFF_SECONDS * attempt))
        raise Refusal("store_unavailable", "Too many writes reached this incident at once. Try again.")

    def _try_to_append(self, incident: Incident, event: Event) -> bool:
        incident.require_allowed(event["type"])
        position = len(incident.events)
        if position >= MAX_EVENTS and event["type"] != "incident_resolved":
            raise Refusal("invalid_transition", f"An incident holds at most {MAX_EVENTS} events. Resolve it.")
        with self._using_store() as store:
            return store.append(incident.id, position, Row(FORMAT, json.dumps(event), incident.opening["expires"]))
