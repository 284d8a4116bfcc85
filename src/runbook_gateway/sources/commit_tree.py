"""The files of one commit, with those of the submodules that this checkout has."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from runbook_gateway.paths import lies_in, relative_to
from runbook_gateway.sources.git import (
    LINK_MODE,
    SUBMODULE_MODE,
    GitError,
    LacksContent,
    Repository,
    TreeItem,
    is_regular_file,
)
from runbook_gateway.sources.trees import File, has_hidden_part, may_follow

_MAX_LINK_HOPS = 8
_MAX_LINK_BYTES = 4096


@dataclass(frozen=True)
class CommitTree:
    """Methods raise GitError."""

    repository: Repository
    commit: str
    # Whether a file that a partial clone lacks is merely unreadable. Otherwise reading it raises GitError.
    may_lack_files: bool = False

    @cached_property
    def _own_items(self) -> dict[str, TreeItem]:
        return self.repository.tree(self.commit)

    @cached_property
    def submodules(self) -> dict[str, "CommitTree | None"]:
        """By path. None for one that is not checked out here, or that lacks the commit."""
        trees: dict[str, CommitTree | None] = {}
        for path, item in self._own_items.items():
            if item.mode == SUBMODULE_MODE:
                repository = None if self.repository.is_bare else Repository.at(f"{self.repository.root}/{path}")
                has_commit = repository and repository.commit_id(item.blob)
                trees[path] = (
                    replace(self, repository=repository, commit=item.blob) if repository and has_commit else None
                )
        return trees

    @cached_property
    def _items(self) -> dict[str, TreeItem]:
        items = dict(self._own_items)
        for place, tree in self.submodules.items():
            if tree:
                del items[place]
                items.update({f"{place}/{path}": item for path, item in tree._items.items()})
        return items

    @cached_property
    def _folders(self) -> set[str]:
        folders = {""}
        for path in self._items:
            folder = posixpath.dirname(path)
            while folder not in folders:
                folders.add(folder)
                folder = posixpath.dirname(folder)
        return folders

    @cached_property
    def _links(self) -> dict[str, str]:
        links = [File(path, path, item.blob) for path, item in self._items.items() if item.mode == LINK_MODE]
        targets = {}
        for link, data in zip(links, self.read(links, _MAX_LINK_BYTES), strict=True):
            targets[link.path] = "/" if isinstance(data, OSError) else data.decode(errors="replace")
        return targets

    def _real(self, path: str) -> str:
        for _ in range(_MAX_LINK_HOPS):
            link = self._first_link_in(path)
            if link is None:
                break
            target = posixpath.join(posixpath.dirname(link), self._links[link])
            path = posixpath.normpath(target + path[len(link) :])
        return path

    def _first_link_in(self, path: str) -> str | None:
        parts = path.split("/") if self._links else []
        for count in range(1, len(parts) + 1):
            prefix = "/".join(parts[:count])
            if prefix in self._links:
                return prefix
        return None

    def files(self, folder: str, wanted: Callable[[str], bool]) -> list[File]:
        found = []
        for path in sorted(self._paths_under(folder)):
            file = self.file(path) if wanted(path) else None
            if file is None or has_hidden_part(relative_to(folder, path) or ""):
                continue
            if file.real == path or (wanted(file.real) and may_follow(folder, file.real)):
                found.append(file)
        return found

    def _paths_under(self, folder: str) -> list[str]:
        """As on disk, a link to a folder is followed one deep, and never to a parent."""
        paths = [path for path in self._items if lies_in(folder, path)]
        for link in self._links:
            target = self._real(link)
            if lies_in(folder, link) and target in self._folders and not lies_in(target, link):
                paths += [f"{link}/{relative_to(target, path)}" for path in self._items if lies_in(target, path)]
        return paths

    def read(self, files: Sequence[File], limit: int) -> Iterator[bytes | OSError]:
        holders = [self._holder_of(file.real) for file in files]
        blobs = defaultdict(list)
        for holder, file in zip(holders, files, strict=True):
            blobs[holder].append(str(file.stamp))
        contents = {holder: holder.blobs(wanted, limit) for holder, wanted in blobs.items()}
        for holder in holders:
            data = next(contents[holder])
            if data is None and holder.is_bare:
                # A mirror is never partial, so this is damage, which a new fetch will mend.
                raise GitError("its cache lacks a file's content")
            if data is None and not self.may_lack_files:
                raise LacksContent
            yield OSError(0, "this clone lacks its content") if data is None else data

    def _holder_of(self, path: str) -> Repository:
        for place, tree in self.submodules.items():
            inside = relative_to(place, path)
            if tree and inside:
                return tree._holder_of(inside)
        return self.repository

    def file(self, path: str) -> File | None:
        real = self._real(path)
        item = self._items.get(real)
        if item is None or not is_regular_file(item.mode):
            return None
        return File(path, real, item.blob)

    def exists(self, path: str) -> bool:
        path = self._real(path)
        if path in self._items or path in self._folders:
            return True
        # What an absent submodule holds cannot be seen from here, so it is not called missing.
        return any(tree is None and lies_in(place, path) for place, tree in self.submodules.items())
