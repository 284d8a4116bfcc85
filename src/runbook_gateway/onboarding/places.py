"""Places that hold pages, and the grouping of pages into them."""

import posixpath
from collections import defaultdict
from typing import NamedTuple

from runbook_gateway.onboarding.signs import Sign
from runbook_gateway.sources.trees import lies_in


class Place(NamedTuple):
    # A folder or one page. Empty for the repository's root.
    path: str
    pages: int
    sign: Sign = Sign.NONE


def lies_in_any(places: list[Place], path: str) -> bool:
    return any(lies_in(place.path, path) for place in places)


def outermost(places: list[Place]) -> list[Place]:
    kept: list[Place] = []
    for place in sorted(places, key=lambda place: len(place.path)):
        if not lies_in_any(kept, place.path):
            kept.append(place)
    return largest_first(kept)


def largest_first(places: list[Place]) -> list[Place]:
    return sorted(places, key=lambda place: (-place.pages, place.path))


def by_child(folder: str, pages: list[str]) -> dict[str, list[str]]:
    """By the subfolder of `folder` that each lies in. A page in `folder` itself is its own key."""
    start = len(folder) + 1 if folder else 0
    children = defaultdict(list)
    for path in pages:
        children[path[:start] + path[start:].partition("/")[0]].append(path)
    return children


def by_top_folder(pages: list[str]) -> list[Place]:
    places = []
    for child, inside in by_child("", pages).items():
        path = child if inside == [child] else common_folder(inside)
        places.append(Place(path, len(inside)))
    return largest_first(places)


def common_folder(pages: list[str]) -> str:
    return posixpath.commonpath([posixpath.dirname(path) for path in pages])
