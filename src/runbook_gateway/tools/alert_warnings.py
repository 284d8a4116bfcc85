"""What a caller should know about how an alert was looked up. What concerns the text is in the reading."""

from collections.abc import Iterator

from runbook_gateway.catalog.alerts.lookups import Lookup
from runbook_gateway.catalog.alerts.router import disagree
from runbook_gateway.catalog.links.resolver import is_templated
from runbook_gateway.documents.alerts.names import name_key
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.text import counted, one_line, printable, shorten, some
from runbook_gateway.tools.view import CallerView

MATCHES_LISTED = 25
_NAME_CHARS = 200
_ANCHOR_CHARS = 80
_NAMED_IN_WARNING = 5
_MAX_WARNINGS = 10


def shown_name(name: str) -> str:
    """A name comes from the notification, which anyone who can fire an alert may have written."""
    return shorten(printable(one_line(safe_text(name))), _NAME_CHARS)


def lookup_warnings(view: CallerView, lookups: list[Lookup], unmatched: list[str], left_out: int) -> list[str]:
    about_each: dict[str, None] = {}
    for lookup in lookups:
        about_each.update(dict.fromkeys(_about(view, lookup)))
    warnings = list(about_each)[:_MAX_WARNINGS]
    if unmatched:
        warnings.append("No runbook here is for the alerts under `unmatched`. Use search_runbooks for those.")
    firing = {lookup.alert.name for lookup in lookups if not lookup.alert.is_resolved}
    resolved = dict.fromkeys(lookup.alert.name for lookup in lookups if lookup.alert.name not in firing)
    if resolved:
        names = [repr(shown_name(name or "the alert")) for name in resolved]
        warnings.append(f"Already resolved: {some(names, _NAMED_IN_WARNING)}.")
    return warnings + _left_out(left_out)


def _left_out(count: int) -> list[str]:
    if count == 0:
        return []
    return [f"{counted(count, 'more alert')} in the notification could not be looked up. Pass each by its name."]


def _about(view: CallerView, lookup: Lookup) -> Iterator[str]:
    if not lookup.matches:
        return
    is_by_link = lookup.matches[0].matched_by == "runbook_url"
    if lookup.alert.links and not is_by_link:
        yield "The runbook_url leads to no runbook here, so this was matched by the alert's name."
    linked = [match.entry for match in lookup.matches if match.matched_by in ("runbook_url", "alert_rule")]
    listing = [naming.entry for naming in view.alerts.index.listed.get(name_key(lookup.alert.name or ""), [])]
    if disagree(lookup.matches) or (is_by_link and listing and linked[0] not in listing):
        yield f"The alert links to {linked[0].id}, but {listing[0].id} lists it under `alerts`. They disagree."
    for match in lookup.matches:
        if not match.entry.is_served:
            yield f"{match.entry.id} also matches, but is retired or invalid."
        elif match.missing_anchor:
            anchor = shorten(shown_name(match.missing_anchor), _ANCHOR_CHARS)
            yield f"The alert links to the section {anchor!r}, which {match.entry.id} does not have. Find what applies."


def why_missed(view: CallerView, lookup: Lookup, left_out: int) -> list[str]:
    """What else may explain a miss."""
    reasons = _left_out(left_out)
    if not view.sees_all:
        return reasons
    for rule in lookup.rules[:1]:
        target = view.alerts.target(rule, lookup.alert.labels)
        if target and target.entry:
            reasons.append(f"Its rule links to a section that {target.entry.id} does not have.")
        elif is_templated(rule.filled_link(lookup.alert.labels) or ""):
            reasons.append("Its rule's link depends on labels: pass `labels`, or the whole notification.")
    if not lookup.rules and any(file.is_skipped for file in view.catalog.alert_rule_files):
        reasons.append("Some alert rule files could not be read, so its rule may be among them.")
    return reasons
