"""The report's JSON, from which its other forms are made. docs/report.md explains the fields."""

from typing import Literal, TypedDict

from runbook_gateway.usage.format import Kind


class RunbookRow(TypedDict):
    id: str
    owner: str | None
    changed_at: str | None
    review: Literal["current", "overdue", "unknown"]
    review_due: str | None
    alerts: list[str]
    reads: int


class MissRow(TypedDict):
    kind: Kind
    text: str
    count: int
    last_seen: str
    owner: str | None
    # The first of a search's hits, when none of them was read.
    offered: str | None


class AnsweredRow(TypedDict):
    kind: Kind
    text: str
    count: int
    runbook: str


class Usage(TypedDict):
    lookups: int
    skipped_lines: int
    first: str | None
    last: str | None


class Report(TypedDict):
    runbooks: list[RunbookRow]
    alerts_without_runbook: list[str]
    missed: list[MissRow]
    since_answered: list[AnsweredRow]
    # None if there was no log.
    usage: Usage | None
    warnings: list[str]
