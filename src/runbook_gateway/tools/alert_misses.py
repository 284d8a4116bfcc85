"""The answer for an alert that leads to no runbook: where else to look, and how sure we are that there is none."""

import re
from typing import Any, NamedTuple

from runbook_gateway.catalog.alerts.lookups import Lookup, Lookups
from runbook_gateway.catalog.alerts.mentions import Mention
from runbook_gateway.catalog.links.resolver import is_templated
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alerts.names import is_camel_case
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.errors import Refusal
from runbook_gateway.search.request import Hit, Match, Request
from runbook_gateway.text import counted, some
from runbook_gateway.tools.alert_results import shown_rule, unmatched_names
from runbook_gateway.tools.alert_warnings import left_out_warnings
from runbook_gateway.tools.results import Pointer
from runbook_gateway.tools.view import CallerView, point_at

_CANDIDATES = 3
_HITS_COMPARED = 10
_MISSES_LOOKED_INTO = 3
_PAGES_NAMED = 3
_QUERY_CHARS = 250
_DESCRIBING_KEYS = ("summary", "description", "message")
_TEMPLATE = re.compile(r"\{\{[^{}]*\}\}")


class AlertCandidate(Pointer):
    chars: int
    match: Match
    mentions_alert: bool


class _Leads(NamedTuple):
    """The pages that may be one alert's runbook after all."""

    # Served pages that mention its name, or whose own name is a part of it or stands beside it.
    mentioning: list[Entry]
    namesakes: list[Entry]
    hits: list[Hit]
    unserved: list[Entry]
    unsearched: list[Entry]
    mention: Mention


def miss(view: CallerView, lookups: Lookups) -> Refusal:
    looked_into = lookups.done[:_MISSES_LOOKED_INTO]
    leads = [_leads(view, lookup) for lookup in looked_into]
    candidates = _candidates(leads)
    sentences = [
        *_verdict(view, lookups, leads),
        *_about_links(view, lookups.done[0]),
        _next_step(candidates),
    ]
    suggestions = []
    for lookup in looked_into:
        if lookup.alert.name and (lookup.alert.found_by != "guess" or " " not in lookup.alert.name):
            suggestions += view.alerts.suggestions(lookup.alert.name)
    details: dict[str, Any] = {"unmatched": unmatched_names(lookups.done), "candidates": candidates}
    if view.sees_all:
        rules = lookups.done[0].rules
        details["rule"] = shown_rule(rules[0]) if rules else None
    return Refusal("no_runbook_for_alert", " ".join(sentences), dict.fromkeys(suggestions), **details)


def _leads(view: CallerView, lookup: Lookup) -> _Leads:
    name = _likeliest_name(lookup)
    mention = Mention(name)
    hits = _search(view, lookup)
    # Every page is read only where that could back the claim that there is no runbook.
    pages = [hit.entry for hit in hits]
    if lookup.alert.is_certain:
        pages = list(dict.fromkeys(pages + view.catalog.served))
    mentioning = [entry for entry in pages if mention.is_in(entry)]
    namesakes = view.alerts.named_within(name) if " " not in name or lookup.alert.found_by != "guess" else []
    for nearby in lookup.alert.names_nearby[:_CANDIDATES]:
        namesakes += [match.entry for match in view.alerts.route(nearby, view.alerts.rules(nearby, {}), {})]
    unserved, unsearched = view.alerts.unserved_pages.search(mention)
    return _Leads(
        mentioning=mentioning,
        namesakes=[entry for entry in namesakes if entry.is_served and entry not in mentioning],
        hits=hits,
        unserved=unserved + [entry for entry in namesakes if not entry.is_served],
        unsearched=unsearched,
        mention=mention,
    )


def _likeliest_name(lookup: Lookup) -> str:
    """In a guess such as "FanStopped on db-1", pages would mention only the word in CamelCase."""
    name = lookup.alert.name or ""
    if lookup.alert.found_by != "guess":
        return name
    return next(filter(is_camel_case, re.findall(r"\w+", name)), name)


def _search(view: CallerView, lookup: Lookup) -> list[Hit]:
    queries = [lookup.alert.name or ""]
    for annotations in (lookup.alert.annotations, *(rule.annotations for rule in lookup.rules[:1])):
        texts = [annotations.get(key) for key in _DESCRIBING_KEYS]
        queries.append(" ".join(text for text in texts if isinstance(text, str)))
    queries = [_TEMPLATE.sub(" ", query)[:_QUERY_CHARS].strip() for query in queries]
    queries = list(dict.fromkeys(filter(None, queries)))
    if not queries:
        return []
    return view.searcher.search(view.catalog, Request(queries[0], queries[1:], None, _HITS_COMPARED)).hits


def _candidates(all_leads: list[_Leads]) -> list[AlertCandidate]:
    """Pages that mention a name come first, then those named like it, and then each alert's best hits in turn."""
    ranked: list[tuple[int, int, Entry, _Leads]] = []
    for leads in all_leads:
        groups = (leads.mentioning, leads.namesakes, [hit.entry for hit in leads.hits])
        for rank, entries in enumerate(groups):
            ranked += [(rank, place, entry, leads) for place, entry in enumerate(entries[:_CANDIDATES])]
    best: dict[Entry, _Leads] = {}
    for _, _, entry, leads in sorted(ranked, key=lambda row: row[:2]):
        best.setdefault(entry, leads)
    return [_candidate(entry, best[entry]) for entry in list(best)[:_CANDIDATES]]


def _candidate(entry: Entry, leads: _Leads) -> AlertCandidate:
    hit = next((hit for hit in leads.hits if hit.entry is entry), None)
    section: Section | None = hit.section if hit else None
    match: Match = hit.match if hit else "weak"
    mentions_alert = entry in leads.mentioning
    if mentions_alert:
        section = leads.mention.section_in(entry) or section
    if match == "weak" and (mentions_alert or entry in leads.namesakes):
        match = "possible"
    chars = len(entry.document.body)
    return {**point_at(entry, section), "chars": chars, "match": match, "mentions_alert": mentions_alert}


def _verdict(view: CallerView, lookups: Lookups, all_leads: list[_Leads]) -> list[str]:
    """Says that there is no runbook only where nothing speaks against that."""
    mentioning = [entry for leads in all_leads for entry in leads.mentioning]
    namesakes = [entry for leads in all_leads for entry in leads.namesakes]
    unserved = [entry for leads in all_leads for entry in leads.unserved]
    unsearched = all_leads[0].unsearched
    doubts = []
    if mentioning:
        doubts.append(f"It is mentioned in {_ids(mentioning)}.")
    if namesakes:
        doubts.append(f"It may be covered by {_ids(namesakes)}, going by the name.")
    if unserved:
        doubts.append(f"It may be covered by what is not served: {_with_permalinks(unserved)}.")
    if unsearched:
        doubts.append(_about_unsearched(unsearched, all_leads[0].mention))
    if len(lookups.done) > len(all_leads):
        doubts.append(f"Pages were searched only for the first {len(all_leads)}. Pass each other alert by its name.")
    doubts += left_out_warnings(lookups.left_out) + _unknowns(view, lookups.done[0])

    subject = "this alert" if len(unmatched_names(lookups.done)) <= 1 else "these alerts"
    if not all(lookup.alert.is_certain and lookup.alert.name for lookup in lookups.done):
        return ["Nothing matches, but the alert's name is not certain, so a runbook may still exist.", *doubts]
    if doubts:
        return [f"Nothing is named after {subject}, but a runbook may still exist.", *doubts]
    return [f"There is no runbook for {subject}."]


def _about_unsearched(entries: list[Entry], mention: Mention) -> str:
    """A repository may hold dozens of PDFs, so only those whose file name is like the alert's are named."""
    alike = [entry for entry in entries if mention.shares_word_with(entry.file_name)]
    such_as = f", such as {_with_permalinks(alike)}" if alike else ""
    return f"The text of {counted(len(entries), 'page')} could not be searched{such_as}."


def _next_step(candidates: list[AlertCandidate]) -> str:
    step = "Try search_runbooks with its symptoms"
    if candidates:
        step = "Read a page of `candidates` if it fits, or try search_runbooks with other words"
    return f"{step}; if nothing fits, say so, and do not fill in from memory."


def _ids(entries: list[Entry]) -> str:
    return some([str(entry.id) for entry in dict.fromkeys(entries)], _PAGES_NAMED)


def _with_permalinks(entries: list[Entry]) -> str:
    described: list[str] = []
    for entry in dict.fromkeys(entries):
        permalink = entry.permalink() if len(described) < _PAGES_NAMED else None
        notes = [note for note in ("retired" if entry.is_retired else None, permalink) if note]
        described.append(f"{entry.path} ({', '.join(notes)})" if notes else entry.path)
    return some(described, _PAGES_NAMED)


def _unknowns(view: CallerView, lookup: Lookup) -> list[str]:
    """Says why the alert's rule may lead to a runbook that we could not follow it to."""
    if not view.sees_all:
        return []
    if any(is_templated(rule.filled_link(lookup.alert.labels) or "") for rule in lookup.rules):
        return ["Its rule's link depends on labels: pass `labels`, or the whole notification."]
    if not lookup.rules and any(file.is_skipped for file in view.catalog.alert_rule_files):
        return ["Some alert rule files could not be read, so its rule may be among them."]
    return []


def _about_links(view: CallerView, lookup: Lookup) -> list[str]:
    for rule in lookup.rules[:1] if view.sees_all else []:
        target = view.alerts.target(rule, lookup.alert.labels)
        if target and target.entry:
            return [f"Its rule links to a section that {target.entry.id} does not have."]
    if lookup.alert.links:
        return ["Its own link leads to nothing here, but the operator may be able to open it."]
    return []
