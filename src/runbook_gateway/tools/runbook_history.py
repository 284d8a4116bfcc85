"""`runbook_history`: who changed a runbook, and when."""

from typing_extensions import TypedDict

from runbook_gateway.catalog.history import Revision, unavailable
from runbook_gateway.documents.masking import masked
from runbook_gateway.errors import Refusal
from runbook_gateway.text import shorten
from runbook_gateway.tools.arguments import Arguments, Cursor, Runbook, Service
from runbook_gateway.tools.results import Named
from runbook_gateway.tools.revisions import why_incomplete
from runbook_gateway.tools.tool import Cost, Tool, costing
from runbook_gateway.tools.view import CallerView

HISTORY_PAGE = 20


class HistoryArguments(Arguments):
    service: Service
    runbook: Runbook = None
    cursor: Cursor = None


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


def runbook_history(view: CallerView, arguments: HistoryArguments) -> HistoryResult:
    entry = view.catalog.find(arguments.service, arguments.runbook)
    if entry.fault:
        view.catalog.require_served(entry)
    if entry.uncommitted is None:
        raise unavailable(why_incomplete(entry))
    past = view.history.past(entry)
    older: list[Revision | None] = [*past.revisions[1:], None]
    rows = [
        # The message of the commit that moved it here may name where it came from.
        _row(revision, with_message=before is None or view.can_see(before))
        for revision, before in zip(past.revisions, older, strict=False)
        if view.can_see(revision)
    ]
    # A cursor names a commit, so that new commits don't shift the pages.
    marks = [row["commit"] or row["citation"][-12:] for row in rows]
    if arguments.cursor and arguments.cursor not in marks:
        raise Refusal("invalid_arguments", "That cursor is not from this runbook's history. Start without one.")
    start = marks.index(arguments.cursor) if arguments.cursor else 0
    warnings = [] if past.complete else [f"Older revisions may be missing: {why_incomplete(entry)}."]
    if entry.uncommitted:
        warnings.append("The newest revision is an uncommitted edit.")
    if not entry.is_served:
        warnings.append("This runbook is retired, and none of its revisions is served.")
    return {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "revisions": rows[start : start + HISTORY_PAGE],
        "complete": past.complete,
        "warnings": warnings,
        "next_cursor": marks[start + HISTORY_PAGE] if start + HISTORY_PAGE < len(rows) else None,
    }


def _row(revision: Revision, with_message: bool) -> PastRevision:
    commit = revision.commit
    return {
        "revision": revision.summary.label or revision.summary.digest,
        "citation": str(revision.citation),
        "commit": commit and commit.id,
        "author": commit and commit.author,
        "updated_at": commit and commit.date,
        "message": shorten(masked(commit.subject), 120) if commit and with_message else None,
        "path": revision.path,
    }


TOOL = Tool(
    name="runbook_history",
    title="List a runbook's revisions",
    description="List who changed a runbook and when, newest first, across renames.",
    arguments=HistoryArguments,
    result=HistoryResult,
    run=runbook_history,
    cost=costing(Cost.GIT),
)
