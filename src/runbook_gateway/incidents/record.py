"""The incident tools: who may record what, and what they are told."""

import secrets
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple, cast

from runbook_gateway.dates import Period
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import RunbookId
from runbook_gateway.incidents import tools
from runbook_gateway.incidents.export import adaptation
from runbook_gateway.incidents.journal import Journal, unknown_incident
from runbook_gateway.incidents.lifecycle import Event, EventType, Incident
from runbook_gateway.incidents.retries import candidate_ids
from runbook_gateway.incidents.steps import VerifiedStep, verify_step
from runbook_gateway.incidents.stores import Store
from runbook_gateway.tools.access import Caller
from runbook_gateway.tools.view import CallerView


class Awaiting(NamedTuple):
    # The step to ask the operator about.
    proposal: Event
    # What to answer if nothing more is recorded.
    result: tools.Remediation


class IncidentRecorder:
    """A tool's `fingerprint` is that of its request, where a proxy could repeat it. See retries.py."""

    def __init__(self, store: Store, retention: Period | None, key: bytes | None = None) -> None:
        self._key = key or secrets.token_bytes(32)
        self._journal = Journal(store)
        self._retention = retention

    def is_reachable(self) -> bool:
        try:
            self._journal.probe()
        except Refusal:
            return False
        return True

    def load(self, view: CallerView, incident_id: str) -> Incident:
        incident = self._journal.load(incident_id)
        if incident is None or not _is_visible(view, incident):
            raise unknown_incident()
        return incident

    def all(self) -> Iterator[Incident]:
        """For the command line, which reads everything."""
        for incident_id in self._journal.ids():
            incident = self._journal.load(incident_id)
            if incident:
                yield incident

    def create_incident(
        self, view: CallerView, caller: Caller, arguments: tools.CreateArguments, fingerprint: str | None = None
    ) -> tools.IncidentState:
        # An alias leads to the service's current name.
        entry = view.catalog.named(RunbookId(arguments.service))
        service = entry.id.service if entry else arguments.service
        view.require_service(service)
        _require_authority(caller, service)
        opening = _event(
            "incident_created",
            caller,
            service=service,
            title=safe_text(arguments.title),
            alert=safe_text(arguments.alert) if arguments.alert else None,
            expires=self._expiry(),
        )
        incident = self._open_once(opening, fingerprint) if fingerprint else self._open(secrets.token_hex(16), opening)
        return {"incident_id": incident.id, "status": incident.status}

    def _open(self, incident_id: str, opening: Event) -> Incident:
        self._journal.open(incident_id, opening)
        return Incident(incident_id, [opening])

    def _open_once(self, opening: Event, fingerprint: str) -> Incident:
        repeat = 0
        while True:
            ids = candidate_ids(self._key, fingerprint, repeat)
            earlier = self._first_existing([ids.now, *ids.nearby])
            if earlier is None:
                return self._open(ids.now, opening)
            if earlier.status != "RESOLVED":
                return earlier
            # Somebody has worked with that one, so this is no retry but the same trouble again.
            repeat += 1

    def _first_existing(self, incident_ids: list[str]) -> Incident | None:
        for incident_id in incident_ids:
            incident = self._journal.load(incident_id)
            if incident:
                return incident
        return None

    def _expiry(self) -> int | None:
        if self._retention is None:
            return None
        now = datetime.now(UTC)
        last_day = self._retention.after(now.date())
        return int(datetime.combine(last_day, now.timetz()).timestamp())

    def get_incident(
        self, view: CallerView, caller: Caller, arguments: tools.IncidentArguments, fingerprint: str | None = None
    ) -> tools.IncidentResult:
        incident = self.load(view, arguments.incident_id).for_showing()
        return {
            "incident_id": incident.id,
            "status": incident.status,
            "service": incident.opening["service"],
            "title": incident.opening["title"],
            "alert": incident.opening["alert"],
            "timeline": [_as_shown(event) for event in incident.events],
        }

    def propose_remediation(
        self, view: CallerView, caller: Caller, arguments: tools.ProposeArguments, fingerprint: str | None = None
    ) -> tools.Remediation:
        remediation_id = secrets.token_hex(8)

        # Once, however often another writer gets in first.
        @cache
        def verified() -> VerifiedStep:
            return verify_step(view, arguments.citation, arguments.step)

        def propose(incident: Incident) -> Event | None:
            nonlocal remediation_id
            _require_writable(view, caller, incident)
            earlier = incident.last_made_by(fingerprint)
            # Once a step has been carried out, the same request can only mean doing it again.
            if earlier and earlier["remediation_id"] not in incident.confirmations:
                remediation_id = earlier["remediation_id"]
                return None
            step = verified()._asdict()
            if not step["differences"]:
                del step["differences"]
            return _event("remediation_proposed", caller, fingerprint, remediation_id=remediation_id, **step)

        incident = self._journal.append(arguments.incident_id, propose)
        return _remediation(incident, remediation_id, "Recorded as proposed. It has not been carried out.")

    def awaiting(self, view: CallerView, caller: Caller, arguments: tools.ConfirmArguments) -> Awaiting:
        """Refuses what `confirm_remediation` would, so that nobody is asked in vain."""
        incident = self.load(view, arguments.incident_id)
        _require_authority(caller, incident.opening["service"])
        proposal = incident.require_proposal(arguments.remediation_id)
        incident.require_allowed("remediation_confirmed")
        result = _remediation(incident, arguments.remediation_id, "Not confirmed, so nothing was recorded.")
        return Awaiting(proposal, result)

    def confirm_remediation(
        self, view: CallerView, caller: Caller, arguments: tools.ConfirmArguments, fingerprint: str | None = None
    ) -> tools.Remediation:
        """Only to be called once a person has said yes."""
        remediation_id = arguments.remediation_id

        def confirm(incident: Incident) -> Event | None:
            _require_writable(view, caller, incident)
            proposal = incident.require_proposal(remediation_id)
            if remediation_id in incident.confirmations:
                return None
            return _event(
                "remediation_confirmed",
                caller,
                remediation_id=remediation_id,
                citation=proposal["citation"],
                step=proposal["step"],
            )

        incident = self._journal.append(arguments.incident_id, confirm)
        return _remediation(incident, remediation_id)

    def resolve_incident(
        self, view: CallerView, caller: Caller, arguments: tools.ResolveArguments, fingerprint: str | None = None
    ) -> tools.IncidentState:
        def resolve(incident: Incident) -> Event | None:
            _require_writable(view, caller, incident)
            if incident.last_made_by(fingerprint):
                return None
            return _event("incident_resolved", caller, fingerprint, summary=safe_text(arguments.summary))

        incident = self._journal.append(arguments.incident_id, resolve)
        return {"incident_id": incident.id, "status": incident.status}


def _event(event_type: EventType, caller: Caller, fingerprint: str | None = None, **fields: Any) -> Event:
    event = {
        "id": secrets.token_hex(8),
        "type": event_type,
        "at": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "actor": caller.name,
        "actor_id": caller.id,
        **fields,
    }
    if fingerprint:
        event["request"] = fingerprint
    return event


def _as_shown(event: Event) -> tools.TimelineEvent:
    shown = {field: event[field] for field in tools.TimelineEvent.__annotations__ if field in event}
    return cast(tools.TimelineEvent, shown)


def _is_visible(view: CallerView, incident: Incident) -> bool:
    if view.sees_all:
        return True
    sees_services = all(view.catalog.can_see(service) for service in incident.services())
    return sees_services and view.catalog.can_see_file(incident.file_services())


def _require_writable(view: CallerView, caller: Caller, incident: Incident) -> None:
    if not _is_visible(view, incident):
        raise unknown_incident()
    _require_authority(caller, incident.opening["service"])


def _require_authority(caller: Caller, service: str) -> None:
    if not caller.may_record(service):
        message = "You may not record incidents for this service. That takes an access rule with record_incidents."
        raise Refusal("forbidden", message)


def _remediation(incident: Incident, remediation_id: str, if_unconfirmed: str = "") -> tools.Remediation:
    proposal = incident.proposals[remediation_id]
    confirmation = incident.confirmations.get(remediation_id)
    message = f"Confirmed by {safe_text(confirmation['actor'])}." if confirmation else if_unconfirmed
    if proposal.get("differences") and not confirmation:
        message += f" Tell the operator: {adaptation(proposal)}"
    if proposal["citation_status"] == "superseded":
        message += " The cited text has been superseded; check the current runbook."
    return {
        "incident_id": incident.id,
        "status": incident.status,
        "remediation_id": remediation_id,
        "citation": proposal["citation"],
        "confirmed": confirmation is not None,
        "message": message,
    }
