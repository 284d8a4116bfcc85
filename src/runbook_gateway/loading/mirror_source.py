"""A source that is a folder of a remote repository."""

import posixpath
from dataclasses import replace

from runbook_gateway.catalog.state import SourceState, Sync
from runbook_gateway.loading.checkouts import CheckoutMaker
from runbook_gateway.loading.commits import read_commit
from runbook_gateway.loading.pages import PageReader, Place, is_page
from runbook_gateway.loading.source import Source
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.git import GitError
from runbook_gateway.sources.mirror import Mirror
from runbook_gateway.sources.refs import Branch, Depth, Position, shallow_boundary


class MirrorSource(Source):
    mirror: Mirror

    def __init__(self, settings: SourceSettings, url: str, with_history: bool) -> None:
        super().__init__(settings)
        self.mirror = Mirror(url, settings.ref)
        self._url = url
        path = posixpath.normpath("/" + settings.path).strip("/")
        self._place = Place.of_file(path) if is_page(path) else Place(path)
        self._checkouts = CheckoutMaker(self.mirror.repository, (path,), with_history)
        self._pages = PageReader(settings)
        self._state: SourceState | None = None
        self._fetch_mark: int | None = None

    def _read(self) -> SourceState:
        # Read before the commit, so that a fetch which ends meanwhile is not called in sync too soon.
        sync: Sync = "sync_failed" if self.mirror.error else "in_sync"
        try:
            state = self._at_last_fetch()
        except GitError:
            self.mirror.suspect_damage()
            raise
        if state.sync != sync:
            state = replace(state, sync=sync, last_fetch=self.mirror.last_success)
        self._state = state
        return state

    def _at_last_fetch(self) -> SourceState:
        last = self._state
        fetch_mark = self.mirror.fetch_mark()
        needs_a_log = last is not None and any(log.is_due_a_retry for log in last.logs)
        if last and fetch_mark == self._fetch_mark and not needs_a_log:
            return last
        if needs_a_log:
            self.mirror.suspect_damage()
        head = self.mirror.commit()
        if head is None:
            raise GitError(self.mirror.error or "its cache was removed, and is about to be fetched again")
        if not last or not last.checkout or last.checkout.head != head or needs_a_log:
            last = self._at(head)
        self._fetch_mark = fetch_mark
        return last

    def _at(self, head: str) -> SourceState:
        boundary = shallow_boundary(self.mirror.repository.root)
        position = Position(head, Branch(self.settings.ref, head), (self._url,), Depth(boundary))
        checkout = self._checkouts.checkout_at(position, self.settings)
        return read_commit(self.settings, checkout, self._place, self._pages)
