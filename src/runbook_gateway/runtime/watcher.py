"""Waiting for files to change. Events make a reload prompt; polling catches commits, link swaps and silent mounts."""

import logging
import os
import threading
import time
from collections.abc import Callable, Generator

logger = logging.getLogger(__name__)
# Each folder with its inode, which tells when a link has been repointed or a folder replaced.
_Places = list[tuple[str, int]]


class Watcher:
    def __init__(self, paths: Callable[[], list[str]], stopping: threading.Event) -> None:
        self._paths = paths
        self._stopping = stopping
        self._places: _Places = []
        self._events: Generator[object, None, None] | None = None

    def wait(self, seconds: float) -> None:
        """Until something changes, or for that long."""
        deadline = time.monotonic() + seconds
        places = self._current_places()
        if places != self._places:
            self.close()
            self._places = places
            self._events = _events_in([path for path, _ in places], self._stopping) if places else None
        while self._events and time.monotonic() < deadline:
            try:
                if next(self._events):
                    return
            except (StopIteration, FileNotFoundError):
                # It is time to stop, or a place has just gone.
                self._events = None
                self._places = []
            except (OSError, RuntimeError) as error:
                logger.warning("Changes are seen by polling only, since file events failed: %s", error)
                self._events = None
        self._stopping.wait(deadline - time.monotonic())

    def close(self) -> None:
        if self._events:
            self._events.close()
            self._events = None

    def _current_places(self) -> _Places:
        places = set()
        for path in set(self._paths()):
            try:
                places.add((path, os.stat(path).st_ino))
            except OSError:
                continue
        return sorted(places)


def _events_in(paths: list[str], stopping: threading.Event) -> Generator[object, None, None]:
    """Each batch of changes, and something false four times a second while there are none."""
    import watchfiles

    yield from watchfiles.watch(
        *paths,
        watch_filter=None,
        # The loader names each folder that it reads, so that one which Git ignores costs nothing.
        recursive=False,
        step=30,
        debounce=300,
        rust_timeout=250,
        yield_on_timeout=True,
        stop_event=stopping,
        ignore_permission_denied=True,
    )
