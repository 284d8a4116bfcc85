"""`runbook_history`: who changed a runbook, and when."""

from itertools import zip_longest

from typing_extensions import TypedDict

from runbook_gateway.catalog.history import unavailable
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.standing import standing_of
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.text import shorten
from runbook_gateway.tools.arguments import Arguments, Cursor, Runbook, Service
from runbook_gateway.tools.provenance import reviewed_branch
from runbook_gateway.tools.results import Named
from runbook_gateway.tools.revisions import why_incomplete
from runbook_gateway.tools.tool import Cost, Tool, costing
from runbook_gateway.tools.view import CallerView

HISTORY_PAGE = 20
_MESSAGE_CHARS = 120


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
    visible = _visible(view, past.revisions)
    # A cursor names a commit, so that new commits don't shift the pages.
    marks = [revision.commit.id if revision.commit else revision.summary.digest for revision, _ in visible]
    if arguments.cursor and arguments.cursor not in marks:
        raise Refusal("invalid_arguments", "That cursor is not from this runbook's history. Start without one.")
    start = marks.index(arguments.cursor) if arguments.cursor else 0
    end = start + HISTORY_PAGE
    warnings = []
    if not past.complete:
        warnings.append(f"Older revisions may be missing: {why_incomplete(entry)}.")
    standing = standing_of(entry)
    if entry.uncommitted:
        warnings.append("The newest revision is an uncommitted edit.")
    elif standing.merged is False:
        warnings.append(f"The newest revision is not merged into {reviewed_branch(entry)}.")
    if standing.is_behind:
        warnings.append(f"This checkout is behind: {reviewed_branch(entry)} has newer revisions.")
    if not entry.is_served:
        warnings.append("This runbook is retired, and none of its revisions is served.")
    return {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "revisions": [_row(revision, with_message) for revision, with_message in visible[start:end]],
        "complete": past.complete,
        "warnings": warnings,
        "next_cursor": marks[end] if end < len(marks) else None,
    }


def _visible(view: CallerView, revisions: list[Revision]) -> list[tuple[Revision, bool]]:
    """Each with whether its message may be shown. That of a move from a hidden service may name the service."""
    visible = []
    for revision, before in zip_longest(revisions, revisions[1:]):
        if view.can_see(revision):
            visible.append((revision, before is None or view.can_see(before)))
    return visible


def _row(revision: Revision, with_message: bool) -> PastRevision:
    row: PastRevision = {
        "revision": revision.label,
        "citation": safe_text(str(revision.citation)),
        "commit": None,
        "author": None,
        "updated_at": None,
        "message": None,
        "path": safe_text(revision.path),
    }
    commit = revision.commit
    if commit:
        row["commit"] = commit.id
        row["author"] = safe_text(commit.author)
        row["updated_at"] = commit.date
        if with_message:
            row["message"] = shorten(safe_text(commit.subject), _MESSAGE_CHARS)
    return row


TOOL = Tool(
    name="runbook_history",
    title="List a runbook's revisions",
    description="List who changed a runbook and when, newest first, across renames.",
    arguments=HistoryArguments,
    result=HistoryResult,
    run=runbook_history,
    cost=costing(Cost.GIT),
)
