"""What an alert's answer and its miss both show of the alert."""

from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from runbook_gateway.documents.alerts.alert import MatchedBy
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.text import one_line, printable, shorten
from runbook_gateway.tools.reading import Reading
from runbook_gateway.tools.results import Pointer

if TYPE_CHECKING:
    from runbook_gateway.catalog.alerts.lookups import Lookup

_NAME_CHARS = 200
_EXPRESSION_CHARS = 4000
_ANNOTATION_CHARS = 2000


class ShownAlertRule(TypedDict):
    alert: str
    expression: str
    pending_for: str | None
    labels: dict[str, str]
    annotations: dict[str, str]


class AlertMatch(Pointer):
    # Null where only a link was given.
    alert: str | None
    matched_by: MatchedBy
    certain: bool


class AlertResult(TypedDict):
    matches: list[AlertMatch]
    unmatched: list[str]
    warnings: list[str]
    rule: ShownAlertRule | None
    reading: Reading | None


def shown_rule(rule: AlertRule) -> ShownAlertRule:
    return {
        "alert": rule.name,
        "expression": shorten(rule.expression, _EXPRESSION_CHARS),
        "pending_for": rule.pending_for,
        "labels": rule.labels,
        "annotations": {name: shorten(text, _ANNOTATION_CHARS) for name, text in rule.annotations.items()},
    }


def shown_name(name: str) -> str:
    """A name comes from the notification, which anyone who can fire an alert may have written."""
    return shorten(printable(one_line(safe_text(name))), _NAME_CHARS)


def unmatched_names(lookups: list["Lookup"]) -> list[str]:
    names = dict.fromkeys(lookup.alert.name for lookup in lookups if not lookup.served)
    return [shown_name(name) for name in names if name]
