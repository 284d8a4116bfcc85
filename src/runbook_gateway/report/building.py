"""Putting the report together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.ids import RunbookId
from runbook_gateway.report.body_changes import body_changes
from runbook_gateway.report.format import Report, RunbookRow, Usage
from runbook_gateway.report.log_lines import lines_in
from runbook_gateway.report.misses import MissJudge
from runbook_gateway.report.tally import Miss, Tally, new_tally
from runbook_gateway.sources.git import GitError
from runbook_gateway.text import counted, some
from runbook_gateway.tools.list_runbooks import holds
from runbook_gateway.tools.provenance import freshness_of
from runbook_gateway.tools.view import CallerView

MAX_MISSES = 10_000
_NAMES_IN_A_WARNING = 5


def build_report(view: CallerView, logs: Sequence[str], since: datetime | None, owner: str | None) -> Report:
    """`logs` are paths. Raises SetupError."""
    builder = _Builder(view, owner)
    if logs:
        with new_tally() as tally:
            for path in logs:
                tally.add(lines_in(path), since)
            builder.add_usage(tally)
    builder.add_alert_rules()
    builder.add_runbooks()
    return builder.report


class _Builder:
    def __init__(self, view: CallerView, owner: str | None) -> None:
        self._view = view
        self._owner = owner
        self._judge = MissJudge(view)
        self._reads: Counter[Entry] = Counter()
        self._alerts: dict[Entry, set[str]] = defaultdict(set)
        self.report: Report = {
            "runbooks": [],
            "alerts_without_runbook": [],
            "missed": [],
            "since_answered": [],
            "usage": None,
            "warnings": _about_the_catalog(view),
        }

    def _is_wanted(self, owners: tuple[str, ...]) -> bool:
        return self._owner is None or holds(owners, self._owner)

    def _may_be_wanted(self, owners: tuple[str, ...]) -> bool:
        """A gap that is nobody's in particular is shown to every owner."""
        return not owners or self._is_wanted(owners)

    def add_usage(self, tally: Tally) -> None:
        self.report["usage"] = _usage(tally)
        for logged_id, times in tally.reads():
            # Through its aliases, a renamed runbook keeps its reads.
            entry = self._view.catalog.get(RunbookId.parse(logged_id))
            if entry:
                self._reads[entry] += times
        for number, miss in enumerate(tally.misses(MAX_MISSES + 1)):
            if number < MAX_MISSES:
                self._add_miss(miss)
            else:
                self.report["warnings"].append(f"Only the {MAX_MISSES:,} commonest misses are listed.")
        if tally.skipped_lines and not tally.lookups:
            self.report["warnings"].append("No lookup was counted. Check --since, and that this is the usage log.")

    def _add_miss(self, miss: Miss) -> None:
        text = safe_text(miss.text)
        answer = self._judge.answer_to(miss)
        if answer:
            if self._is_wanted(answer.owners()):
                self.report["since_answered"].append(
                    {"kind": miss.kind, "text": text, "count": miss.times, "runbook": str(answer.id)}
                )
            return
        owners = self._judge.owners_of(miss)
        if self._may_be_wanted(owners):
            self.report["missed"].append(
                {
                    "kind": miss.kind,
                    "text": text,
                    "count": miss.times,
                    "last_seen": _utc(miss.last_time),
                    "owner": ", ".join(owners) or None,
                    "offered": safe_text(miss.offered[0]) if miss.offered else None,
                }
            )

    def add_alert_rules(self) -> None:
        uncovered = []
        for rules in self._view.catalog.alert_rules.values():
            name = rules[0].name
            covering = self._view.alerts.covering(rules)
            for entry in covering:
                self._alerts[entry].add(name)
            if not covering and self._may_be_wanted(self._judge.owners_of_rules(rules)):
                uncovered.append(name)
        self.report["alerts_without_runbook"] = sorted(uncovered)

    def add_runbooks(self) -> None:
        entries = [entry for entry in self._view.catalog.served if self._is_wanted(entry.owners())]
        if self._owner and not entries:
            self.report["warnings"].append(f"No runbook has the owner {self._owner!r}.")
        changes = self._body_changes(entries)
        self.report["runbooks"] = [self._row(entry, changes.get(entry)) for entry in entries]

    def _body_changes(self, entries: list[Entry]) -> dict[Entry, datetime]:
        by_checkout: dict[Checkout, list[Entry]] = defaultdict(list)
        for entry in entries:
            if entry.checkout:
                by_checkout[entry.checkout].append(entry)
        changes = {}
        for checkout, own in by_checkout.items():
            try:
                changes.update(body_changes(checkout, own))
            except GitError as error:
                self.report["warnings"].append(f"When some runbooks last changed is unknown: {error}.")
        if any(checkout.log and checkout.log.scope.boundary for checkout in by_checkout):
            self.report["warnings"].append("This clone is shallow, so when older runbooks last changed is unknown.")
        return changes

    def _row(self, entry: Entry, changed_at: datetime | None) -> RunbookRow:
        freshness = freshness_of(self._view, entry, entry.document)
        return {
            "id": str(entry.id),
            "owner": ", ".join(entry.owners()) or None,
            "changed_at": _utc(changed_at) if changed_at else None,
            "review": freshness["review"],
            "review_due": freshness["review_due"],
            "alerts": sorted({*entry.document.meta.alerts, *self._alerts[entry]}),
            "reads": self._reads[entry],
        }


def _about_the_catalog(view: CallerView) -> list[str]:
    """Each of these can make a runbook or an alert look absent."""
    warnings = view.partial_warnings()
    invalid = [str(entry.id) for entry in view.catalog.invalid]
    if invalid:
        names = some(invalid, _NAMES_IN_A_WARNING)
        warnings.append(f"{counted(len(invalid), 'invalid file')} left out: {names}. Run `runbook-gateway check`.")
    for file in view.catalog.alert_rule_files:
        if file.problem:
            warnings.append(file.problem.at(file.path))
    return warnings


def _usage(tally: Tally) -> Usage:
    usage: Usage = {"lookups": tally.lookups, "skipped_lines": tally.skipped_lines, "first": None, "last": None}
    if tally.first_time and tally.last_time:
        usage["first"] = _utc(tally.first_time)
        usage["last"] = _utc(tally.last_time)
    return usage


def _utc(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds")
