"""A background thread that outlasts its own failures."""

import logging
import threading
from collections.abc import Callable

logger = logging.getLogger(__name__)
_FIRST_RETRY_SECONDS = 1.0
_LAST_RETRY_SECONDS = 60.0


class Stopped(Exception):
    """Raised inside long work, to abandon it at shutdown."""


class BackgroundTask:
    def __init__(self, name: str, work: Callable[[], float | None], delay: float = 0) -> None:
        """`work` gives the seconds until its next run, or None to wait for `wake`. Each run waits `delay` first."""
        self.is_failing = False
        self._work = work
        self._delay = delay
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._loop, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def join(self, seconds: float) -> None:
        if self._thread.is_alive():
            self._thread.join(seconds)

    def _loop(self) -> None:
        retry = _FIRST_RETRY_SECONDS
        while not self._stopping.wait(self._delay):
            self._woken.clear()
            try:
                rest = self._work()
            except Stopped:
                return
            except Exception:
                logger.exception("The task %r failed, and will be tried again", self._thread.name)
                self.is_failing = True
                rest = retry
                retry = min(2 * retry, _LAST_RETRY_SECONDS)
            else:
                self.is_failing = False
                retry = _FIRST_RETRY_SECONDS
            if not self._stopping.is_set():
                self._woken.wait(rest)
