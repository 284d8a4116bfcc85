"""`find_runbook_for_alert`: from an alert to its runbook."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from runbook_gateway.catalog.alerts import Match, MatchedBy
from runbook_gateway.documents.alert_rules import AlertRule
from runbook_gateway.documents.masking import MASK
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import fold
from runbook_gateway.text import counted, shorten
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.reading import Reading, reading_of
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.tool import Cost, Tool, always, costing
from runbook_gateway.tools.view import CallerView, point_at

_MATCHES_LISTED = 25
_Label = Annotated[str, Field(max_length=4000)]


def _label_object(value: Any) -> Any:
    # Some bridges send an object as a string of JSON.
    try:
        value = json.loads(value) if isinstance(value, str) and len(value) < 65_536 else value
    except (ValueError, RecursionError):
        raise ValueError("must be an object of label names and values") from None
    if isinstance(value, dict):
        return {name: json.dumps(item) if isinstance(item, int | float) else item for name, item in value.items()}
    return value


class AlertArguments(Arguments):
    alert: Annotated[str, text_field("The alert's name (labels.alertname).")]
    runbook_url: Annotated[str | None, text_field("The alert's runbook_url annotation, if any.", 4000)] = None
    labels: Annotated[
        dict[str, _Label], Field(max_length=200, description="The alert's labels."), BeforeValidator(_label_object)
    ] = Field(default_factory=dict)


class AlertMatch(Pointer):
    matched_by: MatchedBy


class ShownAlertRule(TypedDict):
    alert: str
    expression: str
    pending_for: str | None
    labels: dict[str, str]
    annotations: dict[str, str]


class AlertResult(TypedDict):
    matches: list[AlertMatch]
    warnings: list[str]
    rule: ShownAlertRule | None
    reading: Reading | None


def find_runbook_for_alert(view: CallerView, arguments: AlertArguments) -> AlertResult:
    alert, labels = arguments.alert.strip(), arguments.labels
    rules = view.alerts.rules(alert, labels)
    if not view.sees_all:
        # A rule's link and description can give away the service that it belongs to.
        targets = ((rule, view.alerts.target(rule, labels)) for rule in rules)
        rules = [rule for rule, target in targets if not rule.link or (target and target.entry)]
    matches = view.alerts.route(alert, rules, labels, arguments.runbook_url)
    if not matches:
        raise _no_match(view, alert, rules)
    served = [match for match in matches if match.entry.is_served]
    if not served:
        view.catalog.require_served(matches[0].entry)

    warnings = view.partial_warnings()
    if arguments.runbook_url and matches[0].matched_by != "runbook_url":
        warnings.append("The runbook_url leads to no runbook here, so this was matched by the alert's name.")
    warnings += [f"{m.entry.id} also matches, but is retired or invalid." for m in matches if m not in served][:5]
    if len(rules) > 1:
        warnings.append(f"{len(rules)} rules have this name and `rule` is the first. Pass `labels` to choose.")
    if len(served) > 1:
        warnings.append(f"{counted(len(served), 'runbook')} match. Read the one that fits, or ask the operator.")

    found = [_described(match, warnings) for match in served[:_MATCHES_LISTED]]
    reading = None
    if len(served) == 1:
        (only,) = served
        reading = reading_of(view, only.entry, None, only.section)
        reading["warnings"] += _missing_section(only)
    rule = _rule(rules[0]) if rules else None
    if MASK in str(rule):
        warnings.append("A credential in the alert rule is masked.")
    return {"matches": found, "warnings": warnings, "rule": rule, "reading": reading}


def _missing_section(match: Match) -> list[str]:
    if match.anchor is None or match.entry.document.outline.has_anchor(match.anchor):
        return []
    anchor = shorten(match.anchor, 80)
    return [f"The alert links to the section {anchor!r}, which {match.entry.id} no longer has. This is all of it."]


def _described(match: Match, warnings: list[str]) -> AlertMatch:
    warnings += _missing_section(match)
    return {**point_at(match.entry, match.section), "matched_by": match.matched_by}


def _rule(rule: AlertRule) -> ShownAlertRule:
    return {
        "alert": rule.name,
        "expression": shorten(rule.expression, 4000),
        "pending_for": rule.pending_for,
        "labels": rule.labels,
        "annotations": {name: shorten(text, 2000) for name, text in rule.annotations.items()},
    }


def _no_match(view: CallerView, alert: str, rules: list[AlertRule]) -> Refusal:
    view.catalog.refuse_if_unreachable(view.catalog.outages)
    message = (
        "There is no runbook for this alert. Try search_runbooks with its description; "
        "if nothing fits, say so, and do not fill in from memory."
    )
    if not view.sees_all:
        return Refusal("no_runbook_for_alert", message)
    if fold(alert) not in view.catalog.alert_rules and any(file.problem for file in view.catalog.alert_rule_files):
        message += " Some alert rule files could not be read, so its rule may be among them."
    return Refusal("no_runbook_for_alert", message, rule=_rule(rules[0]) if rules else None)


TOOL = Tool(
    name="find_runbook_for_alert",
    title="Find an alert's runbook",
    description=(
        "Look up the runbook for a firing alert, exactly and never by guesswork. With one match, its text comes "
        "in `reading`. Pass the alert's runbook_url and labels when you have them."
    ),
    arguments=AlertArguments,
    result=AlertResult,
    run=find_runbook_for_alert,
    cost=costing(Cost.WORKER),
    is_cacheable=always,
    citation=lambda result: result["reading"] and result["reading"]["citation"],
)
