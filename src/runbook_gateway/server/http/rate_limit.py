"""Counting requests in windows of time, on a clock that never steps."""

import time
from dataclasses import dataclass

from cachetools import TTLCache

_MAX_CALLERS = 100_000


@dataclass(slots=True)
class _Window:
    ends_at: float
    requests: int = 0


class RateLimit:
    def __init__(self, requests: int, seconds: float) -> None:
        self.requests = requests
        self._seconds = seconds
        self._windows: TTLCache[str, _Window] = TTLCache(_MAX_CALLERS, seconds)

    def count(self, caller: str = "") -> float | None:
        """None if this request is within the limit. Otherwise, the seconds until the next one will be."""
        try:
            window = self._windows[caller]
        except KeyError:
            window = _Window(ends_at=time.monotonic() + self._seconds)
            self._windows[caller] = window
        window.requests += 1
        if window.requests <= self.requests:
            return None
        return window.ends_at - time.monotonic()
