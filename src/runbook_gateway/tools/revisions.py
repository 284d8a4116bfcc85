"""Choosing among a runbook's own revisions, on the served branch and on the reviewed one."""

import re
from itertools import islice
from typing import NamedTuple

from runbook_gateway.catalog.history import unavailable
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.standing import newest_reviewed_path, standing_of
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId
from runbook_gateway.tools.provenance import reviewed_branch
from runbook_gateway.tools.view import CallerView

_ABBREVIATION = re.compile(r"[0-9a-fA-F]{7,64}")


class Chosen(NamedTuple):
    """A text, with the view and the entry that it belongs to: the checkout's, or the reviewed branch's."""

    view: CallerView
    entry: Entry
    # None for the entry's current text.
    revision: Revision | None = None

    @property
    def document(self) -> Document:
        """Raises Refusal."""
        return self.view.document(self.entry, self.revision)


def why_incomplete(entry: Entry) -> str:
    if entry.checkout is None or entry.uncommitted is None:
        return "this runbook is not in a Git repository that the gateway can read"
    return "the clone is shallow or partial. Fetch all of it, as with `git fetch --unshallow`"


def served(view: CallerView, service: str, runbook: str | None) -> Entry:
    """Raises Refusal, which never denies a runbook that only this checkout lacks."""
    try:
        return view.served(service, runbook)
    except Refusal as refusal:
        reviewed = view.reviewed if refusal.code.startswith("unknown_") and view.is_off_reviewed_branch else None
        entry = reviewed.catalog.named(RunbookId(service, runbook)) if reviewed else None
        if entry and entry.is_served:
            refusal.message = lacking_here(entry)
        raise


def lacking_here(reviewed: Entry) -> str:
    """In place of "there is no runbook", for one that only the reviewed branch has."""
    citation = Citation(reviewed.id, reviewed.document.digest)
    return (
        f"This checkout lacks that runbook, but {reviewed_branch(reviewed)} has it. "
        f"Update the checkout, or get its text by verifying the citation {citation}."
    )


def choose(view: CallerView, entry: Entry, wanted: str) -> Chosen:
    """The revision that a digest, label or commit names. Raises Refusal.

    Where the checkout differs from the reviewed branch, that branch answers for its own revisions, so that unmerged
    text never supersedes them.
    """
    counterpart = _on_reviewed_branch(view, entry)
    try:
        own = Chosen(view, entry, _select(view, entry, wanted))
    except Refusal as refusal:
        if counterpart is None or refusal.code == "ambiguous_revision":
            raise
        try:
            return counterpart._replace(revision=_select(counterpart.view, counterpart.entry, wanted))
        except Refusal:
            raise refusal from None
    assert own.revision
    digest = own.revision.summary.digest
    if counterpart is None or digest == entry.document.digest:
        return own
    for revision in counterpart.view.history.past(counterpart.entry).revisions:
        if revision.summary.digest == digest and view.can_see(revision):
            return counterpart._replace(revision=revision)
    return own


def _on_reviewed_branch(view: CallerView, entry: Entry) -> Chosen | None:
    """None unless that branch serves this runbook with another text."""
    if standing_of(entry).is_in_step:
        return None
    path = newest_reviewed_path(entry)
    reviewed = view.reviewed if path else None
    if reviewed is None:
        return None
    for other in reviewed.catalog.served:
        if other.git_path == path and other.source.settings is entry.source.settings:
            return Chosen(reviewed, other)
    return None


def _select(view: CallerView, entry: Entry, wanted: str) -> Revision:
    """`wanted` is only ever compared, and never given to Git."""
    past = view.history.past(entry)
    visible = [revision for revision in past.revisions if view.can_see(revision)]
    found = [revision for revision in visible if _is_named(revision, wanted.strip())]
    if len({revision.summary.body_hash for revision in found}) > 1:
        citations = dict.fromkeys(str(revision.citation) for revision in found)
        message = "That revision could mean more than one text. Ask again with the digest after the @."
        raise Refusal("ambiguous_revision", message, islice(citations, 20))
    if found:
        return found[0]
    if not past.complete:
        raise unavailable(why_incomplete(entry))
    labels = dict.fromkeys(revision.label for revision in visible)
    message = f"{entry.id} has no such revision on the served branch. Its history lists those that it has."
    raise Refusal("unknown_revision", message, islice(labels, 5))


def _is_named(revision: Revision, name: str) -> bool:
    if revision.summary.label == name:
        return True
    if not _ABBREVIATION.fullmatch(name):
        return False
    digits = name.lower()
    return revision.summary.digest.startswith(digits) or bool(revision.commit and revision.commit.id.startswith(digits))
