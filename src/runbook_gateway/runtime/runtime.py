"""The current snapshot, each caller's view of it, and the background work that keeps it ready."""

import itertools
import math
import threading
from collections.abc import Callable
from contextlib import suppress

from runbook_gateway.catalog.catalog import Catalog, Visibility
from runbook_gateway.loading.loader import Loader
from runbook_gateway.runtime.watcher import Reloader
from runbook_gateway.search.searcher import Searcher
from runbook_gateway.settings import Settings
from runbook_gateway.sources.git import GitError
from runbook_gateway.tools.view import CallerView

_RETRY_SECONDS = 60
_MAX_VIEWS = 256
# Let the first request through before competing with it.
_WARM_UP_DELAY_SECONDS = 0.2
_numbers = itertools.count()


class Snapshot:
    def __init__(self, catalog: Catalog, settings: Settings, searcher: Searcher) -> None:
        self.number = next(_numbers)
        self.catalog = catalog
        self._policy, self._searcher = settings.policy, searcher
        self._views: dict[Visibility, CallerView] = {}

    def view(self, visibility: Visibility = None) -> CallerView:
        view = self._views.get(visibility)
        if view is None:
            if len(self._views) >= _MAX_VIEWS:
                self._views.clear()
            catalog = self.catalog if visibility is None else self.catalog.restricted(visibility)
            view = self._views[visibility] = CallerView(catalog, self._policy, self._searcher)
        return view


class Runtime:
    def __init__(self, settings: Settings, with_history: bool = True) -> None:
        """Raises SetupError."""
        self.settings = settings
        self.loader = Loader(settings, with_history)
        self.searcher = Searcher(settings.search)
        self.snapshot = Snapshot(self.loader.first_load(), settings, self.searcher)
        # Called, from a background thread, with the old and the new snapshot.
        self.listeners: list[Callable[[Snapshot, Snapshot], None]] = []
        self.reloader = Reloader(self.loader, self.snapshot.catalog, self._publish)
        self._wakers: list[threading.Event] = []
        self._embedding: threading.Thread | None = None
        self._stopping = threading.Event()

    def start(self) -> None:
        self.reloader.start()
        self._repeat(self._warm)
        if self.settings.search.semantic:
            self._embedding = self._repeat(self._embed)

    def stop(self) -> None:
        self._stopping.set()
        for wake in self._wakers:
            wake.set()
        self.reloader.stop()
        if self._embedding:
            # ONNX Runtime aborts the process if it is at work when the interpreter exits.
            self._embedding.join(2)

    def fetch(self, patience: float = math.inf) -> None:
        """For commands, which have no background: fetch every remote at once, and wait."""
        remotes = [(reader.mirror, reader.settings) for reader in self.loader.readers if reader.mirror]
        fetches = [
            threading.Thread(target=m.fetch, args=[min(patience, s.timeout_seconds)], daemon=True) for m, s in remotes
        ]
        for thread in fetches:
            thread.start()
        try:
            for thread in fetches:
                thread.join()
        finally:
            for mirror, _ in remotes:
                mirror.stop()
        if remotes:
            self._publish(self.loader.load())

    def _publish(self, catalog: Catalog) -> None:
        # Readers keep the old snapshot until the new one can answer without waiting for Git.
        _read_logs(catalog)
        old, self.snapshot = self.snapshot, Snapshot(catalog, self.settings, self.searcher)
        for wake in self._wakers:
            wake.set()
        for listener in self.listeners:
            listener(old, self.snapshot)

    def _repeat(self, work: Callable[[Snapshot], bool]) -> threading.Thread:
        """Do `work` in the background for each new snapshot, and again later if it fails."""
        self._wakers.append(wake := threading.Event())

        def loop() -> None:
            while not self._stopping.wait(_WARM_UP_DELAY_SECONDS):
                wake.clear()
                done = work(self.snapshot)
                if not self._stopping.is_set():
                    wake.wait(None if done else _RETRY_SECONDS)

        thread = threading.Thread(target=loop, daemon=True)
        thread.start()
        return thread

    def _warm(self, snapshot: Snapshot) -> bool:
        """Do ahead of time what requests would otherwise do on first use."""
        catalog = snapshot.catalog
        _read_logs(catalog)
        with suppress(GitError):  # whoever asks for history meets the same error, and is told
            for source in catalog.sources:
                snapshot.view().history.of(source)
        for entry in catalog.served:
            if not entry.document.is_outlined:
                self.reloader.wait_until_idle()
                entry.document.outline  # noqa: B018
        if self.settings.access is None:
            self.searcher.build_index(catalog, self.reloader.wait_until_idle)
        return True

    def _embed(self, snapshot: Snapshot) -> bool:
        return self.searcher.build_vectors(snapshot.catalog, lambda *_: not self._stopping.is_set())


def _read_logs(catalog: Catalog) -> None:
    for source in catalog.sources:
        if source.log:
            source.log.files  # noqa: B018
