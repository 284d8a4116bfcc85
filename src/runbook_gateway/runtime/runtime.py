"""The one owner of the life cycle: it holds the current snapshot, and runs all background work."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.documents.document import Document
from runbook_gateway.loading.loader import Loader
from runbook_gateway.loading.source import Source
from runbook_gateway.runtime.reporting import report
from runbook_gateway.runtime.snapshot import Snapshot
from runbook_gateway.runtime.tasks import BackgroundTask, Stopped
from runbook_gateway.runtime.watcher import Watcher
from runbook_gateway.search.searcher import Searcher
from runbook_gateway.settings import Settings
from runbook_gateway.sources.git import GitError
from runbook_gateway.sources.mirror import Mirror

logger = logging.getLogger(__name__)
POLL_SECONDS = 1.0
# On a very large or slow folder, polling takes no more than this share of the time.
_POLLING_SHARE = 0.03
# Let the first request through before competing with it.
_WATCH_DELAY_SECONDS = 0.1
_WARM_UP_DELAY_SECONDS = 0.2
_FIRST_FETCH_SECONDS = 5
_MODEL_RETRY_SECONDS = 60
_STOP_SECONDS = 2
_SLOW_TO_PARSE_CHARS = 100_000
_FEW_PAGES = 50


class Runtime:
    def __init__(self, settings: Settings, with_history: bool = True) -> None:
        """Raises SetupError."""
        self.settings = settings
        self.loader = Loader(settings, with_history)
        self.searcher = Searcher(settings.search)
        self.snapshot = Snapshot(self.loader.first_load(), settings.policy, self.searcher)
        # Called, from a background thread, with the old and the new snapshot.
        self.listeners: list[Callable[[Snapshot, Snapshot], None]] = []
        self.remotes = {source: source.mirror for source in self.loader.sources if source.mirror}

        self._stopping = threading.Event()
        self._reloading = threading.Lock()
        self._watcher = Watcher(lambda: self.loader.watched_paths, self._stopping)
        self._poll_seconds = POLL_SECONDS
        self._sync_times = _sync_times(self.snapshot.catalog)
        self._first_fetches = {source: threading.Event() for source in self.remotes}
        self._first_fetch_deadline = 0.0
        # Run again for each new snapshot.
        self._preparations = [BackgroundTask("warm-up", self._warm_up, _WARM_UP_DELAY_SECONDS)]
        if settings.search.semantic:
            self._preparations.append(BackgroundTask("embedding", self._embed, _WARM_UP_DELAY_SECONDS))
        self._tasks = [BackgroundTask("reload", self._watch), *self._preparations]
        for source, mirror in self.remotes.items():
            self._tasks.append(BackgroundTask("fetch", partial(self._refresh, source, mirror)))

    @property
    def is_healthy(self) -> bool:
        if any(task.is_failing for task in self._tasks):
            return False
        return all(source.is_healthy for source in self.snapshot.catalog.sources)

    @property
    def awaits_first_fetch(self) -> bool:
        """Whether a source that cannot be read yet may be there in a moment."""
        is_early = time.monotonic() < self._first_fetch_deadline
        return is_early and not all(fetch.is_set() for fetch in self._first_fetches.values())

    def wait_for_first_fetch(self) -> None:
        for fetch in self._first_fetches.values():
            fetch.wait(self._first_fetch_deadline - time.monotonic())

    def start(self) -> None:
        self._first_fetch_deadline = time.monotonic() + _FIRST_FETCH_SECONDS
        for task in self._tasks:
            task.start()

    def stop(self) -> None:
        self._stopping.set()
        for task in self._tasks:
            task.stop()
        for mirror in self.remotes.values():
            mirror.stop()
        # The native watcher and ONNX Runtime must not be at work when the interpreter exits.
        deadline = time.monotonic() + _STOP_SECONDS
        for task in self._tasks:
            task.join(deadline - time.monotonic())

    def fetch(self, patience: float = math.inf) -> None:
        """For commands, which have no background: fetch every remote at once, and wait."""
        fetches = []
        for source, mirror in self.remotes.items():
            timeout = min(patience, source.settings.timeout_seconds)
            fetches.append(threading.Thread(target=mirror.fetch, args=[timeout], daemon=True))
        try:
            for thread in fetches:
                thread.start()
            for thread in fetches:
                thread.join()
        finally:
            for mirror in self.remotes.values():
                mirror.stop()
        if fetches:
            self._publish(self.loader.load())

    def reload(self) -> None:
        with self._reloading:
            started = time.thread_time()
            catalog = self.loader.load()
            if catalog is not self.snapshot.catalog:
                report(catalog, self.snapshot.catalog)
                self._publish(catalog)
                self._poll_seconds = POLL_SECONDS
                return
            self._poll_seconds = max(POLL_SECONDS, (time.thread_time() - started) / _POLLING_SHARE)
            sync_times = _sync_times(catalog)
            if sync_times != self._sync_times:
                self._sync_times = sync_times
                self.snapshot = self.snapshot.renumbered()

    def _publish(self, catalog: Catalog) -> None:
        # Readers keep the old snapshot until the new one can answer without waiting for Git.
        _read_logs(catalog)
        old = self.snapshot
        snapshot = Snapshot(catalog, self.settings.policy, self.searcher)
        # While a warm-up runs, it may hold the index and be waiting for this reload.
        if old.is_warm.is_set():
            self._keep_warm(snapshot)
        if not _long_and_unparsed(catalog):
            snapshot.is_ready.set()
        self.snapshot = snapshot
        for task in self._preparations:
            task.wake()
        for listener in self.listeners:
            listener(old, self.snapshot)

    def _keep_warm(self, snapshot: Snapshot) -> None:
        """Parse the few pages that an edit changed before anyone asks, so that searches stay on the event loop."""
        unparsed = [entry.document for entry in snapshot.catalog.served if not entry.document.is_outlined]
        if any(len(document.body) > _SLOW_TO_PARSE_CHARS for document in unparsed):
            # Otherwise every search would wait for it.
            self.searcher.build_index(snapshot.catalog, lambda: None)
        if len(unparsed) <= _FEW_PAGES:
            for document in unparsed:
                _ = document.outline
            snapshot.is_warm.set()

    def _watch(self) -> float:
        self._stopping.wait(_WATCH_DELAY_SECONDS)
        try:
            while True:
                self._watcher.wait(self._poll_seconds)
                if self._stopping.is_set():
                    raise Stopped
                self.reload()
        finally:
            self._watcher.close()

    def _refresh(self, source: Source, mirror: Mirror) -> float:
        reported = mirror.error
        mirror.fetch(source.settings.timeout_seconds)
        self._give_way()
        if mirror.error and mirror.error != reported:
            logger.warning("Source %s could not be fetched: %s", source.settings.name, mirror.error)
        self.reload()
        self._first_fetches[source].set()
        return source.settings.refresh_seconds

    def _give_way(self) -> None:
        """For long work to call often. A reload that shares the interpreter with it takes ten times as long."""
        with self._reloading:
            if self._stopping.is_set():
                raise Stopped

    def _warm_up(self) -> None:
        """Do ahead of time what requests would otherwise do on first use."""
        snapshot = self.snapshot
        catalog = snapshot.catalog
        _read_logs(catalog)
        # First, since until then every read takes a thread, and a busy server leaves this one little time.
        for document in _long_and_unparsed(catalog):
            self._give_way()
            _ = document.outline
        snapshot.is_ready.set()
        self.searcher.build_index(catalog, self._give_way)
        for entry in catalog.served:
            if not entry.document.is_outlined:
                self._give_way()
                _ = entry.document.outline
            if self.snapshot.catalog is not catalog:
                return
        snapshot.is_warm.set()
        for source in catalog.sources:
            for checkout in source.checkouts:
                for log in checkout.logs:
                    # Whoever asks for history tries again, and is told if it fails again.
                    with suppress(GitError):
                        checkout.moves.follow(log)

    def _embed(self) -> float | None:
        is_done = self.searcher.build_vectors(self.snapshot.catalog, lambda *_: not self._stopping.is_set())
        return None if is_done else _MODEL_RETRY_SECONDS


def _read_logs(catalog: Catalog) -> None:
    for source in catalog.sources:
        for log in source.logs:
            log.wait()


def _long_and_unparsed(catalog: Catalog) -> list[Document]:
    documents = []
    for entry in catalog.served:
        if entry.is_long and not entry.is_parsed:
            documents += entry.pages
    return documents


def _sync_times(catalog: Catalog) -> list[str | None]:
    return [source.synced_at for source in catalog.sources]
