"""What a change does to alerts: when they fire, and where they lead."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from runbook_gateway.catalog.alerts.globs import covers_a_rule
from runbook_gateway.catalog.alerts.router import AlertRouter, Match
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links.resolver import LinkResolver
from runbook_gateway.documents.alerts.globs import is_glob
from runbook_gateway.documents.alerts.rules import AlertRule
from runbook_gateway.ids import fold
from runbook_gateway.text import one_line

_EXPRESSION_TOKEN = re.compile(r""""[^"\n]*"|'[^'\n]*'|\w+|\S""")
Kind = Literal["added", "removed", "relinked", "modified"]


class Edit(NamedTuple):
    before: str
    after: str


@dataclass(frozen=True)
class AlertChange:
    alert: str
    change: Kind
    # Where it leads, as IDs with their anchors.
    before: list[str]
    after: list[str]
    # For a modified alert. Rules that share a name have a line each.
    expression: Edit | None = None
    pending_for: Edit | None = None
    runbook_changed: bool | None = None


class _Side(NamedTuple):
    """One alert, before or after the change."""

    rules: list[AlertRule]
    matches: list[Match]

    @property
    def places(self) -> list[str]:
        places = set()
        for match in self.matches:
            anchor = f"#{match.section.anchor}" if match.section else ""
            places.add(f"{match.entry.id}{anchor}")
        return sorted(places)

    @property
    def triggers(self) -> set[Hashable]:
        """When it fires, however that is laid out."""
        return {(_without_layout(rule.expression), rule.pending_for) for rule in self.rules}

    @property
    def steps(self) -> set[str]:
        """Only its own section: on a page for all alerts, another's edit says nothing about this one."""
        steps = set()
        for match in self.matches:
            page = match.entry.expanded
            section = page.outline.section(match.section.anchor) if match.section else None
            steps.add(one_line(page.text(section)))
        return steps


def alert_changes(before: Catalog, after: Catalog) -> list[AlertChange]:
    old_router = AlertRouter(before, LinkResolver(before))
    new_router = AlertRouter(after, LinkResolver(after))
    # A rule file that cannot be read has not lost its rules.
    skipped_paths = {file.path for file in after.alert_rule_files if file.is_skipped}
    changes = []
    for name in sorted((_names(before) | _names(after)).values()):
        old = _side(old_router, name)
        new = _side(new_router, name)
        if not new.rules and any(rule.path in skipped_paths for rule in old.rules):
            new = new._replace(rules=old.rules)
        change = _change(name, old, new)
        if change:
            changes.append(change)
    return changes


def _without_layout(expression: str) -> tuple[str, ...]:
    return tuple(_EXPRESSION_TOKEN.findall(expression))


def _names(catalog: Catalog) -> dict[str, str]:
    names = {}
    for entry in catalog.entries:
        for alert in entry.document.meta.alerts:
            # A glob is shown by the rules that it covers, or as itself where it covers none.
            if not (is_glob(alert) and covers_a_rule(alert, catalog)):
                names[fold(alert)] = alert
    for folded, rules in catalog.alert_rules.items():
        names[folded] = rules[0].name
    return names


def _side(router: AlertRouter, name: str) -> _Side:
    matches = router.route(name, router.rules(name, {}), {})
    served = [match for match in matches if match.entry.is_served]
    return _Side(router.catalog.alert_rules.get(fold(name), []), served)


def _change(name: str, old: _Side, new: _Side) -> AlertChange | None:
    if old.rules and new.rules and old.triggers != new.triggers:
        return _modified(name, old, new)
    kind: Kind
    if new.rules and not old.rules:
        kind = "added"
    elif old.rules and not new.rules:
        kind = "removed"
    elif old.places != new.places:
        kind = "relinked"
    else:
        return None
    return AlertChange(name, kind, old.places, new.places)


def _modified(name: str, old: _Side, new: _Side) -> AlertChange:
    expression = Edit(_expressions(old), _expressions(new))
    pending_for = Edit(_delays(old), _delays(new))
    return AlertChange(name, "modified", old.places, new.places, expression, pending_for, old.steps != new.steps)


def _expressions(side: _Side) -> str:
    return "\n".join(dict.fromkeys(rule.expression for rule in side.rules))


def _delays(side: _Side) -> str:
    return ", ".join(rule.pending_for or "0s" for rule in side.rules)
