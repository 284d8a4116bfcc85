"""The rules of the incident record, written once for every store."""

import json
import logging
import random
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, cast

from pydantic_core import from_json

from runbook_gateway.dates import Period
from runbook_gateway.documents.masking import masked
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId
from runbook_gateway.incidents import tools
from runbook_gateway.incidents.lifecycle import Event, EventType, Incident
from runbook_gateway.incidents.stores import Store
from runbook_gateway.incidents.stores.base import FORMAT, Row
from runbook_gateway.tools.access import Caller
from runbook_gateway.tools.table import run_tool
from runbook_gateway.tools.view import CallerView

logger = logging.getLogger(__name__)
MAX_EVENTS = 10_000
_ATTEMPTS = 50
_ID = re.compile(r"[0-9a-f]{32}")


class IncidentRecorder:
    def __init__(self, store: Store, retention: Period | None) -> None:
        self._store, self._retention = store, retention

    @contextmanager
    def _using_store(self) -> Iterator[Store]:
        try:
            yield self._store
        except self._store.errors as error:
            # A driver's message can hold addresses and IDs, so callers get none of it.
            logger.warning("The incident store failed: %s", _ID.sub("…", str(error)))
            message = "The incident store could not be reached. Runbooks can still be read. Try again shortly."
            raise Refusal("store_unavailable", message) from None

    def is_reachable(self) -> bool:
        try:
            with self._using_store() as store:
                store.read("0" * 32)
        except Refusal:
            return False
        return True

    def load(self, view: CallerView, incident_id: str) -> Incident:
        """A missing, an expired and a hidden incident all get the same refusal."""
        with self._using_store() as store:
            rows = store.read(incident_id) if _ID.fullmatch(incident_id) else []
        unknown = Refusal("unknown_incident", "There is no such incident. Check the ID that create_incident gave.")
        # Stores delete expired rows late, and one by one.
        if not rows or (rows[0].expires is not None and rows[0].expires <= time.time()):
            raise unknown
        if any(row.format > FORMAT for row in rows):
            raise Refusal(
                "store_unavailable", "A newer release wrote to this incident. Upgrade the gateway to open it."
            )
        events = [from_json(row.event) for row in rows]
        if not view.sees_all:
            cited = {Citation.parse(event["citation"]).id.service for event in events if "citation" in event}
            if not all(map(view.catalog.can_see, cited | {events[0]["service"]})):
                raise unknown
        return Incident(incident_id, events)

    def all(self, view: CallerView) -> Iterator[Incident]:
        with self._using_store() as store:
            ids = store.ids()
        for incident_id in ids:
            try:
                yield self.load(view, incident_id)
            except Refusal as refusal:
                if refusal.code != "unknown_incident":
                    raise

    def create_incident(self, view: CallerView, caller: Caller, arguments: tools.CreateArguments) -> tools.Standing:
        renamed = view.catalog.named(RunbookId(arguments.service))
        service = renamed.id.service if renamed else arguments.service
        view.require_service(service)
        _require_authority(caller, service)
        now, expires = datetime.now(UTC), None
        if self._retention:
            expires = int(datetime.combine(self._retention.after(now.date()), now.timetz()).timestamp())
        alert = arguments.alert and masked(arguments.alert)
        event = _event(
            "incident_created", caller, service=service, title=masked(arguments.title), alert=alert, expires=expires
        )
        incident_id = secrets.token_hex(16)
        with self._using_store() as store:
            store.purge(int(now.timestamp()))
            store.append(incident_id, 0, Row(FORMAT, json.dumps(event), expires))
        return {"incident_id": incident_id, "status": "OPEN"}

    def get_incident(
        self, view: CallerView, caller: Caller, arguments: tools.IncidentArguments
    ) -> tools.IncidentResult:
        incident = self.load(view, arguments.incident_id)
        shown = tools.TimelineEvent.__annotations__
        timeline = [{key: event[key] for key in shown if key in event} for event in incident.events]
        return {
            "incident_id": incident.id,
            "status": incident.status,
            "service": incident.opening["service"],
            "title": incident.opening["title"],
            "alert": incident.opening["alert"],
            "timeline": cast(list[tools.TimelineEvent], timeline),
        }

    def propose_remediation(
        self, view: CallerView, caller: Caller, arguments: tools.ProposeArguments
    ) -> tools.Remediation:
        def propose(incident: Incident) -> dict[str, Any]:
            checked = run_tool(view, "verify_citation", citation=arguments.citation, quote=arguments.step)
            if checked["status"] == "withdrawn":
                raise Refusal("runbook_retired", checked["message"])
            if not checked["quote_found"]:
                message = "That step is not in the cited text. Read the runbook, and quote the step exactly."
                raise Refusal("step_not_in_runbook", message)
            citation = Citation.parse(checked["citation"])
            if not view.catalog.can_see(citation.id.service):
                # An alias from a hidden service would hide the incident from its own author.
                citation = citation._replace(id=Citation.parse(checked["current_citation"]).id)
            found = {"citation": str(citation), "step": arguments.step, "citation_status": checked["status"]}
            return {"remediation_id": remediation_id, **found}

        remediation_id = secrets.token_hex(8)
        incident = self._append(view, caller, arguments.incident_id, "remediation_proposed", propose)
        return _remediation(incident, remediation_id, "Recorded as proposed. It has not been carried out.")

    def awaiting(
        self, view: CallerView, caller: Caller, arguments: tools.ConfirmArguments
    ) -> tuple[Event, tools.Remediation]:
        """The proposal to ask about, and the result to give if nothing more is recorded."""
        incident = self.load(view, arguments.incident_id)
        _require_authority(caller, incident.opening["service"])
        proposal = _proposal(incident, arguments.remediation_id)
        incident.require_allowed("remediation_confirmed")
        return proposal, _remediation(incident, arguments.remediation_id, "Not confirmed, so nothing was recorded.")

    def confirm_remediation(
        self, view: CallerView, caller: Caller, arguments: tools.ConfirmArguments
    ) -> tools.Remediation:
        """Only to be called once a person has said yes."""

        def confirm(incident: Incident) -> dict[str, Any] | None:
            proposal = _proposal(incident, arguments.remediation_id)
            if incident.remediation("remediation_confirmed", arguments.remediation_id):
                return None
            return {key: proposal[key] for key in ("remediation_id", "citation", "step")}

        incident = self._append(view, caller, arguments.incident_id, "remediation_confirmed", confirm)
        return _remediation(incident, arguments.remediation_id, "")

    def resolve_incident(self, view: CallerView, caller: Caller, arguments: tools.ResolveArguments) -> tools.Standing:
        summary = {"summary": masked(arguments.summary)}
        incident = self._append(view, caller, arguments.incident_id, "incident_resolved", lambda _: summary)
        return {"incident_id": incident.id, "status": incident.status}

    def _append(
        self,
        view: CallerView,
        caller: Caller,
        incident_id: str,
        event_type: EventType,
        decide: Callable[[Incident], dict[str, Any] | None],
    ) -> Incident:
        """Read, decide, and append only if nobody else has meanwhile. `decide` gives None for nothing to add."""
        event: Event | None = None
        for attempt in range(_ATTEMPTS):
            incident = self.load(view, incident_id)
            _require_authority(caller, incident.opening["service"])
            # A driver's own retry can report our successful write as a conflict.
            if event and event in incident.events:
                return incident
            fields = decide(incident)
            incident.require_allowed(event_type)
            if fields is None:
                return incident
            if len(incident.events) >= MAX_EVENTS and event_type != "incident_resolved":
                raise Refusal("invalid_transition", f"An incident holds at most {MAX_EVENTS} events. Resolve it.")
            event = _event(event_type, caller, **fields)
            with self._using_store() as store:
                if store.append(
                    incident_id, len(incident.events), Row(FORMAT, json.dumps(event), incident.opening["expires"])
                ):
                    return Incident(incident_id, [*incident.events, event])
            time.sleep(random.uniform(0, 0.005 * attempt))
        raise Refusal("store_unavailable", "Too many writes reached this incident at once. Try again.")


def _event(event_type: EventType, caller: Caller, **fields: Any) -> Event:
    at = datetime.now(UTC).isoformat(timespec="milliseconds")
    return {
        "id": secrets.token_hex(8),
        "type": event_type,
        "at": at,
        "actor": caller.name,
        "actor_id": caller.id,
        **fields,
    }


def _require_authority(caller: Caller, service: str) -> None:
    if not caller.may_record(service):
        message = "You may not record incidents for this service. That takes an access rule with record_incidents."
        raise Refusal("forbidden", message)


def _proposal(incident: Incident, remediation_id: str) -> Event:
    if proposal := incident.remediation("remediation_proposed", remediation_id):
        return proposal
    raise Refusal("unknown_remediation", "This incident has no such proposal. get_incident lists those that it has.")


def _remediation(incident: Incident, remediation_id: str, if_unconfirmed: str) -> tools.Remediation:
    proposal = _proposal(incident, remediation_id)
    confirmation = incident.remediation("remediation_confirmed", remediation_id)
    message = f"Confirmed by {confirmation['actor']}." if confirmation else if_unconfirmed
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
