"""The incident tools' arguments and results. Each is answered by the `IncidentRecorder` method of its name."""

from dataclasses import dataclass
from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from runbook_gateway.incidents.lifecycle import EventType, IncidentStatus
from runbook_gateway.tools.arguments import Arguments, CitationText, Service, text_field
from runbook_gateway.tools.tool import Cost, ToolDescription


class CreateArguments(Arguments):
    service: Service
    title: Annotated[str, text_field("What is wrong, in a line.", 500)]
    alert: Annotated[str | None, text_field("The alert that fired.")] = None


class IncidentArguments(Arguments):
    incident_id: Annotated[str, text_field("As returned by create_incident.", 100)]


class ProposeArguments(IncidentArguments):
    citation: CitationText
    step: Annotated[
        str, text_field("An exact quote from the cited text, or one of its commands as it will be run.", 8000)
    ]


class ConfirmArguments(IncidentArguments):
    remediation_id: Annotated[str, text_field("As returned by propose_remediation.", 100)]


class ResolveArguments(IncidentArguments):
    summary: Annotated[str, text_field("What happened and what fixed it.", 20_000)]


class IncidentState(TypedDict):
    incident_id: str
    status: IncidentStatus


class Remediation(IncidentState):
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
    differences: NotRequired[list[dict[str, str]]]
    summary: NotRequired[str]


class IncidentResult(IncidentState):
    service: str
    title: str
    alert: str | None
    timeline: list[TimelineEvent]


@dataclass(frozen=True, kw_only=True)
class IncidentTool(ToolDescription):
    writes: bool = True
    cost: Cost = Cost.WORKER


_IN_ORDER = (
    IncidentTool(
        name="create_incident",
        title="Open an incident",
        description="Start the record of an incident. Keep the incident_id.",
        arguments=CreateArguments,
        result=IncidentState,
    ),
    IncidentTool(
        name="get_incident",
        title="Read an incident",
        description="Get an incident's status and timeline.",
        arguments=IncidentArguments,
        result=IncidentResult,
        writes=False,
    ),
    IncidentTool(
        name="propose_remediation",
        title="Propose a step",
        description=(
            "Record a runbook step as proposed. It must be an exact quote from the cited text, or one of its commands "
            "with only values filled in. Values in place of its examples are recorded as differences. "
            "Nothing is executed."
        ),
        arguments=ProposeArguments,
        result=Remediation,
        # The citation may name an earlier revision.
        cost=Cost.GIT,
    ),
    IncidentTool(
        name="confirm_remediation",
        title="Confirm a step",
        description=(
            "Ask the operator whether they carried out a proposed step, and record it if they say yes. You cannot "
            "answer for them, and nothing is executed."
        ),
        arguments=ConfirmArguments,
        result=Remediation,
    ),
    IncidentTool(
        name="resolve_incident",
        title="Resolve an incident",
        description="Close an incident for good. It takes no more writes.",
        arguments=ResolveArguments,
        result=IncidentState,
    ),
)
TOOLS = {tool.name: tool for tool in _IN_ORDER}
