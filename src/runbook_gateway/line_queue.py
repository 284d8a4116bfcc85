"""Writing a log without ever waiting for it."""

import logging
import os
import select
import threading
import time
from collections.abc import Callable

from runbook_gateway.text import printable_json

logger = logging.getLogger(__name__)
MAX_QUEUED_BYTES = 4 * 1024 * 1024
# After each write. A busy server then writes many lines at once, and a quiet one writes each straight away.
_PAUSE_SECONDS = 0.005
_DRAIN_SECONDS = 2


class LineQueue:
    """A thread of its own does the writing. Lines that it cannot keep up with, or cannot write, are counted."""

    def __init__(self, name: str, write: Callable[[bytes], None]) -> None:
        """`write` may block, or raise OSError."""
        self.lost = 0
        self._name = name
        self._write = write
        self._queued = bytearray()
        self._is_writing = False
        self._is_failing = False
        self._reported_lost = 0
        self._changed = threading.Condition()
        threading.Thread(target=self._write_forever, name=name, daemon=True).start()

    def put(self, line: bytes) -> None:
        with self._changed:
            if len(self._queued) + len(line) >= MAX_QUEUED_BYTES:
                self.lost += 1
                return
            if not self._queued:
                self._changed.notify_all()
            self._queued += line + b"\n"

    def put_json(self, value: object) -> None:
        from pydantic_core import to_json  # commands that write no log need not pay for the import

        self.put(printable_json(to_json(value).decode()).encode())

    def drain(self) -> None:
        """Before exit: wait for the queued lines to be written, but not for long."""
        with self._changed:
            self._changed.wait_for(lambda: not self._queued and not self._is_writing, _DRAIN_SECONDS)

    def _write_forever(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queued)
                lines = bytes(self._queued)
                self._queued.clear()
                self._is_writing = True
            self._write_or_count(lines)
            with self._changed:
                self._is_writing = False
                self._changed.notify_all()
            time.sleep(_PAUSE_SECONDS)

    def _write_or_count(self, lines: bytes) -> None:
        try:
            self._write(lines)
        except OSError as error:
            with self._changed:
                self.lost += lines.count(b"\n")
            if not self._is_failing:
                logger.warning("The %s cannot be written, so its lines are being lost: %s", self._name, error)
            self._is_failing = True
            return
        self._is_failing = False
        newly_lost = self.lost - self._reported_lost
        if newly_lost:
            self._reported_lost += newly_lost
            logger.warning("Lines lost from the %s, while it could not be written: %d", self._name, newly_lost)


def write_all(descriptor: int, data: bytes) -> None:
    """Past Python's buffered streams, whose lock a stalled write would hold at exit."""
    unwritten = memoryview(data)
    while unwritten:
        try:
            unwritten = unwritten[os.write(descriptor, unwritten) :]
        except BlockingIOError:
            # Whoever shares the descriptor has made it non-blocking.
            select.select([], [descriptor], [])
