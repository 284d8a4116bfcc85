"""Paths, and the folders that they lie in. The repository's root is the empty path."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable

from runbook_gateway.paths import folders_above, relative_to


def folders_of(path: str) -> list[str]:
    """The outermost comes first: a/b/c.md lies in "", "a" and "a/b"."""
    return [folder.removesuffix("/") for folder in folders_above(path)]


def place_holding(path: str, places: Collection[str]) -> str | None:
    """Of the places that are `path` itself or a folder above it, this is the innermost."""
    for place in [path, *reversed(folders_of(path))]:
        if place in places:
            return place
    return None


def outside(places: Iterable[str], paths: Iterable[str]) -> list[str]:
    places = set(places)
    return [path for path in paths if place_holding(path, places) is None]


def outermost(places: Iterable[str]) -> list[str]:
    places = set(places)
    if "" in places:
        return [""]
    return sorted(place for place in places if places.isdisjoint(folders_of(place)))


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    """Each folder gets the paths that lie in it, at any depth."""
    found = defaultdict(list)
    for path in paths:
        for folder in folders_of(path):
            found[folder].append(path)
    return dict(found)


def common_folder(paths: Iterable[str]) -> str:
    return posixpath.commonpath([posixpath.dirname(path) for path in paths])


def paths_from(folder: str, paths: Iterable[str]) -> list[str]:
    """From `docs`, docs/db.md is db.md. Paths that lie elsewhere are dropped."""
    return list(filter(None, (relative_to(folder, path) for path in paths)))
