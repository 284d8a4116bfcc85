"""Files on disk and files in a commit, behind one interface."""

import os
import posixpath
import stat
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from runbook_gateway.sources.git import LINK_MODE, SUBMODULE_MODE, Repository, TreeItem

# A file written this recently can change again without its timestamp changing.
_SETTLING_NS = 1_000_000_000
_MAX_LINK_HOPS = 8


class File(NamedTuple):
    """Paths are from the tree's root, with forward slashes."""

    path: str
    # Where symbolic links lead.
    real: str
    # Stays equal for as long as the content does.
    stamp: Hashable


class Tree(Hashable, Protocol):
    def files(self, folder: str, wanted: Callable[[str], bool]) -> list[File]:
        """What lies under `folder`, without hidden files and without links that lead out of it."""

    def read(self, files: Sequence[File], limit: int) -> Iterator[bytes | OSError]:
        """The content of each, cut after `limit` bytes."""

    def file(self, path: str) -> File | None: ...

    def exists(self, path: str) -> bool: ...


def _is_hidden(name: str) -> bool:
    # Hidden files, editors' lock and backup files, and a volume's own folder.
    return name.startswith((".", "~$")) or name == "lost+found"


def relative_to(folder: str, path: str) -> str | None:
    """`path` as seen from `folder`, or None if it lies outside."""
    if not folder:
        return None if path == ".." or path.startswith(("../", "/")) else path
    return path[len(folder) + 1 :] if path == folder or path.startswith(folder + "/") else None


def _may_follow(folder: str, target: str) -> bool:
    inside = relative_to(folder, target)
    # A link must not expose .git or .env, but a ConfigMap keeps its files under ..TIMESTAMP.
    return inside is not None and not any(_is_hidden(part) and part[:2] != ".." for part in inside.split("/"))


def stamp_of(facts: os.stat_result, now_ns: int) -> Hashable:
    if abs(now_ns - facts.st_mtime_ns) < _SETTLING_NS:
        return object()
    return facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns


@dataclass(frozen=True)
class DiskTree:
    root: str

    def files(self, folder: str, wanted: Callable[[str], bool], gaps: list[str] | None = None) -> list[File]:
        """Subfolders that cannot be read are added to `gaps`."""
        found, now = [], time.time_ns()
        pending = [(folder, folder)]
        while pending:
            shown, real = pending.pop()
            try:
                with os.scandir(os.path.join(self.root, real)) as listing:
                    items = [item for item in listing if not _is_hidden(item.name)]
            except PermissionError:
                if shown == folder or gaps is None:
                    raise
                gaps.append(shown)
                continue
            shown_prefix, real_prefix = shown and shown + "/", real and real + "/"
            for item in items:
                path, target = shown_prefix + item.name, real_prefix + item.name
                if item.is_symlink():
                    target = os.path.relpath(os.path.realpath(item.path), self.root).replace(os.sep, "/")
                    if not _may_follow(folder, target) or not os.path.exists(item.path):
                        continue
                    # One linked folder deep, and never to a parent, so that links cannot loop or multiply.
                    if item.is_dir() and (shown != real or target == "." or relative_to(target, real) is not None):
                        continue
                if item.is_dir():
                    pending.append((path, target))
                elif wanted(target) and (path == target or wanted(path)):
                    facts = item.stat()
                    if stat.S_ISREG(facts.st_mode):
                        found.append(File(path, target, stamp_of(facts, now)))
        return sorted(found, key=lambda file: file.path)

    def read(self, files: Sequence[File], limit: int) -> Iterator[bytes | OSError]:
        for file in files:
            try:
                with open(f"{self.root}/{file.real}", "rb") as stream:
                    # Asking for `limit` bytes outright would allocate them for every file.
                    yield stream.read(min(os.fstat(stream.fileno()).st_size, limit))
            except OSError as error:
                yield error

    def file(self, path: str) -> File | None:
        whole = os.path.join(self.root, path)
        return File(path, path, stamp_of(os.stat(whole), time.time_ns())) if os.path.isfile(whole) else None

    def exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self.root, path))


@dataclass(frozen=True)
class CommitTree:
    repository: Repository
    commit: str

    @cached_property
    def _items(self) -> dict[str, TreeItem]:
        return self.repository.tree(self.commit)

    @cached_property
    def _folders(self) -> set[str]:
        found = {""}
        for path in self._items:
            while (path := posixpath.dirname(path)) not in found:
                found.add(path)
        return found

    @cached_property
    def _links(self) -> dict[str, str]:
        paths = [path for path, item in self._items.items() if item.mode == LINK_MODE]
        targets = self.repository.blobs((self._items[path].blob for path in paths), 4096)
        return {path: (target or b"/").decode(errors="replace") for path, target in zip(paths, targets, strict=True)}

    def real(self, path: str) -> str:
        for _ in range(_MAX_LINK_HOPS):
            parts = path.split("/")
            prefixes = ("/".join(parts[: count + 1]) for count in range(len(parts)))
            if not (link := next((prefix for prefix in prefixes if prefix in self._links), None)):
                break
            path = posixpath.normpath(posixpath.join(posixpath.dirname(link), self._links[link]) + path[len(link) :])
        return path

    def files(self, folder: str, wanted: Callable[[str], bool]) -> list[File]:
        places = {path: path for path in self._items if relative_to(folder, path) is not None}
        for link in [path for path in self._links if path in places]:
            target = places[link] = self.real(link)
            if target in self._folders and relative_to(target, link) is None:
                inside = ((relative_to(target, path), path) for path in self._items)
                places |= {f"{link}/{rest}": self.real(path) for rest, path in inside if rest}
        return [
            File(path, real, self._items[real].blob)
            for path, real in sorted(places.items())
            if wanted(path) and wanted(real) and real in self._items and self._items[real].mode.startswith("100")
            if not any(map(_is_hidden, (relative_to(folder, path) or "").split("/"))) and _may_follow(folder, real)
        ]

    def read(self, files: Sequence[File], limit: int) -> Iterator[bytes | OSError]:
        for data in self.repository.blobs((str(file.stamp) for file in files), limit):
            yield OSError(0, "this clone lacks its content") if data is None else data

    def file(self, path: str) -> File | None:
        item = self._items.get(real := self.real(path))
        return File(path, real, item.blob) if item and item.mode.startswith("100") else None

    def exists(self, path: str) -> bool:
        path = self.real(path)
        if path in self._items or path in self._folders:
            return True
        # What a submodule holds cannot be seen from here, so it is not called missing.
        while path := posixpath.dirname(path).strip("/"):
            if path in self._items:
                return self._items[path].mode == SUBMODULE_MODE
        return False
