"""An incident as its events, and which event may follow which."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation

IncidentStatus = Literal["OPEN", "INVESTIGATING", "MITIGATED", "RESOLVED"]
EventType = Literal["incident_created", "remediation_proposed", "remediation_confirmed", "incident_resolved"]
# Stored as JSON; docs/incidents.md gives the fields.
Event = dict[str, Any]
_FREE_TEXT = ("actor", "title", "alert", "step", "summary")

TRANSITIONS: dict[tuple[IncidentStatus, EventType], IncidentStatus] = {
    ("OPEN", "remediation_proposed"): "INVESTIGATING",
    ("OPEN", "incident_resolved"): "RESOLVED",
    ("INVESTIGATING", "remediation_proposed"): "INVESTIGATING",
    ("INVESTIGATING", "remediation_confirmed"): "MITIGATED",
    ("INVESTIGATING", "incident_resolved"): "RESOLVED",
    ("MITIGATED", "remediation_proposed"): "INVESTIGATING",
    ("MITIGATED", "remediation_confirmed"): "MITIGATED",
    ("MITIGATED", "incident_resolved"): "RESOLVED",
}


def _safe_differences(event: Event) -> Event:
    differences = [{side: safe_text(word) for side, word in each.items()} for each in event.get("differences", [])]
    return {"differences": differences} if differences else {}


@dataclass(frozen=True)
class Incident:
    id: str
    events: list[Event]

    @property
    def opening(self) -> Event:
        return self.events[0]

    @cached_property
    def status(self) -> IncidentStatus:
        status: IncidentStatus = "OPEN"
        for event in self.events[1:]:
            status = TRANSITIONS[status, event["type"]]
        return status

    def require_allowed(self, event_type: EventType) -> None:
        """Raises Refusal."""
        if (self.status, event_type) not in TRANSITIONS:
            message = f"This incident is {self.status}, and takes no such write. Open a new one if there is more."
            raise Refusal("invalid_transition", message)

    @cached_property
    def proposals(self) -> dict[str, Event]:
        return self._by_remediation_id("remediation_proposed")

    @cached_property
    def confirmations(self) -> dict[str, Event]:
        return self._by_remediation_id("remediation_confirmed")

    def _by_remediation_id(self, event_type: EventType) -> dict[str, Event]:
        return {event["remediation_id"]: event for event in self.events if event["type"] == event_type}

    def require_proposal(self, remediation_id: str) -> Event:
        """Raises Refusal."""
        if remediation_id not in self.proposals:
            message = "This incident has no such proposal. get_incident lists those that it has."
            raise Refusal("unknown_remediation", message)
        return self.proposals[remediation_id]

    def last_made_by(self, fingerprint: str | None) -> Event | None:
        """The latest event that a request with this fingerprint recorded."""
        if fingerprint:
            for event in reversed(self.events):
                if event.get("request") == fingerprint:
                    return event
        return None

    def for_showing(self) -> "Incident":
        """Without credentials or hidden text. An earlier release may have stored some that it did not know."""
        # Names and steps recur.
        made_safe = cache(safe_text)
        events = []
        for event in self.events:
            safe_fields = {field: made_safe(event[field]) for field in _FREE_TEXT if event.get(field)}
            events.append(event | safe_fields | _safe_differences(event))
        return Incident(self.id, events)

    def services(self) -> set[str]:
        """Its own, and every one that it cites."""
        cited = {Citation.parse(proposal["citation"]).id.service for proposal in self.proposals.values()}
        return cited | {self.opening["service"]}

    def file_services(self) -> list[frozenset[str]]:
        """Those of the included and linked files that its steps come from. See `VerifiedStep`."""
        found = []
        for proposal in self.proposals.values():
            found += [frozenset(services) for services in proposal.get("file_services", [])]
        return found
