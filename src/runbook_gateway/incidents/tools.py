"""The incident tools' arguments and results. Each is answered by the `Record` method of its name."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from runbook_gateway.gateway.arguments import Arguments, CitationText, Service, text_field
from runbook_gateway.gateway.tools import ToolDescription
from runbook_gateway.incidents.lifecycle import EventType, IncidentStatus


class CreateArguments(Arguments):
    service: Service
    title: Annotated[str, text_field("What is wrong, in a line.", 500)]
    alert: Annotated[str | None, text_field("The alert that fired.")] = None


class IncidentArguments(Arguments):
    incident_id: Annotated[str, text_field("As returned by create_incident.", 100)]


class ProposeArguments(IncidentArguments):
    citation: CitationText
    step: Annotated[str, text_field("The step, quoted exactly from the cited text.", 8000)]


class ConfirmArguments(IncidentArguments):
    remediation_id: Annotated[str, text_field("As returned by propose_remediation.", 100)]


class ResolveArguments(IncidentArguments):
    summary: Annotated[str, text_field("What happened and what fixed it.", 20_000)]


class Standing(TypedDict):
    incident_id: str
    status: IncidentStatus


class Remediation(Standing):
    remediation_id: str
    citation: str
    confirmed: bool
    message: str


class TimelineEvent(TypedDict):
    type: EventType
    at: str
    actor: str
    remediation_id: NotRequired[str]
    citation: NotRequired[str]
    step: NotRequired[str]
    summary: NotRequired[str]


class IncidentResult(Standing):
    service: str
    title: str
    alert: str | None
    timeline: list[TimelineEvent]


TOOLS = {
    "create_incident": ToolDescription(
        "Open an incident", "Start the record of an incident. Keep the incident_id.", CreateArguments, Standing
    ),
    "get_incident": ToolDescription(
        "Read an incident", "Get an incident's status and timeline.", IncidentArguments, IncidentResult
    ),
    "propose_remediation": ToolDescription(
        "Propose a step",
        "Record a runbook step as proposed. It must be an exact quote from the cited text. Nothing is executed.",
        ProposeArguments,
        Remediation,
    ),
    "confirm_remediation": ToolDescription(
        "Confirm a step",
        "Ask the operator whether they carried out a proposed step, and record it if they say yes. You cannot "
        "answer for them, and nothing is executed.",
        ConfirmArguments,
        Remediation,
    ),
    "resolve_incident": ToolDescription(
        "Resolve an incident", "Close an incident for good. It takes no more writes.", ResolveArguments, Standing
    ),
}
