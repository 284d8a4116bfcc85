"""`diff`: what an on-call engineer would do differently after a change."""

from dataclasses import dataclass
from typing import Literal

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.comparing.command_changes import ChangedCommand, changed_commands
from runbook_gateway.documents.comparing.comparison import Comparison, compare
from runbook_gateway.review.change import Change
from runbook_gateway.review.diff_alerts import AlertChange, alert_changes

Kind = Literal["added", "removed", "renamed", "modified"]
_ORDER: tuple[Kind, ...] = ("removed", "renamed", "added", "modified")


@dataclass(frozen=True)
class RunbookChange:
    id: str
    change: Kind
    path: str
    previous_id: str | None
    previous_path: str | None
    comparison: Comparison
    # Those of its added commands that are removed ones, edited.
    changed_commands: list[ChangedCommand]
    warnings: list[str]

    @property
    def has_both_sides(self) -> bool:
        return self.change in ("modified", "renamed")


@dataclass(frozen=True)
class Review:
    changes: list[RunbookChange]
    alerts: list[AlertChange]
    # About rule files whose alerts could not be compared.
    warnings: list[str]


def review(change: Change) -> Review:
    changes = []
    for old, new in change.pairs:
        if not (old and new and _is_unchanged(old, new)):
            changes.append(_runbook_change(old, new))
    warnings = [file.problem.at(file.path) for file in change.after.alert_rule_files if file.problem]
    return Review(sorted(changes, key=_rank), alert_changes(change.before, change.after), warnings)


def _rank(change: RunbookChange) -> tuple[bool, int, str]:
    """Those that touch a destructive command come first, in case the output has to be cut."""
    is_harmless = not change.comparison.commands["destructive"]
    return is_harmless, _ORDER.index(change.change), change.id


def _is_unchanged(old: Entry, new: Entry) -> bool:
    same_place = old.id == new.id and old.path == new.path
    return same_place and old.content_digest == new.content_digest and old.is_served == new.is_served


def _kind(old: Entry | None, new: Entry | None) -> Kind:
    if old is None:
        return "added"
    if new is None:
        return "removed"
    return "modified" if old.id == new.id else "renamed"


def _runbook_change(old: Entry | None, new: Entry | None) -> RunbookChange:
    entry = new or old
    assert entry
    warnings = []
    if new and new.fault:
        warnings.append(f"It is invalid, and will not be served: {new.fault.message}")
    if new and new.document.is_masked:
        warnings.append("It holds a credential, masked here.")
    before = old.expanded if old else None
    after = new.expanded if new else None
    comparison = compare(before, after)
    return RunbookChange(
        id=str(entry.id),
        change=_kind(old, new),
        path=entry.path,
        previous_id=str(old.id) if old and old.id != entry.id else None,
        previous_path=old.path if old and old.path != entry.path else None,
        comparison=comparison,
        changed_commands=changed_commands(before, after, comparison) if before and after else [],
        warnings=warnings,
    )
