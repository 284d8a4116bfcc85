"""One catalog, with each caller's view of it."""

import itertools
import threading
from copy import copy
from functools import lru_cache, partial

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
        # Set once every log is read and every long page is parsed, so that no read has to wait for either.
        self.is_ready = threading.Event()
        # Set once the warm-up has nothing left to index or parse.
        self.is_warm = threading.Event()
        self._full_view = CallerView(catalog, policy, searcher, self.is_ready)
        self._restricted_view = lru_cache(_MAX_VIEWS)(partial(_restricted, self._full_view))

    def view(self, visibility: Visibility = None) -> CallerView:
        if visibility is None:
            return self._full_view
        return self._restricted_view(visibility)

    def renumbered(self) -> "Snapshot":
        """With all that was worked out for this one, for when only the time of the last fetch has changed."""
        snapshot = copy(self)
        snapshot.number = next(_numbers)
        return snapshot


def _restricted(full_view: CallerView, visibility: frozenset[str]) -> CallerView:
    return full_view.over(full_view.catalog.restricted(visibility))
