"""The files on disk under one root."""

import os
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runbook_gateway.sources.probes import Probes, stamp_of
from runbook_gateway.sources.trees import File, is_hidden_name, lies_in, may_follow

# What happens to a name that is deleted or replaced between being listed and being used.
_GONE = (FileNotFoundError, NotADirectoryError)


@dataclass
class Scan:
    files: list[File] = field(default_factory=list)
    # Subfolders that may not be read.
    closed_folders: list[str] = field(default_factory=list)
    # Subfolders that are repositories of their own, such as submodules.
    repositories: list[str] = field(default_factory=list)


class _Folder(NamedTuple):
    path: str
    real: str


def path_from(root: str, absolute: str) -> str:
    """As a tree spells it: with forward slashes, and empty for the root itself."""
    relative = os.path.relpath(absolute, root).replace(os.sep, "/")
    return "" if relative == "." else relative


@dataclass(frozen=True)
class DiskTree:
    # A real path.
    root: str
    # Every path that was asked about by name, so that its owner can tell when an answer is out of date.
    probes: Probes = field(default_factory=Probes, compare=False)

    def files(self, folder: str, wanted: Callable[[str], bool]) -> list[File]:
        scan = self.scan(folder, wanted)
        if scan.closed_folders:
            raise PermissionError(0, f"permission is denied for the folder {scan.closed_folders[0]}")
        return scan.files

    def scan(self, top: str, wanted: Callable[[str], bool]) -> Scan:
        """Raises OSError."""
        scan = Scan()
        pending = [_Folder(top, top)]
        while pending:
            folder = pending.pop()
            try:
                pending += self._visit(folder, top, wanted, scan)
            except (PermissionError, *_GONE) as error:
                # Behind a link, a folder vanishes when the link is being repointed, and its files are still there.
                if folder.path == top or (folder.path != folder.real and isinstance(error, _GONE)):
                    raise
                if isinstance(error, PermissionError):
                    scan.closed_folders.append(folder.path)
        scan.files.sort(key=lambda file: file.path)
        return scan

    def _visit(self, folder: _Folder, top: str, wanted: Callable[[str], bool], scan: Scan) -> list[_Folder]:
        """Add the folder's files to `scan`, and give its subfolders."""
        with os.scandir(os.path.join(self.root, folder.real)) as listing:
            items = list(listing)
        now = time.time_ns()
        prefix = folder.path + "/" if folder.path else ""
        real_prefix = folder.real + "/" if folder.real else ""
        subfolders = []
        for item in items:
            if is_hidden_name(item.name):
                if item.name == ".git" and folder.real != top:
                    scan.repositories.append(folder.real)
                continue
            path = prefix + item.name
            real = self._link_target(item, folder, top) if item.is_symlink() else real_prefix + item.name
            if real is None:
                continue
            if item.is_dir():
                subfolders.append(_Folder(path, real))
            elif wanted(real) and (path == real or wanted(path)):
                try:
                    facts = item.stat()
                except _GONE:
                    if path != real:
                        raise
                    continue
                if stat.S_ISREG(facts.st_mode):
                    scan.files.append(File(path, real, stamp_of(facts, now)))
        return subfolders

    def _link_target(self, link: os.DirEntry[str], folder: _Folder, top: str) -> str | None:
        """None for a link that must not be followed."""
        target = self._real(link.path)
        if not may_follow(top, target) or not os.path.exists(link.path):
            return None
        if link.is_dir():
            # One linked folder deep, and never to a parent, so that links cannot loop or multiply.
            is_behind_a_link = folder.path != folder.real
            if is_behind_a_link or lies_in(target, folder.real):
                return None
        return target

    def _real(self, absolute: str) -> str:
        real = os.path.realpath(absolute)
        inside = self.root + os.sep
        # Nearly always so, and far quicker than working out a relative path.
        if real.startswith(inside):
            return real[len(inside) :].replace(os.sep, "/")
        return path_from(self.root, real)

    def read(self, files: Sequence[File], limit: int) -> Iterator[bytes | OSError]:
        for file in files:
            try:
                with open(f"{self.root}/{file.real}", "rb") as stream:
                    # Asking for `limit` bytes outright would allocate them for every file.
                    yield stream.read(min(os.fstat(stream.fileno()).st_size, limit))
            except OSError as error:
                yield error

    def file(self, path: str) -> File | None:
        absolute = os.path.join(self.root, path)
        stamp = self.probes.look_at(absolute)
        if stamp is None or not os.path.isfile(absolute):
            return None
        return File(path, self._real(absolute), stamp)

    def exists(self, path: str) -> bool:
        return self.probes.exists(os.path.join(self.root, path))
