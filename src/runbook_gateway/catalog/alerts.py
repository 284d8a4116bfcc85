"""From an alert to its runbooks. Exact, never fuzzy."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, NamedTuple

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links import LinkResolver, Target
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.alert_rules import AlertRule
from runbook_gateway.documents.outline import Section
from runbook_gateway.ids import fold, is_index

MatchedBy = Literal["runbook_url", "alerts", "alert_rule", "file_name"]


class Match(NamedTuple):
    entry: Entry
    anchor: str | None
    matched_by: MatchedBy

    @property
    def section(self) -> Section | None:
        return self.entry.document.outline.section(self.anchor) if self.anchor else None


class AlertRouter:
    def __init__(self, catalog: Catalog, links: LinkResolver) -> None:
        self._catalog, self._links = catalog, links

    @cached_property
    def _index(self) -> dict[tuple[MatchedBy, str], list[Entry]]:
        index: dict[tuple[MatchedBy, str], list[Entry]] = defaultdict(list)
        for entry in self._catalog.entries:
            for alert in set(map(fold, entry.document.meta.alerts)):
                index["alerts", alert].append(entry)
            # An index page is named by its folder.
            name = entry.path.rpartition("/")[0].rpartition("/")[2] if is_index(entry.path) else entry.file_name
            index["file_name", fold(name)].append(entry)
        return dict(index)

    @cached_property
    def names(self) -> list[str]:
        """Names that look like alerts' and lead to a served runbook."""
        served = self._catalog.served
        names = {alert for entry in served for alert in entry.document.meta.alerts}
        names |= {entry.file_name for entry in served if not entry.file_name.islower() and not is_index(entry.path)}
        for rules in self._catalog.alert_rules.values():
            targets = (self.target(rule, {}) for rule in rules)
            if any(target and target.entry and target.entry.is_served for target in targets):
                names.add(rules[0].name)
        return sorted(names)

    def rules(self, alert: str, labels: Mapping[str, str]) -> list[AlertRule]:
        """The rules of this name whose own labels fit `labels` best."""

        def misfit(rule: AlertRule) -> tuple[int, int]:
            shared = [labels[key] == value for key, value in rule.labels.items() if key in labels and "{{" not in value]
            return shared.count(False), -shared.count(True)

        rules = self._catalog.alert_rules.get(fold(alert), [])
        best = min(map(misfit, rules), default=None)
        return [rule for rule in rules if misfit(rule) == best]

    def target(self, rule: AlertRule, labels: Mapping[str, str]) -> Target | None:
        link = rule.filled_link(labels)
        return self._links.for_alert(link, rule.name) if link else None

    def route(
        self, alert: str, rules: list[AlertRule], labels: Mapping[str, str], url: str | None = None
    ) -> list[Match]:
        """Every match at the first level that has one, served or not."""

        def linked(targets: list[Target | None], level: MatchedBy) -> list[Match]:
            return list(dict.fromkeys(Match(t.entry, t.anchor, level) for t in targets if t and t.entry))

        def named(level: MatchedBy) -> list[Match]:
            return [Match(entry, None, level) for entry in self._index.get((level, fold(alert)), [])]

        return (
            linked([self._links.for_alert(url, alert)] if url else [], "runbook_url")
            or named("alerts")
            or linked([self.target(rule, labels) for rule in rules], "alert_rule")
            or named("file_name")
        )
