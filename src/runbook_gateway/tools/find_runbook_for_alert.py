"""`find_runbook_for_alert`: from an alert, or the notification that it came in, to its runbook."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from runbook_gateway.catalog.alerts.lookups import Lookup, Lookups, look_up, only_match
from runbook_gateway.catalog.alerts.router import MatchedBy
from runbook_gateway.documents.alerts.notifications import MAX_BYTES
from runbook_gateway.documents.masking import MASK
from runbook_gateway.documents.paging import PAGE_CHARS
from runbook_gateway.errors import Refusal
from runbook_gateway.tools.alert_misses import miss
from runbook_gateway.tools.alert_results import ShownAlertRule, shown_name, shown_rule, unmatched_names
from runbook_gateway.tools.alert_warnings import lookup_warnings
from runbook_gateway.tools.arguments import Arguments, text_field
from runbook_gateway.tools.reading import Reading
from runbook_gateway.tools.reading_rules import READING_RULES
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.revisions import lacking_here
from runbook_gateway.tools.tool import Cost, Tool, always, costing
from runbook_gateway.tools.unasked_readings import section_reading
from runbook_gateway.tools.view import CallerView, point_at

_Label = Annotated[str, Field(max_length=4000)]
_MATCHES_LISTED = 25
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
    certain: bool


class AlertResult(TypedDict):
    matches: list[AlertMatch]
    unmatched: list[str]
    warnings: list[str]
    rule: ShownAlertRule | None
    reading: Reading | None


def find_runbook_for_alert(view: CallerView, arguments: AlertArguments) -> AlertResult:
    if len(arguments.alert.encode(errors="replace")) > MAX_BYTES:
        raise Refusal("invalid_arguments", f"The notification is over 64 KiB, so it was not read. {_WHAT_TO_DO}")
    lookups = _look_up(view, arguments)
    if not lookups.done:
        raise Refusal("invalid_arguments", f"This holds no words that could name an alert. {_WHAT_TO_DO}")
    if any(lookup.served for lookup in lookups.done):
        return answer_for(view, lookups)
    _refuse_if_not_served(view, lookups.done)
    refusal = miss(view, lookups)
    reviewed = view.reviewed if view.is_off_reviewed_branch else None
    if reviewed:
        entries = [match.entry for lookup in _look_up(reviewed, arguments).done for match in lookup.served]
        refusal.message = lacking_here(entries[0]) if entries else refusal.message
    raise refusal


def _look_up(view: CallerView, arguments: AlertArguments) -> Lookups:
    return look_up(arguments.alert, arguments.runbook_url, arguments.labels, view.alerts)


def _refuse_if_not_served(view: CallerView, lookups: list[Lookup]) -> None:
    """Raises the refusal of a runbook that exists but is not served, or of a source that is down."""
    try:
        for lookup in lookups:
            if lookup.matches:
                view.catalog.require_served(lookup.matches[0].entry)
        view.catalog.refuse_if_unreachable(view.catalog.outages)
    except Refusal as refusal:
        refusal.details["alerts"] = unmatched_names(lookups)
        raise


def answer_for(view: CallerView, lookups: Lookups, max_chars: int = PAGE_CHARS) -> AlertResult:
    """One of the lookups must have a served runbook. `max_chars` bounds the reading's text."""
    answered = [lookup for lookup in lookups.done if lookup.served]
    chosen = only_match(lookups.done)
    # The reading's match is listed first.
    answered.sort(key=lambda lookup: chosen not in lookup.served)
    rules = answered[0].rules
    rule = shown_rule(rules[0]) if rules else None
    reading = section_reading(view, chosen.entry, chosen.section, max_chars) if chosen else None
    matches = _described(answered)
    unmatched = unmatched_names(lookups.done)
    warnings = view.partial_warnings() + lookup_warnings(view, lookups.done, unmatched, lookups.left_out)
    if reading is None:
        warnings.append(_several(len(matches)))
    if len(rules) > 1:
        warnings.append(f"{len(rules)} rules have this name and `rule` is the first. Pass `labels` to choose.")
    if MASK in str(rule):
        warnings.append("A credential in the alert rule is masked.")
    return {
        "matches": matches[:_MATCHES_LISTED],
        "unmatched": unmatched,
        "warnings": warnings,
        "rule": rule,
        "reading": reading,
    }


def _several(count: int) -> str:
    if count > _MATCHES_LISTED:
        return f"More than {_MATCHES_LISTED} runbooks match, and only the first are listed. Ask the operator."
    if count == 1:
        return "The one match is not for the alert that fires, so it is not opened."
    return f"{count} runbooks match. Read the one that fits, or ask the operator."


def _described(lookups: list[Lookup]) -> list[AlertMatch]:
    """Stops at one match more than can be listed, which is enough to tell that some are left out."""
    described: dict[object, AlertMatch] = {}
    for lookup in lookups:
        name = shown_name(lookup.alert.name) if lookup.alert.name else None
        for match in lookup.served:
            if len(described) > _MATCHES_LISTED:
                break
            pointer = point_at(match.entry, match.section)
            row: AlertMatch = {"alert": name, **pointer, "matched_by": match.matched_by, "certain": lookup.is_certain}
            described.setdefault((name, pointer["citation"]), row)
    return list(described.values())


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
