"""`find_runbook_for_alert`: from an alert, or the notification that it came in, to its runbook."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from runbook_gateway.documents.alerts.alert import MAX_BYTES
from runbook_gateway.tools.alert_results import AlertResult
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.reading_rules import READING_RULES
from runbook_gateway.tools.tool import Cost, Tool, always, costing
from runbook_gateway.tools.view import CallerView

_Label = Annotated[str, Field(max_length=4000)]


def _label_object(value: Any) -> Any:
    # Some bridges send an object as a string of JSON.
    if isinstance(value, str) and len(value) < MAX_BYTES:
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError("must be an object of label names and values") from None
    if not isinstance(value, dict):
        return value
    return {name: json.dumps(item) if isinstance(item, int | float) else item for name, item in value.items()}


def _as_text(value: Any) -> Any:
    # Other bridges do the opposite, and send a string of JSON as the object that it spells.
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return value


class AlertArguments(Arguments):
    alert: Annotated[
        str,
        Field(description="The alert's name, or the whole notification as it arrived: text or JSON, up to 64 KiB."),
        BeforeValidator(_as_text),
    ]
    runbook_url: Annotated[str | None, text_field("The alert's runbook_url annotation, if any.", 4000)] = None
    labels: Annotated[
        dict[str, _Label], Field(max_length=200, description="The alert's labels."), BeforeValidator(_label_object)
    ] = Field(default_factory=dict)


def find_runbook_for_alert(view: CallerView, arguments: AlertArguments) -> AlertResult:
    from runbook_gateway.tools.alert_answers import answer_alert  # kept off the path to a first read

    return answer_alert(view, arguments.alert, arguments.runbook_url, arguments.labels)


TOOL = Tool(
    name="find_runbook_for_alert",
    title="Find an alert's runbook",
    description=(
        "Look up the runbook for an alert. Pass the notification whole, as it arrived: text or JSON, from any sender, "
        "in any wording. Or pass the alert's name, with its runbook_url and labels. With one match, its text comes in "
        "`reading`. If a match is not `certain`, check that the runbook is for this alert. A miss has `candidates` to "
        "read; say that there is no runbook only if its message does, or if nothing fits. " + READING_RULES
    ),
    arguments=AlertArguments,
    result=AlertResult,
    run=find_runbook_for_alert,
    cost=costing(Cost.WORKER),
    is_cacheable=always,
    citation=lambda result: result["reading"] and result["reading"]["citation"],
)
