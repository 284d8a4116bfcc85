"""The answer to an alert or a notification: its matches and their reading, or else a refusal."""

from runbook_gateway.catalog.alerts.lookups import Lookup, Lookups, look_up, only_match
from runbook_gateway.documents.alerts.alert import MAX_BYTES
from runbook_gateway.documents.masking import MASK
from runbook_gateway.errors import Refusal
from runbook_gateway.tools.alert_misses import miss
from runbook_gateway.tools.alert_results import AlertMatch, AlertResult, shown_name, shown_rule, unmatched_names
from runbook_gateway.tools.alert_warnings import lookup_warnings
from runbook_gateway.tools.revisions import lacking_here
from runbook_gateway.tools.unasked_readings import section_reading
from runbook_gateway.tools.view import CallerView, point_at

_MATCHES_LISTED = 25
_WHAT_TO_DO = "Pass the alert's name alone, or use search_runbooks with its symptoms."


def answer_alert(view: CallerView, text: str, runbook_url: str | None, labels: dict[str, str]) -> AlertResult:
    """Raises Refusal."""
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise Refusal("invalid_arguments", f"The notification is over 64 KiB, so it was not read. {_WHAT_TO_DO}")
    lookups = look_up(text, runbook_url, labels, view.alerts)
    if not lookups.done:
        raise Refusal("invalid_arguments", f"This holds no words that could name an alert. {_WHAT_TO_DO}")
    if any(lookup.served for lookup in lookups.done):
        return _answer_for(view, lookups)
    _refuse_if_not_served(view, lookups.done)
    refusal = miss(view, lookups)
    reviewed = view.reviewed if view.is_off_reviewed_branch else None
    if reviewed:
        on_branch = look_up(text, runbook_url, labels, reviewed.alerts)
        entries = [match.entry for lookup in on_branch.done for match in lookup.served]
        refusal.message = lacking_here(entries[0]) if entries else refusal.message
    raise refusal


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


def _answer_for(view: CallerView, lookups: Lookups) -> AlertResult:
    """One of the lookups must have a served runbook."""
    answered = [lookup for lookup in lookups.done if lookup.served]
    chosen = only_match(lookups.done)
    # The reading's match is listed first.
    answered.sort(key=lambda lookup: chosen not in lookup.served)
    rules = answered[0].rules
    rule = shown_rule(rules[0]) if rules else None
    reading = section_reading(view, chosen.entry, chosen.section) if chosen else None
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
