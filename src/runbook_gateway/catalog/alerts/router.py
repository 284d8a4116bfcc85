"""From an alert to its runbooks. Exact, never fuzzy."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from runbook_gateway.catalog.alerts.globs import AlertGlobs
from runbook_gateway.catalog.alerts.known_names import KnownNames
from runbook_gateway.catalog.alerts.mentions import UnservedPages
from runbook_gateway.catalog.alerts.names import AlertNames, NameIndex, is_page_for, sections_including, sections_named
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.links.resolver import LinkResolver, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alerts.alert import MatchedBy
from runbook_gateway.documents.alerts.globs import is_glob
from runbook_gateway.documents.alerts.link_templates import labels_used
from runbook_gateway.documents.alerts.names import name_in, name_key, parts_of
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.ids import fold, is_index
from runbook_gateway.text import nearest

Labels = Mapping[str, Any]
# A heading such as Impact stands on every page, and each would have to be parsed.
_MAX_PAGES_BY_HEADING = 50
_LINKS_REMEMBERED = 1024
_MAX_WORDS_COMPARED = 12
_SUGGESTIONS = 5
_SUGGESTION_LIKENESS = 70


class Match(NamedTuple):
    entry: Entry
    # None for the whole page.
    section: Section | None
    matched_by: MatchedBy
    # What the link named, if the page has no such section.
    missing_anchor: str | None = None


class AlertRouter:
    def __init__(self, catalog: Catalog, links: LinkResolver) -> None:
        self.catalog = catalog
        self.index = AlertNames(catalog)
        self.known_names = KnownNames(self)
        self.unserved_pages = UnservedPages(catalog)
        self._resolve = lru_cache(_LINKS_REMEMBERED)(links.for_alert)

    @cached_property
    def globs(self) -> AlertGlobs:
        return AlertGlobs(naming for namings in self.index.listed.values() for naming in namings)

    @cached_property
    def _rules_by_key(self) -> dict[str, list[AlertRule]]:
        by_key: dict[str, list[AlertRule]] = defaultdict(list)
        for rules in self.catalog.alert_rules.values():
            by_key[name_key(rules[0].name)] += rules
        return dict(by_key)

    @cached_property
    def names(self) -> list[str]:
        """Names that look like alerts' and lead to a served runbook."""
        names = set(self._linked_pages)
        for entry in self.catalog.served:
            names.update(name for name in entry.document.meta.alerts if not is_glob(name))
            if not entry.file_name.islower() and not is_index(entry.path):
                names.add(entry.file_name)
        return sorted(names)

    @cached_property
    def rule_names(self) -> list[str]:
        """The names of the rules that the caller may see."""
        rules = (rule for rules in self._rules_by_key.values() for rule in rules)
        return [rule.name for rule in rules if self._is_visible(rule, {})]

    @cached_property
    def _linked_pages(self) -> dict[str, Entry]:
        """By a rule's name, a served runbook that it links to."""
        pages = {}
        for rules in self.catalog.alert_rules.values():
            for rule in rules:
                target = self.target(rule, {})
                if target and target.entry and target.entry.is_served:
                    pages[rule.name] = target.entry
        return pages

    def rules(self, alert: str, labels: Labels) -> list[AlertRule]:
        """The rules of this name that the caller may see, and whose own labels fit `labels` best."""
        named = self._rules_by_key.get(name_key(alert), [])
        rules = [rule for rule in named if self._is_visible(rule, labels)]
        rules = [rule for rule in rules if fold(rule.name) == fold(alert)] or rules
        if len(named) > 1:
            # Where many rules share a name, as those for error budgets do, another's runbook is the wrong one.
            rules = [rule for rule in rules if _fit(rule, labels).contradicted <= {"severity"}]
        ranks = {rule: _fit(rule, labels).rank for rule in rules}
        best = max(ranks.values(), default=None)
        return [rule for rule in rules if ranks[rule] == best]

    def _is_visible(self, rule: AlertRule, labels: Labels) -> bool:
        """A rule's link and description can give away the service that it belongs to."""
        if self.catalog.visibility is None or rule.link is None:
            return True
        target = self.target(rule, labels)
        return bool(target and target.entry)

    def knows(self, alert: str) -> bool:
        """Whether a rule, an `alerts` key or a file has this name."""
        key = name_key(alert)
        return key in self.index.listed or key in self.index.files or bool(self.rules(alert, {}))

    def has_name(self, alert: str) -> bool:
        """As `knows`, but a heading counts too, which takes longer to find."""
        return self.knows(alert) or bool(self.by_heading(alert))

    def declared_spellings(self, alert: str) -> list[str]:
        """How the rules and the `alerts` keys that have this name spell it."""
        listed = [naming.spelling for naming in self.index.listed.get(name_key(alert), [])]
        return listed + [rule.name for rule in self.rules(alert, {})]

    def deciding_labels(self, alert: str) -> list[str]:
        """The only labels that can make a difference to where this alert leads."""
        names: set[str] = set()
        for rule in self._rules_by_key.get(name_key(alert), []):
            names.update(rule.labels, labels_used(rule.link or ""))
        return sorted(names)

    def target(self, rule: AlertRule, labels: Labels) -> Target | None:
        link = rule.filled_link(labels)
        return self._resolve(link, rule.name) if link else None

    def route(self, alert: str, rules: list[AlertRule], labels: Labels, links: Sequence[str] = ()) -> list[Match]:
        """Every match at the first level that has one, served or not."""
        matches = _followed([self._resolve(link, alert) for link in links], alert, "runbook_url")
        if matches or not alert:
            return matches
        for is_exact in (True, False):
            matches = self._declared(alert, rules, labels, is_exact)
            matches = matches or _named(self.index.files, alert, "file_name", is_exact)
            if matches:
                return matches
        return self.by_heading(alert) or self._by_glob(alert)

    def covering(self, rules: list[AlertRule]) -> list[Entry]:
        """The served runbooks that answer these rules, which share one name."""
        alert = rules[0].name
        return covering_among(self.route(alert, rules, {}), alert)

    def _declared(self, alert: str, rules: list[AlertRule], labels: Labels, is_exact: bool) -> list[Match]:
        """Pages that list the alert, and those that its rules link to. Neither may hide the other."""
        listed = _named(self.index.listed, alert, "alerts", is_exact)
        targets = [self.target(rule, labels) for rule in rules if not is_exact or fold(rule.name) == fold(alert)]
        listing = {match.entry for match in listed}
        return listed + [match for match in _followed(targets, alert, "alert_rule") if match.entry not in listing]

    def _by_glob(self, alert: str) -> list[Match]:
        entries = dict.fromkeys(naming.entry for naming in self.globs.covering(alert))
        return [Match(entry, None, "alerts") for entry in entries]

    def by_heading(self, alert: str) -> list[Match]:
        key = name_key(alert)
        entries = dict.fromkeys(naming.entry for naming in self.index.likely_headings.get(key, []))
        matches = []
        pages = 0
        for entry in entries:
            found = [Match(entry, section, "heading") for section in sections_named(entry, key)]
            matches += found
            pages += bool(found)
            if pages == _MAX_PAGES_BY_HEADING:
                break
        # Last, since an included file that is a runbook itself has just answered.
        if not matches:
            for entry in list(entries)[:_MAX_PAGES_BY_HEADING]:
                matches += [
                    Match(entry, section, "heading") for section in dict.fromkeys(sections_including(entry, key))
                ]
        exact = [match for match in matches if match.section and fold(name_in(match.section.title)) == fold(alert)]
        return exact or matches

    def named_within(self, alert: str) -> list[Entry]:
        """The pages whose own name is some of the alert's words, as Lag is of LagCritical. The longest come first."""
        words = parts_of(alert)[:_MAX_WORDS_COMPARED]
        entries = []
        for length in range(len(words) - 1, 0, -1):
            for start in range(len(words) - length + 1):
                key = name_key(" ".join(words[start : start + length]))
                entries += [entry for _, entry in self.index.listed.get(key, []) + self.index.files.get(key, [])]
        return list(dict.fromkeys(entries))

    def suggestions(self, alert: str) -> list[str]:
        """The IDs of served runbooks that answer to a similar name."""
        keys = nearest(name_key(alert), self._pages_by_key, _SUGGESTIONS, _SUGGESTION_LIKENESS)
        return list(dict.fromkeys(str(self._pages_by_key[key].id) for key in keys))

    @cached_property
    def _pages_by_key(self) -> dict[str, Entry]:
        pages = {name_key(name): entry for name, entry in self._linked_pages.items()}
        for index in (self.index.listed, self.index.files, self.index.likely_headings):
            for key, namings in index.items():
                served = next((naming.entry for naming in namings if naming.entry.is_served), None)
                if served:
                    pages.setdefault(key, served)
        return pages


def covering_among(matches: list[Match], alert: str) -> list[Entry]:
    return list(dict.fromkeys(match.entry for match in matches if _covers(match, alert)))


def _covers(match: Match, alert: str) -> bool:
    """A page that lacks the linked section may say nothing about the alert, unless it is the alert's own."""
    return match.entry.is_served and (match.missing_anchor is None or is_page_for(match.entry, alert))


def disagree(matches: list[Match]) -> bool:
    """Whether a rule links to one runbook while another lists the alert."""
    return {"alerts", "alert_rule"} <= {match.matched_by for match in matches}


class _Fit(NamedTuple):
    """The names of a rule's labels that the alert has with the same value, and with another."""

    agreed: set[str]
    contradicted: set[str]

    @property
    def rank(self) -> tuple[int, int]:
        return -len(self.contradicted), len(self.agreed)


def _fit(rule: AlertRule, labels: Labels) -> _Fit:
    shared = {name for name, value in rule.labels.items() if name in labels and "{{" not in value}
    agreed = {name for name in shared if labels[name] == rule.labels[name]}
    return _Fit(agreed, shared - agreed)


def _named(index: NameIndex, alert: str, level: MatchedBy, is_exact: bool) -> list[Match]:
    namings = index.get(name_key(alert), [])
    entries = [entry for spelling, entry in namings if not is_exact or fold(spelling) == fold(alert)]
    return [Match(entry, None, level) for entry in dict.fromkeys(entries)]


def _followed(targets: list[Target | None], alert: str, level: MatchedBy) -> list[Match]:
    matches = []
    for target in targets:
        if target and target.entry:
            matches += _place_in(target.entry, target.anchor, alert, level)
    return list(dict.fromkeys(matches))


def _place_in(entry: Entry, anchor: str | None, alert: str, level: MatchedBy) -> list[Match]:
    if anchor is None or not entry.is_served:
        return [Match(entry, None, level)]
    outline = entry.document.outline
    if outline.has_anchor(anchor) or anchor.lower() == "top":
        return [Match(entry, outline.section(anchor), level)]
    key = name_key(alert)
    if not key:
        return [Match(entry, None, level, anchor)]
    by_heading: list[Section | None] = list(sections_named(entry, key))
    by_heading = by_heading or list(sections_including(entry, key))
    if by_heading:
        return [Match(entry, section, level) for section in by_heading]
    names_alert = name_key(anchor) in (key, "alert" + key, "alertname" + key)
    may_be_included = any(include.problem for include in flattened(entry.searched_includes))
    if names_alert and not may_be_included and not is_page_for(entry, alert):
        # A page with a section for each alert has none for this one. The rest of it is other alerts' steps.
        return []
    return [Match(entry, None, level, anchor)]
