"""Sharing a working tree among the sources that lie in it, so that Git is asked once for all of them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from runbook_gateway.loading.checkouts import CheckoutMaker, WorkingTree
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.sources.git import Repository


class _Key(NamedTuple):
    repository: Repository
    logged_paths: tuple[str, ...]
    reviewed_ref: str | None


class WorkingTrees:
    """A round is one reading of every source. Methods raise GitError and OSError."""

    def __init__(self, sources: Sequence[SourceSettings], with_history: bool) -> None:
        self._sources = sources
        self._with_history = with_history
        self._this_round: dict[_Key, WorkingTree] = {}
        self._last_round: dict[_Key, WorkingTree] = {}
        self._paths: dict[Repository, tuple[str, ...]] = {}

    def next_round(self) -> None:
        self._last_round = self._this_round
        self._this_round = {}
        self._paths = {}

    def around(self, source: SourceSettings, repository: Repository, path: str) -> WorkingTree:
        """Gives the working tree in which the source lies at `path`."""
        if path not in self._paths.get(repository, ()):
            self._paths = self._paths_by_repository()
        paths = self._paths.get(repository, ())
        if path not in paths:
            # A link on the way to it has just been repointed.
            raise FileNotFoundError(source.path)
        return self._refreshed(_Key(repository, paths, None if source.ref == "HEAD" else source.ref))

    def nested(self, repository: Repository) -> WorkingTree:
        """Gives the working tree of a repository that lies inside a source, such as a submodule."""
        return self._refreshed(_Key(repository, ("",), None))

    def _refreshed(self, key: _Key) -> WorkingTree:
        if key in self._this_round:
            return self._this_round[key]
        tree = self._last_round.get(key)
        if tree:
            tree.refresh()
        else:
            tree = WorkingTree(CheckoutMaker(key.repository, key.logged_paths, self._with_history), key.reviewed_ref)
        self._this_round[key] = tree
        return tree

    def _paths_by_repository(self) -> dict[Repository, tuple[str, ...]]:
        paths = defaultdict(set)
        for source in self._sources:
            real_path = os.path.realpath(source.path)
            repository = Repository.around(real_path)
            if repository:
                paths[repository].add(path_from(repository.root, real_path))
        return {repository: tuple(sorted(own)) for repository, own in paths.items()}
