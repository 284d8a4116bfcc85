"""Choosing among a runbook's own revisions, and the tools that list and compare them."""

import re
from itertools import islice
from typing import Any

from runbook_gateway.catalog.history import Revision, unavailable
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.masking import masked
from runbook_gateway.errors import Refusal
from runbook_gateway.gateway.arguments import DiffArguments, HistoryArguments
from runbook_gateway.gateway.results import DiffResult, HistoryResult, PastRevision
from runbook_gateway.gateway.view import MASKED, View
from runbook_gateway.ids import written_id
from runbook_gateway.text import shorten

HISTORY_PAGE = 20
DIFF_CHARS = 12_000
_CHANGES_SHOWN = 50
_ABBREVIATION = re.compile(r"[0-9a-fA-F]{7,64}")


def why_incomplete(entry: Entry) -> str:
    if entry.source.checkout is None or entry.uncommitted is None:
        return "this runbook is not in a Git repository that the gateway can read"
    return "the clone is shallow or partial. Fetch all of it, as with `git fetch --unshallow`"


def select(view: View, entry: Entry, wanted: str) -> Revision:
    """The revision that a digest, label or commit names. It is only ever compared, never given to Git."""
    past = view.history.past(entry)
    wanted = wanted.strip()
    digits = wanted.lower() if _ABBREVIATION.fullmatch(wanted) else None

    def is_named(revision: Revision) -> bool:
        names = revision.summary.digest, revision.commit.id if revision.commit else ""
        return revision.summary.label == wanted or bool(digits and any(name.startswith(digits) for name in names))

    visible = list(filter(view.can_see, past.revisions))
    found = list(filter(is_named, visible))
    if len({revision.summary.body_hash for revision in found}) > 1:
        citations = dict.fromkeys(str(revision.citation) for revision in found)
        message = "That revision could mean more than one text. Ask again with the digest after the @."
        raise Refusal("ambiguous_revision", message, islice(citations, 20))
    if found:
        return found[0]
    if not past.complete:
        raise unavailable(why_incomplete(entry))
    labels = dict.fromkeys(revision.summary.label or revision.summary.digest for revision in visible)
    message = f"{entry.id} has no such revision on the served branch. Its history lists those that it has."
    raise Refusal("unknown_revision", message, islice(labels, 5))


def runbook_history(view: View, arguments: HistoryArguments) -> HistoryResult:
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


def diff_runbook(view: View, arguments: DiffArguments) -> DiffResult:
    from runbook_gateway.documents.comparison import compare  # kept off the path to a first read
    from runbook_gateway.documents.differences import unified

    entry = view.served(arguments.service, arguments.runbook)
    before = select(view, entry, arguments.from_revision)
    after = select(view, entry, arguments.to_revision or entry.document.digest)
    old, new = view.document(entry, before), view.document(entry, after)
    comparison = compare(old, new)

    hunks = list(unified(old.body, new.body, old.first_line, new.first_line))
    diff = "\n".join([f"--- {before.citation}", f"+++ {after.citation}", *hunks, ""]) if hunks else ""
    warnings = [MASKED] if old.is_masked or new.is_masked else []
    if len(diff) > DIFF_CHARS:
        diff = diff[: diff.rfind("\n", 0, DIFF_CHARS) + 1]
        warnings.append("The unified diff is cut short. Read the changed sections at each revision.")
    commands = {kind: [shorten(c, 500) for c in found[:_CHANGES_SHOWN]] for kind, found in comparison.commands.items()}
    if commands != comparison.commands or len(comparison.sections) > _CHANGES_SHOWN:
        warnings.append(f"Only {_CHANGES_SHOWN} sections and commands of each kind are listed, long ones cut short.")
    return {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "from_citation": str(before.citation),
        "to_citation": str(after.citation),
        "warnings": warnings,
        "metadata": _visible_metadata(view, entry, comparison.metadata),
        "sections": [{"anchor": s.anchor, "change": s.change} for s in comparison.sections[:_CHANGES_SHOWN]],
        "commands": commands,
        "diff": diff,
    }


def _visible_metadata(view: View, entry: Entry, changes: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Without the aliases and replacements that name a hidden service."""

    def is_visible(written: str) -> bool:
        return view.catalog.can_see(written_id(written, entry.source.settings.prefix).service)

    def shown(key: str, value: Any) -> Any:
        if key == "aliases" and value:
            return list(filter(is_visible, value)) or None
        if key == "replaced_by" and value:
            return value if is_visible(value) else None
        return shorten(str(value), 500) if len(str(value)) > 500 else value

    filtered = {key: {side: shown(key, value) for side, value in change.items()} for key, change in changes.items()}
    kept = (
        item
        for item in filtered.items()
        if item[0] not in ("aliases", "replaced_by") or item[1]["from"] != item[1]["to"]
    )
    return dict(islice(kept, _CHANGES_SHOWN))
