"""From headings to sections, each with an anchor of its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from runbook_gateway.generators.anchors import Heading, Numbering, slug

_DEEPEST_LEVEL = 6
# No heading's anchor ends so.
WHOLE = "~whole"


@dataclass(frozen=True, slots=True)
class Section:
    """Offsets are into the body. A section ends after its subsections; its own text, before them."""

    anchor: str
    title: str
    level: int
    start: int
    own_end: int
    end: int
    # True if an earlier release ended it sooner, at a false heading. Its citations with this anchor still do.
    was_cut_short: bool = False

    @property
    def in_citation(self) -> str:
        """What stands after the # of a citation that covers all of it."""
        return self.anchor + WHOLE if self.was_cut_short else self.anchor


def anchors_after(
    headings: list[Heading], given: dict[int, str], taken: Iterable[str], is_unchanged: Callable[[Heading], bool]
) -> list[str]:
    """Gives each heading an anchor, after an earlier reading has `given` some, by where their headings start."""
    numbering = Numbering(taken)
    anchors = []
    for heading in headings:
        earlier = given.get(heading.start)
        if earlier is not None and is_unchanged(heading):
            anchors.append(earlier)
            continue
        wanted = heading.custom_id or slug(heading.title)
        if earlier is not None and (numbering.is_taken(wanted) or not wanted):
            anchors.append(earlier)
        else:
            anchors.append(numbering.take(wanted))
    return anchors


def sections_of(headings: list[Heading], anchors: list[str], length: int) -> tuple[Section, ...]:
    sections = []
    # Walking backwards: by level, where the next heading of that level or a higher one starts.
    ends = dict.fromkeys(range(1, _DEEPEST_LEVEL + 1), length)
    for heading, anchor in zip(reversed(headings), reversed(anchors), strict=True):
        own_end = ends[_DEEPEST_LEVEL]
        sections.append(Section(anchor, heading.title, heading.level, heading.start, own_end, ends[heading.level]))
        for level in range(heading.level, _DEEPEST_LEVEL + 1):
            ends[level] = heading.start
    return tuple(reversed(sections))
