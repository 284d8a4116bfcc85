"""Keeping a catalog fresh: watching folders, fetching remotes, and swapping in each new snapshot."""

import logging
import os
import threading
import time
from collections.abc import Callable

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.loading.alert_rule_files import fixed_part
from runbook_gateway.loading.loader import Loader
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.mirror import Mirror

logger = logging.getLogger(__name__)
POLL_SECONDS = 1.0
# On a very large or slow folder, polling takes no more than this share of the time.
_POLLING_SHARE = 0.03
# Let the first request through before competing with it.
_START_DELAY_SECONDS = 0.1


class Reloader:
    """File events make a reload prompt. Polling catches the rest: commits, link swaps and silent mounts."""

    def __init__(self, loader: Loader, catalog: Catalog, publish: Callable[[Catalog], None]) -> None:
        self._loader, self._catalog, self._publish = loader, catalog, publish
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="watch", daemon=True)
        self._next_poll = 0.0

    def start(self) -> None:
        self._watcher.start()
        for reader in self._loader.readers:
            if reader.mirror:
                threading.Thread(target=self._fetch, args=(reader.mirror, reader.settings), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        for reader in self._loader.readers:
            if reader.mirror:
                reader.mirror.stop()
        # The native watcher must not outlive the interpreter.
        self._watcher.join(2)

    def wait_until_idle(self) -> None:
        """For other background work: a scan that shares the interpreter with it takes ten times as long."""
        with self._lock:
            pass

    def reload(self) -> None:
        with self._lock:
            started = time.thread_time()
            try:
                catalog = self._loader.load()
                cost = time.thread_time() - started
                if catalog is not self._catalog:
                    report(catalog, self._catalog)
                    self._publish(catalog)
                    self._catalog, cost = catalog, 0
            except Exception:
                logger.exception("A reload failed, and will be tried again")
                cost = 0
            self._next_poll = time.monotonic() + max(POLL_SECONDS, cost / _POLLING_SHARE)

    def _fetch(self, mirror: Mirror, settings: SourceSettings) -> None:
        reported = None
        while not self._stopping.is_set():
            mirror.fetch(settings.timeout_seconds)
            if self._stopping.is_set():
                return
            if mirror.error and mirror.error != reported:
                logger.warning("Source %s could not be fetched: %s", settings.name, mirror.error)
            reported = mirror.error
            self.reload()
            self._stopping.wait(settings.refresh_seconds)

    def _places(self) -> list[str]:
        paths = [reader.settings.path for reader in self._loader.readers if not reader.mirror]
        paths += map(fixed_part, self._loader.alert_rule_reader.patterns)
        return sorted({os.path.realpath(path) for path in paths if os.path.exists(path)})

    def _watch(self) -> None:
        self._stopping.wait(_START_DELAY_SECONDS)
        unwatchable: list[str] = []
        while not self._stopping.is_set():
            places = self._places()
            if places and places != unwatchable:
                try:
                    self._follow_events(places)
                    continue
                except FileNotFoundError:
                    pass  # it has just gone
                except (OSError, RuntimeError) as error:
                    logger.warning("Changes are seen by polling only, since file events failed: %s", error)
                    unwatchable = places
            self._stopping.wait(max(POLL_SECONDS, self._next_poll - time.monotonic()))
            self.reload()

    def _follow_events(self, places: list[str]) -> None:
        """Returns when the places to watch have changed, or it is time to stop."""
        import watchfiles

        def identities() -> list[tuple[str, int]]:
            return [(place, os.stat(place).st_ino) for place in self._places()]

        watched = identities()
        for changes in watchfiles.watch(
            *places,
            watch_filter=lambda _, path: f"{os.sep}.git{os.sep}" not in path,
            step=30,
            debounce=300,
            rust_timeout=250,
            yield_on_timeout=True,
            stop_event=self._stopping,
            ignore_permission_denied=True,
        ):
            if changes or time.monotonic() >= self._next_poll:
                self.reload()
                if identities() != watched:
                    self._next_poll = 0
                    return


def problems_to_report(catalog: Catalog) -> list[str]:
    lines = [f"Not served: {entry.fault.at(entry.path)}" for entry in catalog.invalid if entry.fault]
    lines += [catalog.describe_outage(source) for source in catalog.outages if not source.settings.git]
    return lines + [file.problem.at(file.path) for file in catalog.alert_rule_files if file.problem]


def report(catalog: Catalog, before: Catalog | None = None) -> None:
    """Log what is newly wrong."""
    known = set(problems_to_report(before)) if before else set()
    for line in problems_to_report(catalog):
        if line not in known:
            logger.warning("%s", line)
