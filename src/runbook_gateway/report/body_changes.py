"""When each runbook's body last changed. A move or an edit of the front matter is no change."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.revisions import Summary, summaries_of, summary_of
from runbook_gateway.catalog.state import Entry
from runbook_gateway.sources.lineage import Version

# Most pages are settled by their last two versions.
_FIRST_DEPTH = 2


class _Trail:
    """A walk back through one page's versions, for as long as they have today's body."""

    def __init__(self, entry: Entry, newest: Version) -> None:
        self.entry = entry
        self._body_hash = summary_of(entry.document).body_hash
        self._next: Version | None = newest
        # The oldest version so far that has today's body. None where that cannot be known.
        self.origin: Version | None = None

    @property
    def is_settled(self) -> bool:
        return self._next is None

    def ahead(self) -> Iterator[Version]:
        version = self._next
        while version:
            yield version
            version = version.previous

    def advance(self, depth: int, summaries: dict[str, Summary]) -> None:
        for version in islice(self.ahead(), depth):
            summary = summaries.get(version.blob)
            if summary is None:
                # The clone lacks that text, so it may be the same or not.
                self.origin = None
            if summary is None or summary.body_hash != self._body_hash:
                self._next = None
                return
            self.origin = version
            self._next = version.previous


def body_changes(checkout: Checkout, entries: list[Entry]) -> dict[Entry, datetime]:
    """Without those for which it is unknown, or whose body has an uncommitted edit. Raises GitError."""
    if checkout.log is None:
        return {}
    pages = checkout.moves.follow(checkout.log)
    trails = []
    for entry in entries:
        newest = pages.current.get(checkout.inner_path(entry.git_path))
        # A file that was moved but not yet committed is known by its content.
        newest = newest or pages.by_digest.get(entry.document.digest)
        if newest:
            trails.append(_Trail(entry, newest))
    _walk_together(checkout, trails)

    changes = {}
    for trail in trails:
        # At a shallow clone's oldest commit, every file looks new.
        if trail.origin and trail.origin.commit.id not in checkout.log.scope.boundary:
            changes[trail.entry] = datetime.fromisoformat(trail.origin.commit.date)
    return changes


def _walk_together(checkout: Checkout, trails: list[_Trail]) -> None:
    """One Git process reads a round's texts, and each round goes twice as deep as the last."""
    depth = _FIRST_DEPTH
    while trails:
        blobs = []
        for trail in trails:
            blobs += [version.blob for version in islice(trail.ahead(), depth)]
        summaries = summaries_of(checkout.repository, blobs)
        for trail in trails:
            trail.advance(depth, summaries)
        trails = [trail for trail in trails if not trail.is_settled]
        depth *= 2
