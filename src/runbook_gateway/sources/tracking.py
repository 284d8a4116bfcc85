"""Which files Git tracks in a working tree, and which of them a sparse checkout leaves off the disk."""

import os
from typing import NamedTuple

from runbook_gateway.ids import nfc
from runbook_gateway.paths import folders_above
from runbook_gateway.sources.git import Repository, pathspec, split_at_nul
from runbook_gateway.sources.probes import Probes

_EVERYWHERE = ("",)
# How `git ls-files -t` marks a file that a sparse checkout leaves out.
_LEFT_OUT = "S"


class _Listing(NamedTuple):
    """Each set has files, and the folders above them with a slash at the end."""

    tracked: set[str]
    left_out: set[str]


class TrackedFiles:
    """Methods raise GitError."""

    def __init__(self, repository: Repository, homes: tuple[str, ...]) -> None:
        """Most questions are about the folders and files in `homes`. The rest is listed only when asked about."""
        self._repository = repository
        self._homes = homes
        self._home_set = set(homes)
        self._listings: dict[tuple[str, ...], _Listing] = {}
        self._has_changed = False
        self._look_at_index()

    def _look_at_index(self) -> None:
        git_folder = self._repository.git_folder()
        self._probes = Probes()
        self._probes.look_at(os.path.join(git_folder, "index"))
        self.is_sparse = self._probes.exists(os.path.join(git_folder, "info", "sparse-checkout"))

    def have_changed(self) -> bool:
        """Git also rewrites its index for `git status` and for each commit, which mostly changes no answer."""
        if self._probes.have_changed() and not self._has_changed:
            was_sparse = self.is_sparse
            # It stays set if Git fails below.
            self._has_changed = True
            self._look_at_index()
            is_same = all(self._list(places) == listing for places, listing in self._listings.copy().items())
            self._has_changed = not is_same or self.is_sparse != was_sparse
        return self._has_changed

    def list_everything(self) -> None:
        """Asks Git now, so that no request has to wait for it."""
        self._listing(_EVERYWHERE)

    def has(self, path: str) -> bool:
        """A folder's path ends in a slash, and counts if any file under it is tracked."""
        listing = self._listings.get(_EVERYWHERE) or self._listing(self._homes)
        # A disk may give accents in another form than Git has them.
        if path in listing.tracked or nfc(path) in listing.tracked:
            return True
        return not self._is_at_home(path) and path in self._listing(_EVERYWHERE).tracked

    def leaves_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps this file, or files of this folder, off the disk."""
        if not self.is_sparse:
            return False
        left_out = self._listing(_EVERYWHERE).left_out
        return path in left_out or f"{path}/" in left_out

    def _is_at_home(self, path: str) -> bool:
        places = (path, *folders_above(path))
        return any(place.removesuffix("/") in self._home_set for place in places)

    def _listing(self, places: tuple[str, ...]) -> _Listing:
        if places not in self._listings:
            self._listings[places] = self._list(places)
        return self._listings[places]

    def _list(self, places: tuple[str, ...]) -> _Listing:
        listing = _Listing(set(), set())
        for row in split_at_nul(self._repository.run("ls-files", "-z", "-t", "--", *map(pathspec, places))):
            mark, _, path = row.partition(" ")
            _add_with_folders(listing.tracked, path)
            if mark == _LEFT_OUT:
                _add_with_folders(listing.left_out, path)
        return listing


def _add_with_folders(paths: set[str], path: str) -> None:
    paths.add(path)
    if path[: path.rfind("/") + 1] not in paths:
        paths.update(folders_above(path))
