"""The structure of a Markdown body: its sections, anchors and links.

A citation must name the same words for ever, and stored ones were made by reading every page as plain CommonMark.
So that reading numbers the anchors first, and a heading that only a dialect reveals takes a number that is left.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import unquote

from runbook_gateway.documents.markdown.blocks import Markdown
from runbook_gateway.documents.markdown.headings import commonmark_headings, headings_of
from runbook_gateway.documents.markdown.references import Link, References, Stretch
from runbook_gateway.generators.anchors import Heading, Numbering, agreed, on_forges, slug
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import UnknownSite, likely_generator
from runbook_gateway.ids import nfc

__all__ = ["Link", "Outline", "Section", "outline_of", "slug"]

_DEEPEST_LEVEL = 6
# GitHub and Bitbucket put these before every anchor.
_FORGE_PREFIXES = ("user-content-", "markdown-header-")


@dataclass(frozen=True, slots=True)
class Section:
    """Offsets are into the body. A section ends after its subsections; its own text, before them."""

    anchor: str
    title: str
    level: int
    start: int
    own_end: int
    end: int


@dataclass(frozen=True)
class Outline:
    sections: tuple[Section, ...]
    # Headings' anchors, and HTML or {#custom} ones. None stands for the text above the first heading.
    anchors: dict[str, Section | None]
    links: tuple[Link, ...]
    # Where top-level blocks and list items start: places to cut a long section.
    breaks: tuple[int, ...]
    # Imports, components and tags, in order.
    markup: tuple[Stretch, ...]
    _headings: Sequence[Heading]
    _site: Site
    # By anchor, the sections that plain CommonMark ends elsewhere, or that only it sees.
    _cited_otherwise: dict[str, Section]

    def has_anchor(self, anchor: str) -> bool:
        return self._spelling(anchor) is not None

    def section(self, anchor: str) -> Section | None:
        """By its own anchor, or by the one that any docs site gives it."""
        spelling = self._spelling(anchor)
        if spelling is None:
            return None
        return self.anchors[spelling] if spelling in self.anchors else self._on_sites[spelling]

    def cited(self, anchor: str | None) -> Section | None:
        """What a citation with this anchor covers, if that is not simply `section(anchor)`."""
        return self._cited_otherwise.get(nfc(anchor)) if anchor else None

    def parents(self, section: Section) -> list[Section]:
        """Outermost first."""
        return [outer for outer in self.sections if outer.start < section.start < outer.end]

    def section_at(self, offset: int) -> Section | None:
        """The innermost one that holds this place. None above the first heading."""
        return _section_at(self.sections, offset)

    def sections_in(self, outer: Section) -> tuple[Section, ...]:
        """It and its subsections."""
        first = bisect_left(self.sections, outer.start, key=_start_of)
        return self.sections[first : bisect_left(self.sections, outer.end, key=_start_of)]

    def _spelling(self, anchor: str) -> str | None:
        written = nfc(unquote(anchor))
        spellings = [written, written.lower()]
        for prefix in _FORGE_PREFIXES:
            if written.startswith(prefix):
                spellings += [written.removeprefix(prefix), written.removeprefix(prefix).lower()]
        for spelling in spellings:
            if spelling in self.anchors:
                return spelling
        # Last, the heading as it is written, such as "Latency (ms)".
        for spelling in (*spellings, slug(written)):
            if spelling and spelling in self._on_sites:
                return spelling
        return None

    @cached_property
    def _on_sites(self) -> dict[str, Section]:
        indexes = agreed([*on_forges(self._headings), *self._site.anchors(self._headings)])
        return {anchor: self.sections[index] for anchor, index in indexes.items()}


def _start_of(section: Section) -> int:
    return section.start


def _section_at(sections: Sequence[Section], offset: int) -> Section | None:
    sections_above = bisect_right(sections, offset, key=_start_of)
    return sections[sections_above - 1] if sections_above else None


def outline_of(markdown: Markdown, page_title: str | None = None, shown_above: str = "") -> Outline:
    """`shown_above` is front matter that plain CommonMark takes for text."""
    headings = headings_of(markdown, page_title)
    plain_sections = _commonmark_sections(markdown, headings, shown_above)
    sections = _sections(headings, _anchors(headings, plain_sections), len(markdown.body))

    anchors: dict[str, Section | None] = {section.anchor: section for section in sections}
    cited_otherwise = {}
    by_start = {section.start: section for section in sections}
    for plain in plain_sections:
        section = by_start.get(plain.start)
        if section:
            anchors[plain.anchor] = section
        if section is None or section.end != plain.end:
            cited_otherwise[plain.anchor] = _within_body(plain)

    references = References(markdown)
    for name, offset in references.named:
        anchors.setdefault(nfc(name), _section_at(sections, offset))
    for heading, section in zip(headings, sections, strict=True):
        if heading.custom_id:
            anchors.setdefault(heading.custom_id, section)

    return Outline(
        sections=sections,
        anchors=anchors,
        links=tuple(references.links),
        breaks=_breaks(markdown),
        markup=tuple(references.markup),
        _headings=headings,
        _site=UnknownSite(likely=likely_generator(f".{markdown.dialect}")),
        _cited_otherwise=cited_otherwise,
    )


def _breaks(markdown: Markdown) -> tuple[int, ...]:
    starts = []
    for block in markdown.blocks:
        if block.depth == 0 or (block.depth == 1 and block.tag == "li"):
            starts.append(block.start)
    return tuple(starts)


def _commonmark_sections(markdown: Markdown, headings: list[Heading], shown_above: str) -> tuple[Section, ...]:
    """A section that starts in `shown_above` has a negative offset."""
    if markdown.dialect in ("mdx", "erb"):
        # These were never read as plain CommonMark.
        return ()
    if markdown.is_commonmark and not shown_above:
        plain = [heading for heading in headings if not heading.is_html]
    else:
        found = commonmark_headings(Markdown(shown_above + markdown.body, commonmark_only=True))
        plain = [heading._replace(start=heading.start - len(shown_above)) for heading in found]
    numbering = Numbering()
    anchors = [numbering.take(slug(heading.shown)) for heading in plain]
    return _sections(plain, anchors, len(markdown.body))


def _within_body(section: Section) -> Section:
    return replace(section, start=max(section.start, 0), own_end=max(section.own_end, 0), end=max(section.end, 0))


def _anchors(headings: list[Heading], plain_sections: Sequence[Section]) -> list[str]:
    plain_anchors = {section.start: section.anchor for section in plain_sections}
    numbering = Numbering(taken=plain_anchors.values())
    anchors = []
    for heading in headings:
        plain_anchor = plain_anchors.get(heading.start)
        is_ordinary = not heading.custom_id and heading.title == heading.shown.strip()
        if plain_anchor is not None and is_ordinary:
            anchors.append(plain_anchor)
            continue
        wanted = heading.custom_id or slug(heading.title)
        if plain_anchor is not None and (numbering.is_taken(wanted) or not wanted):
            anchors.append(plain_anchor)
        else:
            anchors.append(numbering.take(wanted))
    return anchors


def _sections(headings: list[Heading], anchors: list[str], length: int) -> tuple[Section, ...]:
    sections = []
    # Walking backwards: by level, where the next heading of that level or a higher one starts.
    ends = dict.fromkeys(range(1, _DEEPEST_LEVEL + 1), length)
    for heading, anchor in zip(reversed(headings), reversed(anchors), strict=True):
        own_end = ends[_DEEPEST_LEVEL]
        sections.append(Section(anchor, heading.title, heading.level, heading.start, own_end, ends[heading.level]))
        for level in range(heading.level, _DEEPEST_LEVEL + 1):
            ends[level] = heading.start
    return tuple(reversed(sections))
