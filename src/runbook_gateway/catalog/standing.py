"""How a checked-out text stands to the reviewed branch. Answered from the two logs, with no call to Git."""

from dataclasses import dataclass

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.state import Entry
from runbook_gateway.sources.lineage import Lineage, PageHistory, Version


@dataclass(frozen=True)
class Standing:
    # Whether the reviewed branch holds this text, or once held it. None where that is unknown.
    merged: bool | None
    # Whether that branch has changed or deleted the page in a way that this text lacks.
    is_behind: bool = False

    @property
    def is_in_step(self) -> bool:
        return self.merged is not False and not self.is_behind


_IN_STEP = Standing(merged=True)


def committed_version(entry: Entry) -> Version | None:
    """The version that the entry is or, if it has been edited since, that it continues."""
    checkout = entry.checkout
    if checkout is None or checkout.log is None:
        return None
    return checkout.log.wait().current.get(checkout.inner_path(entry.git_path))


def standing_of(entry: Entry, old: Version | None = None) -> Standing:
    """Of the entry's current text, or of its `old` version."""
    checkout = entry.checkout
    if checkout is None or entry.uncommitted is None:
        return Standing(merged=None)
    is_edit = entry.uncommitted and old is None
    if checkout.is_on_reviewed_commit and not is_edit:
        return _IN_STEP
    log = checkout.reviewed_log
    theirs = log.wait() if log else None
    if log is None or theirs is None or any(log.error for log in checkout.logs):
        # Wherever the reviewed branch is, a text that was never committed is not on it.
        return Standing(merged=False if is_edit else None)

    ours = committed_version(entry)
    exact = None if is_edit else old or ours
    # A blob's ID starts with the digest, unless it was committed with CRLF or a BOM.
    text = exact.blob if exact else entry.document.digest
    versions, newest = _counterpart(checkout, entry, ours, theirs)
    if newest and newest.blob.startswith(text):
        return _IN_STEP
    if any(version.blob.startswith(text) for version in versions):
        # An edit that goes back to an earlier text is behind in the same way as an old checkout.
        return Standing(merged=True, is_behind=True)

    our_blobs = {version.blob for version in ours.lineage.versions} if ours else set()
    is_behind = newest.blob not in our_blobs if newest else bool(versions and ours)
    if exact and exact.commit.id in log.scope.boundary:
        # A shallow clone cannot tell how its oldest commits are related.
        return Standing(merged=None, is_behind=False)
    return Standing(merged=False, is_behind=is_behind)


def newest_reviewed_path(entry: Entry) -> str | None:
    """Where the reviewed branch has this page now, if it does."""
    checkout = entry.checkout
    if checkout is None or checkout.reviewed_log is None:
        return None
    _, newest = _counterpart(checkout, entry, committed_version(entry), checkout.reviewed_log.wait())
    return checkout.outer_path(newest.path) if newest else None


def _counterpart(
    checkout: Checkout, entry: Entry, ours: Version | None, theirs: PageHistory
) -> tuple[list[Version], Version | None]:
    """The page's versions on the reviewed branch, and the newest unless it was deleted there."""
    lineage = _shared_lineage(ours, theirs)
    at_same_path = theirs.current.get(checkout.inner_path(entry.git_path))
    if lineage is None:
        # A squashed merge shares no commit with its branch, and an uncommitted move has only its text.
        newest = at_same_path or theirs.by_digest.get(entry.document.digest)
        return newest.lineage.versions if newest else [], newest
    return lineage.versions, theirs.tips.get(lineage) or at_same_path


def _shared_lineage(ours: Version | None, theirs: PageHistory) -> Lineage | None:
    """Found through the last version that both branches have, so that a rename on either does not matter."""
    if ours and theirs.current.get(ours.path) is ours:
        return ours.lineage
    while ours:
        shared = theirs.by_commit.get((ours.commit.id, ours.path))
        if shared:
            return shared
        ours = ours.previous
    return None
