"""What each tool returns. The output schemas are generated from these."""

from typing import Any, Literal

from typing_extensions import TypedDict

from runbook_gateway.catalog.alerts import MatchedBy
from runbook_gateway.catalog.state import Sync
from runbook_gateway.documents.front_matter import Status


class SectionName(TypedDict):
    anchor: str
    title: str


class LinkTarget(TypedDict):
    href: str
    service: str | None
    runbook: str | None
    section: str | None
    url: str | None


class Provenance(TypedDict):
    source: str
    path: str
    commit: str | None
    author: str | None
    updated_at: str | None
    uncommitted: bool | None
    url: str | None


class Freshness(TypedDict):
    review: Literal["current", "overdue", "unknown"]
    review_due: str | None
    source: Sync
    synced_at: str | None


class Named(TypedDict):
    service: str
    runbook: str | None


class Reading(Named):
    title: str
    status: Status
    owner: str | None
    revision: str
    citation: str
    warnings: list[str]
    text: str
    sections: list[SectionName]
    links: list[LinkTarget]
    provenance: Provenance
    freshness: Freshness
    next_cursor: str | None


class Described(Named):
    title: str
    path: str


class Listed(Described):
    revision: str
    status: Status


class Unavailable(TypedDict):
    service: str | None
    runbook: str | None
    path: str | None
    error: str
    message: str


class Listing(TypedDict):
    runbooks: list[Listed]
    unavailable: list[Unavailable]
    partial: bool
    warnings: list[str]
    next_cursor: str | None


class Pointer(Described):
    section: str | None
    citation: str


class SearchHit(Pointer):
    snippet: str
    match: Literal["strong", "weak"]


class SearchResult(TypedDict):
    warnings: list[str]
    results: list[SearchHit]
    mode: Literal["keyword", "hybrid"]
    partial: bool


class AlertMatch(Pointer):
    matched_by: MatchedBy


class Rule(TypedDict):
    alert: str
    expression: str
    pending_for: str | None
    labels: dict[str, str]
    annotations: dict[str, str]


class AlertResult(TypedDict):
    matches: list[AlertMatch]
    warnings: list[str]
    rule: Rule | None
    reading: Reading | None


class PastRevision(TypedDict):
    revision: str
    citation: str
    commit: str | None
    author: str | None
    updated_at: str | None
    message: str | None
    path: str


class HistoryResult(Named):
    revisions: list[PastRevision]
    complete: bool
    warnings: list[str]
    next_cursor: str | None


class SectionChanged(TypedDict):
    anchor: str
    change: Literal["added", "removed", "modified", "moved"]


class DiffResult(Named):
    from_citation: str
    to_citation: str
    warnings: list[str]
    metadata: dict[str, dict[str, Any]]
    sections: list[SectionChanged]
    commands: dict[str, list[str]]
    diff: str


class Verification(TypedDict):
    citation: str
    status: Literal["current", "section_unchanged", "superseded", "withdrawn"]
    message: str
    quote_found: bool | None
    current_citation: str | None
    commit: str | None
    replaced_by: str | None
    warnings: list[str]
    text: str | None
