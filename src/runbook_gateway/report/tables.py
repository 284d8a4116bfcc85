"""The report as people read it: a few tables, with what to do next at the top."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from runbook_gateway.report.format import MissRow, Report, RunbookRow
from runbook_gateway.text import counted

_LONG_UNCHANGED = timedelta(days=365)
_DATE_CHARS = len("2027-01-31")


class Name(str):
    """Text from a log or a repository, which must be shown as it is. A plain `str` is our own wording."""


Cell = Name | str | int


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    # The column whose numbers are drawn as bars.
    measure: str | None = None


@dataclass
class _Workload:
    runbooks: int = 0
    reads: int = 0
    # Each with the most pressing first.
    to_write: list[str] = field(default_factory=list)
    to_review: list[str] = field(default_factory=list)

    @property
    def tasks(self) -> list[str]:
        return self.to_write + self.to_review


def summary_of(report: Report) -> str:
    runbooks = counted(len(report["runbooks"]), "runbook")
    usage = report["usage"]
    if usage is None:
        return f"{runbooks}. With a usage log, this report also shows what on-call could not find."
    summary = f"{runbooks}, and {counted(usage['lookups'], 'lookup')}"
    if usage["first"] and usage["last"]:
        summary += f" from {_day(usage['first'])} to {_day(usage['last'])}"
    if usage["skipped_lines"]:
        summary += f" ({counted(usage['skipped_lines'], 'other line')} skipped)"
    return summary + "."


def tables_of(report: Report) -> list[Table]:
    """Only those that have rows."""
    most_read = sorted(report["runbooks"], key=_most_read_then_oldest)
    tables = [
        _to_write(report),
        _to_review(most_read),
        Table("Alerts without a runbook", ["alert"], [[Name(name)] for name in report["alerts_without_runbook"]]),
    ]
    # Where nobody uses owners, having none is no gap.
    if any(runbook["owner"] for runbook in most_read):
        tables += [_without_owner(most_read), _by_owner(report["missed"], most_read)]
    else:
        tables = [_without_column(table, "owner") for table in tables]
    tables.append(_since_answered(report))
    if report["usage"] is None:
        tables = [_without_column(table, "reads") for table in tables]
    return [table for table in tables if table.rows]


def _most_read_then_oldest(runbook: RunbookRow) -> tuple[int, str]:
    return -runbook["reads"], runbook["changed_at"] or ""


def needs_review(runbook: RunbookRow) -> bool:
    if runbook["review"] == "overdue":
        return True
    # Someone has vouched for it, however old it is.
    if runbook["review"] == "current" or runbook["changed_at"] is None:
        return False
    return datetime.fromisoformat(runbook["changed_at"]) < datetime.now(UTC) - _LONG_UNCHANGED


def _to_write(report: Report) -> Table:
    rows: list[list[Cell]] = []
    for miss in report["missed"]:
        rows.append([miss["count"], Name(miss["text"]), _how_it_failed(miss), _owner(miss["owner"])])
    return Table("Runbooks to write", ["missed", "looked for", "as", "owner"], rows, measure="missed")


def _how_it_failed(miss: MissRow) -> str:
    if miss["kind"] == "alert":
        return "an alert"
    if miss["kind"] == "service":
        return "an ID"
    return "a search, no hit read" if miss["offered"] else "a search, no hits"


def _to_review(runbooks: list[RunbookRow]) -> Table:
    rows: list[list[Cell]] = []
    for runbook in filter(needs_review, runbooks):
        if runbook["review"] == "overdue":
            reason = f"overdue since {runbook['review_due']}"
        else:
            reason = f"unchanged since {_day(runbook['changed_at'] or '')}"
        rows.append([runbook["reads"], Name(runbook["id"]), reason, _owner(runbook["owner"])])
    return Table("Runbooks to review", ["reads", "runbook", "why", "owner"], rows, measure="reads")


def _without_owner(runbooks: list[RunbookRow]) -> Table:
    rows: list[list[Cell]] = [[runbook["reads"], Name(runbook["id"])] for runbook in runbooks if not runbook["owner"]]
    return Table("Runbooks with no owner", ["reads", "runbook"], rows, measure="reads")


def _by_owner(missed: list[MissRow], runbooks: list[RunbookRow]) -> Table:
    workloads: dict[str | None, _Workload] = defaultdict(_Workload)
    for runbook in runbooks:
        workload = workloads[runbook["owner"]]
        workload.runbooks += 1
        workload.reads += runbook["reads"]
        if needs_review(runbook):
            workload.to_review.append(runbook["id"])
    for miss in missed:
        workloads[miss["owner"]].to_write.append(miss["text"])

    rows: list[list[Cell]] = []
    for owner in sorted(workloads, key=lambda owner: -len(workloads[owner].tasks)):
        workload = workloads[owner]
        counts = [workload.runbooks, workload.reads, len(workload.to_write), len(workload.to_review)]
        first_task = Name(workload.tasks[0]) if workload.tasks else ""
        rows.append([_owner(owner) or "nobody", *counts, first_task])
    return Table("By owner", ["owner", "runbooks", "reads", "to write", "to review", "start with"], rows)


def _since_answered(report: Report) -> Table:
    rows: list[list[Cell]] = []
    for miss in report["since_answered"]:
        rows.append([miss["count"], Name(miss["text"]), Name(miss["runbook"])])
    return Table("Missed, but found today", ["missed", "looked for", "runbook"], rows)


def _without_column(table: Table, column: str) -> Table:
    if column not in table.columns:
        return table
    place = table.columns.index(column)
    columns = [name for name in table.columns if name != column]
    return table._replace(columns=columns, rows=[row[:place] + row[place + 1 :] for row in table.rows])


def _owner(owner: str | None) -> Cell:
    return Name(owner) if owner else ""


def _day(time: str) -> str:
    return time[:_DATE_CHARS]
