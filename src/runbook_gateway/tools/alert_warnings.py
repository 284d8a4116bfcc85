"""What a caller should know about how an alert was looked up. What concerns the text is in the reading."""

from collections.abc import Iterator

from runbook_gateway.catalog.alerts.lookups import Lookup
from runbook_gateway.catalog.alerts.router import disagree
from runbook_gateway.documents.alerts.names import name_key
from runbook_gateway.text import counted, shorten, some
from runbook_gateway.tools.alert_results import shown_name
from runbook_gateway.tools.view import CallerView

_ANCHOR_CHARS = 80
_NAMED_IN_WARNING = 5
_MAX_WARNINGS = 10


def lookup_warnings(view: CallerView, lookups: list[Lookup], unmatched: list[str], left_out: int) -> list[str]:
    about_each: dict[str, None] = {}
    for lookup in lookups:
        about_each.update(dict.fromkeys(_about(view, lookup)))
    warnings = _uncertain(lookups) + list(about_each)[:_MAX_WARNINGS]
    if unmatched:
        warnings.append("Nothing matches the alerts under `unmatched`. Pass each alone, to get its `candidates`.")
    firing = {lookup.alert.name for lookup in lookups if not lookup.alert.is_resolved}
    resolved = dict.fromkeys(lookup.alert.name for lookup in lookups if lookup.alert.name not in firing)
    if resolved:
        names = [repr(shown_name(name or "the alert")) for name in resolved]
        warnings.append(f"Already resolved: {some(names, _NAMED_IN_WARNING)}.")
    return warnings + left_out_warnings(left_out)


def left_out_warnings(count: int) -> list[str]:
    if count == 0:
        return []
    return [f"{counted(count, 'more alert')} in the notification could not be looked up. Pass each by its name."]


def _uncertain(lookups: list[Lookup]) -> list[str]:
    by_cause: dict[str, dict[str, None]] = {}
    for lookup in lookups:
        if lookup.served and not lookup.is_certain:
            name = str(lookup.served[0].entry.id) if lookup.is_by_link else shown_name(lookup.alert.name or "")
            by_cause.setdefault(_cause_of_doubt(lookup), {})[repr(name)] = None
    return [
        f"Not certain: {some(list(names), _NAMED_IN_WARNING)} {cause}. Check that the runbook is for this alert."
        for cause, names in by_cause.items()
    ]


def _cause_of_doubt(lookup: Lookup) -> str:
    title = lookup.alert.title
    if lookup.is_by_link:
        return "was only linked from the text"
    if title is None:
        return "was only found in the text"
    if title.is_of_several:
        return "titles a group of several alerts, which may be named after their job"
    return "may be only a part of the name in the title, or a label's value"


def _about(view: CallerView, lookup: Lookup) -> Iterator[str]:
    if not lookup.matches:
        return
    if lookup.alert.links and not lookup.is_by_link:
        yield "The runbook_url leads to no runbook here, so this was matched by the alert's name."
    linked = [match.entry for match in lookup.matches if match.matched_by in ("runbook_url", "alert_rule")]
    listing = [naming.entry for naming in view.alerts.index.listed.get(name_key(lookup.alert.name or ""), [])]
    if disagree(lookup.matches) or (lookup.is_by_link and listing and linked[0] not in listing):
        yield f"The alert links to {linked[0].id}, but {listing[0].id} lists it under `alerts`. They disagree."
    for match in lookup.matches:
        if not match.entry.is_served:
            yield f"{match.entry.id} also matches, but is retired or invalid."
        elif match.missing_anchor:
            anchor = shorten(shown_name(match.missing_anchor), _ANCHOR_CHARS)
            yield f"The alert links to the section {anchor!r}, which {match.entry.id} does not have. Find what applies."
