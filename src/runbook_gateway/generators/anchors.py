"""Headings' anchors: what the generators' ways have in common, and the forges' own."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from runbook_gateway.ids import nfc

# One site's anchors for a page, each with the index of its heading.
Anchors = Iterable[tuple[str, int]]


class Heading(NamedTuple):
    title: str
    level: int
    start: int
    # As GitHub shows it, with any attribute list or template's tag, and as it is typed.
    shown: str
    typed: str
    custom_id: str | None = None
    is_html: bool = False


class Numbering:
    """Gives out anchors, and numbers those that are taken: fix, fix-1, fix-2."""

    def __init__(self, taken: Iterable[str] = (), separator: str = "-") -> None:
        self._repeats = dict.fromkeys(taken, 0)
        self._separator = separator

    def is_taken(self, anchor: str) -> bool:
        return anchor in self._repeats

    def take(self, wanted: str) -> str:
        anchor = wanted
        while anchor in self._repeats:
            self._repeats[wanted] += 1
            anchor = f"{wanted}{self._separator}{self._repeats[wanted]}"
        self._repeats[anchor] = 0
        return anchor


def slug(title: str) -> str:
    """GitHub's anchor for a heading, before repeats are numbered."""
    kept = (c for c in nfc(title).lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def in_ascii(title: str) -> str:
    return unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()


def with_smart_dashes(title: str) -> str:
    return title.replace("---", "\N{EM DASH}").replace("--", "\N{EN DASH}")


def numbered(
    headings: Sequence[Heading], anchor_for: Callable[[Heading], str], numbering: Numbering | None = None
) -> Anchors:
    """A generator makes up no anchor for an HTML heading, or for one that has an ID of its own."""
    numbering = numbering or Numbering()
    for index, heading in enumerate(headings):
        if not heading.is_html and not heading.custom_id:
            yield numbering.take(nfc(anchor_for(heading))), index


def on_forge(headings: Sequence[Heading], anchor_for: Callable[[str], str]) -> Anchors:
    """A forge gives an anchor to an HTML heading too, and takes an attribute list for text."""
    numbering = Numbering()
    for index, heading in enumerate(headings):
        yield numbering.take(nfc(anchor_for(heading.shown))), index


def on_forges(headings: Sequence[Heading]) -> Iterator[Anchors]:
    yield on_forge(headings, slug)
    yield on_forge(headings, _gitlab)


def _gitlab(title: str) -> str:
    anchor = re.sub("-+", "-", slug(title))
    return f"anchor-{anchor}" if anchor.isdigit() else anchor


def agreed(ways: Iterable[Anchors]) -> dict[str, int]:
    """The index of each anchor's heading. An anchor that two sites give to different headings is left out."""
    found: dict[str, int | None] = {}
    for anchors in ways:
        for anchor, index in anchors:
            if found.setdefault(anchor, index) != index:
                found[anchor] = None
    return {anchor: index for anchor, index in found.items() if index is not None}
