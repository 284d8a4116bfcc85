"""An incident as its events, and which event may follow which."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from runbook_gateway.errors import Refusal

IncidentStatus = Literal["OPEN", "INVESTIGATING", "MITIGATED", "RESOLVED"]
EventType = Literal["incident_created", "remediation_proposed", "remediation_confirmed", "incident_resolved"]
# Stored as JSON; docs/incidents.md gives the fields.
Event = dict[str, Any]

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

    def remediation(self, event_type: EventType, remediation_id: str) -> Event | None:
        found = (e for e in self.events if e["type"] == event_type and e["remediation_id"] == remediation_id)
        return next(found, None)
