"""Getting to a runbook from an alert or a symptom."""

from runbook_gateway.catalog.alerts import Match
from runbook_gateway.documents.alert_rules import AlertRule
from runbook_gateway.documents.masking import MASK
from runbook_gateway.errors import Refusal
from runbook_gateway.gateway.arguments import AlertArguments, SearchArguments
from runbook_gateway.gateway.reading import reading_of
from runbook_gateway.gateway.results import AlertMatch, AlertResult, Rule, SearchHit, SearchResult
from runbook_gateway.gateway.view import MASKED, View, point_at
from runbook_gateway.ids import fold
from runbook_gateway.text import counted, shorten, some

_MATCHES_LISTED = 25


def search_runbooks(view: View, arguments: SearchArguments) -> SearchResult:
    if arguments.service:
        view.require_service(arguments.service)
    hits, is_hybrid = view.searcher.search(view.catalog, arguments.query, arguments.service, arguments.limit)
    results: list[SearchHit] = [
        {**point_at(hit.entry, hit.section), "snippet": hit.snippet, "match": "strong" if hit.is_strong else "weak"}
        for hit in hits
    ]
    warnings = view.partial_warnings()
    if not hits:
        warnings.append("No runbook matches. Say that there is no runbook for this; do not fill in from memory.")
    elif not any(hit.is_strong for hit in hits):
        warnings.append(
            "No runbook fits well: these weak hits only share some words with the query. "
            "Unless one really describes this problem, say that there is no runbook."
        )
    for hit in hits:
        if (status := hit.entry.document.meta.status) != "active":
            warnings.append(f"{hit.entry.id} is marked {status}.")
    if any(MASK in hit.snippet for hit in hits):
        warnings.append(MASKED)
    if invalid := [str(e.id) for e in view.catalog.invalid if arguments.service in (None, e.id.service)]:
        warnings.append(f"Not searched, because invalid: {some(invalid, 5)}.")
    return {
        "warnings": warnings,
        "results": results,
        "mode": "hybrid" if is_hybrid else "keyword",
        "partial": bool(view.catalog.outages),
    }


def find_runbook_for_alert(view: View, arguments: AlertArguments) -> AlertResult:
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


def _rule(rule: AlertRule) -> Rule:
    return {
        "alert": rule.name,
        "expression": shorten(rule.expression, 4000),
        "pending_for": rule.pending_for,
        "labels": rule.labels,
        "annotations": {name: shorten(text, 2000) for name, text in rule.annotations.items()},
    }


def _no_match(view: View, alert: str, rules: list[AlertRule]) -> Refusal:
    view.catalog.refuse_if_unreachable(view.catalog.outages)
    message = (
        "There is no runbook for this alert. Try search_runbooks with its description; "
        "if nothing fits, say so, and do not fill in from memory."
    )
    if not view.sees_all:
        return Refusal("no_runbook_for_alert", message)
    if fold(alert) not in view.catalog.rules and any(file.problem for file in view.catalog.rule_files):
        message += " Some alert rule files could not be read, so its rule may be among them."
    return Refusal("no_runbook_for_alert", message, rule=_rule(rules[0]) if rules else None)
