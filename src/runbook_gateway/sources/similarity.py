"""Telling a renamed page from a new one, by its text."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

# As for Git, half of the text must be the same.
_ENOUGH = 0.5
# How much more of a page must have gone elsewhere than stayed, for it to have moved and not been copied or split.
_CLEAR_LEAD = 0.4
# A line that more pages than this share is boilerplate, and says nothing about a rename.
_COMMON_LINE = 5
Key = TypeVar("Key", bound=Hashable)
Lines = frozenset[str]


def lines_of(text: str) -> Lines:
    return frozenset(map(str.strip, text.split("\n"))) - {""}


def _size(lines: Iterable[str]) -> int:
    return sum(map(len, lines))


def share_in_common(one: Lines, other: Lines) -> float:
    return _size(one & other) / max(_size(one), _size(other), 1)


def has_moved(old: Lines, in_its_place: Lines, elsewhere: Lines) -> bool:
    """Whether the `old` text went elsewhere, and left its name to another page."""
    moved = share_in_common(old, elsewhere)
    return moved >= _ENOUGH and moved - share_in_common(old, in_its_place) >= _CLEAR_LEAD


class Lookalikes(Generic[Key]):
    """Finds the page that is most like a text, without comparing every pair."""

    def __init__(self, pages: Mapping[Key, Lines]) -> None:
        self._left = dict(pages)
        self._holders: dict[str, list[Key]] = defaultdict(list)
        for key, lines in pages.items():
            for line in lines:
                self._holders[line].append(key)

    def closest(self, lines: Lines) -> Key | None:
        votes: Counter[Key] = Counter()
        for line in sorted(lines):
            holders = self._holders.get(line, ())
            if len(holders) <= _COMMON_LINE:
                votes.update(key for key in holders if key in self._left)
        for key, _ in votes.most_common(1):
            if share_in_common(self._left[key], lines) >= _ENOUGH:
                return key
        return None

    def remove(self, key: Key) -> None:
        del self._left[key]
