"""Arrays kept in the user's cache directory between runs. Whatever goes wrong here costs only time."""

import hashlib
import logging
import os
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.search.postings import Array
from runbook_gateway.settings import cache_folder

logger = logging.getLogger(__name__)
MAX_FOLDER_BYTES = 1024**3
MAX_UNUSED_SECONDS = 30 * 24 * 3600
# After a run's first write, the file is rewritten only once this share of it has changed.
_WORTH_WRITING = 0.01


class ArrayFile:
    """A ZIP file, for its checksums. Members are bare numbers and bytes, so loading one can run no code."""

    def __init__(self, kind: str, catalog: Catalog, version: str) -> None:
        """One file for each kind and set of sources. What another `version` wrote is never read, only replaced."""
        places = [(source.settings.git, source.settings.ref, source.settings.path) for source in catalog.sources]
        self._name = f"{kind}-{hashlib.sha256(ascii(places).encode()).hexdigest()[:16]}.zip"
        self._version = version.encode()
        self._unwritten_changes: int | None = None

    def read(self, names: Iterable[str]) -> dict[str, Array] | None:
        """The flat arrays of these names, or None if they cannot be had."""
        try:
            path = _folder() / self._name
            if not _is_own_file(path):
                return None
            arrays = {}
            with zipfile.ZipFile(path) as archive:
                if archive.comment != self._version:
                    return None
                for name in names:
                    dtype = archive.read(f"{name}.dtype").decode()
                    arrays[name] = np.frombuffer(archive.read(name), dtype)
        except Exception as error:
            # Damage can surface as almost any exception.
            logger.debug("The search cache cannot be read: %s", error)
            return None
        with suppress(OSError):
            # Marks it as in use.
            path.touch()
        return arrays

    def is_due(self, changes: int, total: int) -> bool:
        """Note that `changes` of `total` items differ, and say whether it is time to write."""
        if not changes:
            return False
        if self._unwritten_changes is None:
            return True
        self._unwritten_changes += changes
        return self._unwritten_changes >= _WORTH_WRITING * total

    def write(self, arrays: Mapping[str, Array]) -> None:
        self._unwritten_changes = 0
        try:
            folder = _folder()
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            self._replace(folder / self._name, arrays)
            _prune(folder)
        except (OSError, RuntimeError) as error:
            # RuntimeError is for a user with no home directory.
            logger.debug("The search cache cannot be written: %s", error)

    def _replace(self, path: Path, arrays: Mapping[str, Array]) -> None:
        """In one step, since other processes may be reading or writing it."""
        descriptor, draft = tempfile.mkstemp(dir=path.parent, suffix=".draft")
        try:
            with open(descriptor, "wb") as file, zipfile.ZipFile(file, "w") as archive:
                archive.comment = self._version
                for name, array in arrays.items():
                    archive.writestr(f"{name}.dtype", array.dtype.str)
                    archive.writestr(name, array.reshape(-1).view(np.uint8).data)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)


def _folder() -> Path:
    return cache_folder() / "search"


def _is_own_file(path: Path) -> bool:
    """In a shared directory, another user must not get to decide what a search finds."""
    if not path.is_file():
        return False
    return sys.platform == "win32" or path.stat().st_uid == os.getuid()


def _prune(folder: Path) -> None:
    """Keep the files that were used last, as far as the limits allow."""
    statuses = {path: path.lstat() for path in folder.iterdir()}
    room = MAX_FOLDER_BYTES
    for path in sorted(statuses, key=lambda path: statuses[path].st_mtime, reverse=True):
        status = statuses[path]
        if status.st_size <= room and time.time() - status.st_mtime < MAX_UNUSED_SECONDS:
            room -= status.st_size
        else:
            path.unlink(missing_ok=True)
