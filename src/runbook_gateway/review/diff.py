"""`diff`: what an on-call engineer would do differently after a change."""

from dataclasses import dataclass
from typing import Literal

from runbook_gateway.catalog.alerts import AlertRouter
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.links import LinkResolver
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.comparison import Comparison, compare
from runbook_gateway.ids import fold
from runbook_gateway.review.change import Change


@dataclass(frozen=True)
class RunbookChange:
    id: str
    change: Literal["added", "removed", "renamed", "modified"]
    path: str
    previous_id: str | None
    previous_path: str | None
    comparison: Comparison
    warnings: list[str]


@dataclass(frozen=True)
class AlertChange:
    alert: str
    before: list[str]
    after: list[str]


@dataclass(frozen=True)
class Review:
    changes: list[RunbookChange]
    alerts: list[AlertChange]


def review(change: Change) -> Review:
    changes = filter(None, (_runbook_change(old, new) for old, new in change.pairs))
    order = "removed", "renamed", "added", "modified"
    # Those that touch a destructive command come first, in case the output has to be cut.
    ranked = sorted(changes, key=lambda c: (not c.comparison.commands["destructive"], order.index(c.change), c.id))
    return Review(ranked, _alert_changes(change.before, change.after))


def _runbook_change(old: Entry | None, new: Entry | None) -> RunbookChange | None:
    kind: Literal["added", "removed", "renamed", "modified"] = "removed" if old else "added"
    if old and new:
        if (old.id, old.path, old.document.digest, old.is_served) == (
            new.id,
            new.path,
            new.document.digest,
            new.is_served,
        ):
            return None
        kind = "modified" if old.id == new.id else "renamed"
    entry = new or old
    assert entry
    warnings = [f"It is invalid, and will not be served: {new.fault.message}"] if new and new.fault else []
    if new and new.document.is_masked:
        warnings.append("It holds a credential, masked here.")
    previous_id = str(old.id) if old and old.id != entry.id else None
    previous_path = old.path if old and old.path != entry.path else None
    comparison = compare(old.document if old else None, new.document if new else None)
    return RunbookChange(str(entry.id), kind, entry.path, previous_id, previous_path, comparison, warnings)


def _alert_changes(before: Catalog, after: Catalog) -> list[AlertChange]:
    names: dict[str, str] = {}
    for catalog in (before, after):
        names |= {fold(alert): alert for entry in catalog.entries for alert in entry.document.meta.alerts}
        names |= {folded: rules[0].name for folded, rules in catalog.alert_rules.items()}
    routers = [AlertRouter(catalog, LinkResolver(catalog)) for catalog in (before, after)]
    changes = (
        AlertChange(name, *(_destinations(router, name) for router in routers)) for name in sorted(names.values())
    )
    return [change for change in changes if change.before != change.after]


def _destinations(router: AlertRouter, alert: str) -> list[str]:
    places = set()
    for match in router.route(alert, router.rules(alert, {}), {}):
        entry = match.entry
        if entry.is_served:
            section = match.section
            places.add(f"{entry.id}#{section.anchor}" if section else str(entry.id))
    return sorted(places)
