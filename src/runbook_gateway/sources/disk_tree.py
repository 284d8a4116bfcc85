"""The files on disk under one root."""

import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from runbook_gateway.paths import lies_in
from runbook_gateway.sources.probes import Probes, stamp_of
from runbook_gateway.sources.trees import File, is_hidden_name, may_follow

# What happens to a name that is deleted or replaced between being listed and being used.
_GONE = (FileNotFoundError, NotADirectoryError)


@dataclass
class Scan:
    files: list[File] = field(default_factory=list)
    # Every folder that was looked into, after symbolic links.
    folders: list[str] = field(default_factory=list)
    # Subfolders that may not be read.
    closed_folders: list[str] = field(default_factory=list)
    # Subfolders that are repositories of their own, such as submodules.
    repositories: list[str] = field(default_factory=list)


class _Folder(NamedTuple):
    path: str
    real: str


@dataclass
class _Level:
    """What the folders at one depth hold."""

    files: list[File] = field(default_factory=list)
    folders: list[_Folder] = field(default_factory=list)
    # Also of the files that are not wanted: a read may ask whether one is ignored, and must not have to wait for Git.
    names: set[str] = field(default_factory=set)


# Gives those of the paths that Git ignores.
_Judge = Callable[[Iterable[str]], set[str]]


def _none_ignored(paths: Iterable[str]) -> set[str]:
    return set()


def _none_left_out(path: str) -> bool:
    return False


def path_from(root: str, absolute: str) -> str:
    """As a tree spells it: with forward slashes, and empty for the root itself."""
    relative = os.path.relpath(absolute, root).replace(os.sep, "/")
    return "" if relative == "." else relative


@dataclass(frozen=True)
class DiskTree:
    # A real path.
    root: str
    # Says whether a sparse checkout keeps a path off the disk. It is still in the repository, so a link to it is sound.
    is_left_out: Callable[[str], bool] = field(default=_none_left_out, compare=False)
    # Every path that was asked about by name, so that its owner can tell when an answer is out of date.
    probes: Probes = field(default_factory=Probes, compare=False)

    def files(self, folder: str, wanted: Callable[[str], bool]) -> list[File]:
        scan = self.scan(folder, wanted)
        if scan.closed_folders:
            raise PermissionError(0, f"permission is denied for the folder {scan.closed_folders[0]}")
        return scan.files

    def scan(self, top: str, wanted: Callable[[str], bool], ignored_among: _Judge = _none_ignored) -> Scan:
        """Goes down a level at a time, so that one question settles which folders to keep out of. Raises OSError."""
        scan = Scan()
        folders = [_Folder(top, top)]
        while folders:
            level = _Level()
            for folder in folders:
                try:
                    self._visit(folder, top, wanted, level, scan)
                except (PermissionError, *_GONE) as error:
                    # Behind a link, a folder vanishes when the link is being repointed, and its files are still there.
                    if folder.path == top or (folder.path != folder.real and isinstance(error, _GONE)):
                        raise
                    if isinstance(error, PermissionError):
                        scan.closed_folders.append(folder.path)
            ignored = ignored_among(level.names)
            scan.files += [file for file in level.files if ignored.isdisjoint((file.path, file.real))]
            folders = [folder for folder in level.folders if ignored.isdisjoint((folder.path + "/", folder.real + "/"))]
        scan.files.sort(key=lambda file: file.path)
        return scan

    def _visit(self, folder: _Folder, top: str, wanted: Callable[[str], bool], level: _Level, scan: Scan) -> None:
        with os.scandir(os.path.join(self.root, folder.real)) as listing:
            items = list(listing)
        scan.folders.append(folder.real)
        now = time.time_ns()
        prefix = folder.path + "/" if folder.path else ""
        real_prefix = folder.real + "/" if folder.real else ""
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
                level.folders.append(_Folder(path, real))
                level.names.update((path + "/", real + "/"))
                continue
            level.names.update((path, real))
            if wanted(real) and (path == real or wanted(path)):
                try:
                    facts = item.stat()
                except _GONE:
                    if path != real:
                        raise
                    continue
                if stat.S_ISREG(facts.st_mode):
                    level.files.append(File(path, real, stamp_of(facts, now)))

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
        return self.probes.exists(os.path.join(self.root, path)) or self.is_left_out(path)
