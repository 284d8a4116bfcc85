"""One catalog, with each caller's view of it."""

import itertools
import threading
from copy import copy

from cachetools import LRUCache

from runbook_gateway.catalog.catalog import Catalog, Visibility
from runbook_gateway.search.searcher import Searcher
from runbook_gateway.settings import Policy
from runbook_gateway.tools.view import CallerView

_MAX_VIEWS = 1024
_numbers = itertools.count()


class Snapshot:
    def __init__(self, catalog: Catalog, policy: Policy, searcher: Searcher) -> None:
        # Answers from snapshots of one number are the same.
        self.number = next(_numbers)
        self.catalog = catalog
        # Set once every page is parsed and every log is read, so that no read has to wait for either.
        self.is_warm = threading.Event()
        self._full_view = CallerView(catalog, policy, searcher, self.is_warm)
        self._views: LRUCache[frozenset[str], CallerView] = LRUCache(_MAX_VIEWS)
        self._views_lock = threading.Lock()

    def view(self, visibility: Visibility = None) -> CallerView:
        if visibility is None:
            return self._full_view
        with self._views_lock:
            if visibility not in self._views:
                self._views[visibility] = self._full_view.over(self.catalog.restricted(visibility))
            return self._views[visibility]

    def renumbered(self) -> "Snapshot":
        """With all that was worked out for this one, for when only the time of the last fetch has changed."""
        snapshot = copy(self)
        snapshot.number = next(_numbers)
        return snapshot
