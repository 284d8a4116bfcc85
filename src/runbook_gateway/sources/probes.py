"""Noticing, with no more than a `stat`, that a file which we relied on has changed."""

import os
import time
from collections.abc import Hashable

# A file written this recently can change again without its timestamp changing.
_SETTLING_NS = 1_000_000_000


def stamp_of(facts: os.stat_result, now_ns: int) -> Hashable:
    """Stays equal for as long as the content does."""
    if abs(now_ns - facts.st_mtime_ns) < _SETTLING_NS:
        return object()
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


def _current_stamp(path: str) -> Hashable:
    try:
        return stamp_of(os.stat(path), time.time_ns())
    except (OSError, ValueError):
        return None


class Probes:
    """The paths that have been looked at, each as it was the first time. A missing file counts too."""

    def __init__(self) -> None:
        self._stamps: dict[str, Hashable] = {}
        self._presence: dict[str, bool] = {}

    def look_at(self, path: str) -> Hashable:
        """The file's stamp, or None if there is no such file."""
        stamp = _current_stamp(path)
        self._stamps.setdefault(path, stamp)
        return stamp

    def exists(self, path: str) -> bool:
        """For where the content does not matter."""
        is_there = os.path.exists(path)
        self._presence.setdefault(path, is_there)
        return is_there

    def have_changed(self) -> bool:
        # Copies, since requests look at more paths meanwhile.
        if any(os.path.exists(path) != was_there for path, was_there in self._presence.copy().items()):
            return True
        return any(_current_stamp(path) != stamp for path, stamp in self._stamps.copy().items())
