"""`find_runbook_for_alert`: from an alert, or the notification that it came in, to its runbook."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from runbook_gateway.catalog.alerts.lookups import Lookup, look_up
from runbook_gateway.catalog.alerts.router import Match, MatchedBy
from runbook_gateway.documents.alerts.notifications import MAX_BYTES
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.documents.masking import MASK
from runbook_gateway.errors import Refusal
from runbook_gateway.text import shorten
from runbook_gateway.tools.alert_warnings import MATCHES_LISTED, lookup_warnings, shown_name, why_missed
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.reading import Reading, reading_of
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.revisions import lacking_here
from runbook_gateway.tools.tool import Cost, Tool, always, costing
from runbook_gateway.tools.view import CallerView, point_at

_Label = Annotated[str, Field(max_length=4000)]
_EXPRESSION_CHARS = 4000
_ANNOTATION_CHARS = 2000
_MISSES_WITH_SUGGESTIONS = 3
_WHAT_TO_DO = "Pass the alert's name alone, or use search_runbooks with its symptoms."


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


class AlertMatch(Pointer):
    # Null where only a link was given.
    alert: str | None
    matched_by: MatchedBy


class ShownAlertRule(TypedDict):
    alert: str
    expression: str
    pending_for: str | None
    labels: dict[str, str]
    annotations: dict[str, str]


class AlertResult(TypedDict):
    matches: list[AlertMatch]
    unmatched: list[str]
    warnings: list[str]
    rule: ShownAlertRule | None
    reading: Reading | None


def find_runbook_for_alert(view: CallerView, arguments: AlertArguments) -> AlertResult:
    if len(arguments.alert.encode(errors="replace")) > MAX_BYTES:
        raise Refusal("invalid_arguments", f"The notification is over 64 KiB, so it was not read. {_WHAT_TO_DO}")
    text = arguments.alert.strip().removeprefix("\ufeff")
    lookups, left_out = look_up(text, arguments.runbook_url, arguments.labels, view.alerts)
    if not lookups:
        raise Refusal("invalid_arguments", f"No alert's name could be found in this text. {_WHAT_TO_DO}")
    answered = [lookup for lookup in lookups if lookup.served]
    if not answered:
        refusal = _refusal(view, lookups, left_out)
        reviewed = view.reviewed if view.is_off_reviewed_branch else None
        if reviewed:
            there, _ = look_up(text, arguments.runbook_url, arguments.labels, reviewed.alerts)
            entries = [match.entry for lookup in there for match in lookup.served]
            refusal.message = lacking_here(entries[0]) if entries else refusal.message
        raise refusal

    chosen = _only_match(lookups)
    about = next(lookup for lookup in answered if chosen is None or chosen in lookup.served)
    rule = _shown_rule(about.rules[0]) if about.rules else None
    reading = reading_of(view, chosen.entry, None, chosen.section) if chosen else None
    matches = _described(answered)
    unmatched = _unmatched(lookups)
    warnings = view.partial_warnings() + lookup_warnings(view, lookups, unmatched, left_out)
    if reading is None:
        warnings.append(_several(len(matches)))
    if len(about.rules) > 1:
        warnings.append(f"{len(about.rules)} rules have this name and `rule` is the first. Pass `labels` to choose.")
    if MASK in str(rule):
        warnings.append("A credential in the alert rule is masked.")
    return {
        "matches": matches[:MATCHES_LISTED],
        "unmatched": unmatched,
        "warnings": warnings,
        "rule": rule,
        "reading": reading,
    }


def _only_match(lookups: list[Lookup]) -> Match | None:
    """The one place that the alerts lead to, if there is one. While any alert fires, a resolved one has no say."""
    firing = [lookup for lookup in lookups if not lookup.alert.is_resolved]
    places = {}
    for lookup in firing or lookups:
        for match in lookup.served:
            places[match.entry, match.section] = match
    return next(iter(places.values())) if len(places) == 1 else None


def _several(count: int) -> str:
    if count > MATCHES_LISTED:
        return f"More than {MATCHES_LISTED} runbooks match, and only the first are listed. Ask the operator."
    if count == 1:
        return "Only an alert that is already resolved has a runbook, so none is opened."
    return f"{count} runbooks match. Read the one that fits, or ask the operator."


def _described(lookups: list[Lookup]) -> list[AlertMatch]:
    """One more than can be listed, at most."""
    described: dict[object, AlertMatch] = {}
    for lookup in lookups:
        name = shown_name(lookup.alert.name) if lookup.alert.name else None
        for match in lookup.served:
            if len(described) > MATCHES_LISTED:
                break
            pointer = point_at(match.entry, match.section)
            key = (name, pointer["citation"])
            described.setdefault(key, {"alert": name, **pointer, "matched_by": match.matched_by})
    return list(described.values())


def _unmatched(lookups: list[Lookup]) -> list[str]:
    names = dict.fromkeys(lookup.alert.name for lookup in lookups if not lookup.served)
    return [shown_name(name) for name in names if name]


def _shown_rule(rule: AlertRule) -> ShownAlertRule:
    return {
        "alert": rule.name,
        "expression": shorten(rule.expression, _EXPRESSION_CHARS),
        "pending_for": rule.pending_for,
        "labels": rule.labels,
        "annotations": {name: shorten(text, _ANNOTATION_CHARS) for name, text in rule.annotations.items()},
    }


def _refusal(view: CallerView, lookups: list[Lookup], left_out: int) -> Refusal:
    """Raises the refusal of a runbook that exists but is not served, or of a source that is down."""
    for lookup in lookups:
        if lookup.matches:
            view.catalog.require_served(lookup.matches[0].entry)
    view.catalog.refuse_if_unreachable(view.catalog.outages)

    unmatched = _unmatched(lookups)
    suggestions = []
    for lookup in lookups[:_MISSES_WITH_SUGGESTIONS]:
        suggestions += view.alerts.suggestions(lookup.alert.name or "")
    subject = "this alert" if len(unmatched) == 1 else "these alerts"
    sentences = [
        f"There is no runbook for {subject}. Try search_runbooks with its description; "
        "if nothing fits, say so, and do not fill in from memory.",
        *why_missed(view, lookups[0], left_out),
    ]
    details: dict[str, Any] = {"unmatched": unmatched}
    if view.sees_all:
        rules = lookups[0].rules
        details["rule"] = _shown_rule(rules[0]) if rules else None
    return Refusal("no_runbook_for_alert", " ".join(sentences), dict.fromkeys(suggestions), **details)


TOOL = Tool(
    name="find_runbook_for_alert",
    title="Find an alert's runbook",
    description=(
        "Look up the runbook for an alert, exactly and never by guesswork. Pass the page as it arrived (a title, a "
        "chat message or a webhook's JSON, from Alertmanager, Grafana, PagerDuty, Opsgenie, CloudWatch or Datadog), "
        "or the alert's name with its runbook_url and labels. With one match, its text comes in `reading`."
    ),
    arguments=AlertArguments,
    result=AlertResult,
    run=find_runbook_for_alert,
    cost=costing(Cost.WORKER),
    is_cacheable=always,
    citation=lambda result: result["reading"] and result["reading"]["citation"],
)
