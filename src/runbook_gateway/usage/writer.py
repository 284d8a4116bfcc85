"""Writing the usage log."""

import hmac
import os
from datetime import UTC, datetime
from functools import lru_cache

from runbook_gateway.line_queue import LineQueue, write_all
from runbook_gateway.settings import Settings
from runbook_gateway.shared_key import shared_key
from runbook_gateway.tools.access import Caller
from runbook_gateway.usage.format import EVENT, FORMAT, LoggedLookup

_PSEUDONYM_CHARS = 16


class UsageLog:
    def __init__(self, lines: LineQueue, key: bytes) -> None:
        self.lines = lines
        self._key = key

    def write(self, caller: Caller, lookup: LoggedLookup) -> None:
        # On stdio every caller has the same ID, and the user's name tells them apart.
        identity = caller.id if caller.is_signed_in else f"{caller.id} {caller.name}"
        pseudonym = _pseudonym(self._key, identity)
        line = {"format": FORMAT, "event": EVENT, "time": datetime.now(UTC), "caller": pseudonym, **lookup}
        self.lines.put_json(line)


@lru_cache(maxsize=1024)
def _pseudonym(key: bytes, identity: str) -> str:
    """Keyed, or anyone with a list of colleagues could work out who is who."""
    return hmac.digest(key, identity.encode(errors="replace"), "sha256").hex()[:_PSEUDONYM_CHARS]


class _SharedFile:
    def __init__(self, path: str) -> None:
        self._path = path

    def append(self, lines: bytes) -> None:
        """One write in append mode, so that other processes' lines never come between."""
        # Opened each time, so that the file can be rotated without telling us.
        descriptor = self._open()
        try:
            if not _ends_a_line(descriptor):
                lines = b"\n" + lines
            write_all(descriptor, lines)
        finally:
            os.close(descriptor)

    def _open(self) -> int:
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT
        try:
            return os.open(self._path, flags, 0o600)
        except FileNotFoundError:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            return os.open(self._path, flags, 0o600)


def _ends_a_line(descriptor: int) -> bool:
    """A full disk or a crash can cut a line short, in this process or in any other that shares the file."""
    if os.fstat(descriptor).st_size == 0:
        return True
    os.lseek(descriptor, -1, os.SEEK_END)
    return os.read(descriptor, 1) == b"\n"


def open_usage_log(settings: Settings, stderr: LineQueue) -> UsageLog | None:
    if settings.usage_log is None:
        return None
    key = shared_key(settings, "usage pseudonyms")
    if settings.usage_log == "stderr":
        return UsageLog(stderr, key)
    return UsageLog(LineQueue("usage log", _SharedFile(settings.usage_log).append), key)
