"""The structure of a Markdown body: its sections, anchors and links.

A citation must name the same words for ever. So the anchors that earlier releases gave come first, and a heading that
they did not see takes a number that is left.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from urllib.parse import unquote

from runbook_gateway.documents.markdown.blocks import Markdown
from runbook_gateway.documents.markdown.earlier import Earlier, earlier_sections
from runbook_gateway.documents.markdown.headings import headings_of
from runbook_gateway.documents.markdown.references import Link, LinkDefinition, References, Stretch
from runbook_gateway.documents.markdown.sections import Section, anchors_after, sections_of
from runbook_gateway.generators.anchors import Heading, agreed, on_forges, slug
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import UNKNOWN
from runbook_gateway.ids import nfc

__all__ = ["Link", "Outline", "Section", "outline_of", "slug"]

# GitHub and Bitbucket put these before every anchor.
_FORGE_PREFIXES = ("user-content-", "markdown-header-")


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
    definitions: tuple[LinkDefinition, ...]
    # The code fences that are never closed.
    open_fences: tuple[Stretch, ...]
    # One for each section.
    headings: Sequence[Heading]
    _site: Site
    _earlier: Earlier
    # By anchor, the sections that an earlier release ended elsewhere, or that only it saw.
    _cited_otherwise: dict[str, Section]

    def has_anchor(self, anchor: str) -> bool:
        """Whether a link with this anchor works, on the page's site or on a forge."""
        return any(
            spelling in self.anchors or spelling in self._on_own_site for spelling in _spellings(anchor, with_slug=True)
        )

    def section(self, anchor: str) -> Section | None:
        """Finds it by its own anchor, or by the one that any docs site gives it."""
        for spelling in _spellings(anchor):
            if spelling in self.anchors:
                return self.anchors[spelling]
        for spelling in _spellings(anchor, with_slug=True):
            section = self._on_own_site.get(spelling) or self._on_any_site.get(spelling)
            if section:
                return section
        return None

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

    def moved(self, offset_of: Callable[[int], int]) -> Earlier:
        """Gives the anchors for a copy of the page in which text has been inserted, so that they stay the same."""
        cited = {anchor: _moved(section, offset_of) for anchor, section in self._earlier.cited.items()}
        anchors = {offset_of(section.start): section.anchor for section in self.sections}
        wanted = {offset_of(heading.start): heading.custom_id or heading.title for heading in self.headings}
        return Earlier(cited, anchors, wanted)

    @cached_property
    def _on_own_site(self) -> dict[str, Section]:
        return self._by_anchor(self._site)

    @cached_property
    def _on_any_site(self) -> dict[str, Section]:
        return self._by_anchor(UNKNOWN) if self._site.is_known else {}

    def _by_anchor(self, site: Site) -> dict[str, Section]:
        indexes = agreed([*on_forges(self.headings), *site.anchors(self.headings)]) | built_anchors(self.headings, site)
        return {anchor: self.sections[index] for anchor, index in indexes.items()}


def built_anchors(headings: Sequence[Heading], site: Site) -> dict[str, int]:
    """Gives the index of the heading that has each anchor on the built page. It is empty if the site is not known."""
    return agreed(islice(site.anchors(headings), 1)) if site.is_known else {}


def _spellings(anchor: str, with_slug: bool = False) -> Iterator[str]:
    written = nfc(unquote(anchor))
    yield from (written, written.lower())
    for prefix in _FORGE_PREFIXES:
        if written.startswith(prefix):
            yield from (written.removeprefix(prefix), written.removeprefix(prefix).lower())
    # Last comes the heading as it is written, such as "Latency (ms)".
    if with_slug and slug(written):
        yield slug(written)


def _start_of(section: Section) -> int:
    return section.start


def _section_at(sections: Sequence[Section], offset: int) -> Section | None:
    sections_above = bisect_right(sections, offset, key=_start_of)
    return sections[sections_above - 1] if sections_above else None


def outline_of(
    markdown: Markdown, page_title: str | None = None, shown_above: str = "", earlier: Earlier | None = None
) -> Outline:
    """`shown_above` is front matter that plain CommonMark takes for text. `earlier` is as `Outline.moved` gives it."""
    headings = headings_of(markdown, page_title)
    earlier = earlier or earlier_sections(markdown, headings, page_title, shown_above)
    sections = _sections(headings, earlier, len(markdown.body))

    anchors: dict[str, Section | None] = {section.anchor: section for section in sections}
    anchors |= {section.in_citation: section for section in sections if section.was_cut_short}
    cited_otherwise = {}
    by_start = {section.start: section for section in sections}
    for cited in earlier.cited.values():
        section = by_start.get(cited.start)
        if section:
            anchors[cited.anchor] = section
        if section is None or section.end != cited.end:
            cited_otherwise[cited.anchor] = _moved(cited, lambda offset: max(offset, 0))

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
        definitions=tuple(references.definitions()),
        open_fences=tuple(Stretch(block.start, block.end) for block in markdown.blocks if block.is_left_open),
        headings=headings,
        _site=markdown.site,
        _earlier=earlier,
        _cited_otherwise=cited_otherwise,
    )


def _breaks(markdown: Markdown) -> tuple[int, ...]:
    starts = []
    for block in markdown.blocks:
        if block.depth == 0 or (block.depth == 1 and block.tag == "li"):
            starts.append(block.start)
    return tuple(starts)


def _sections(headings: list[Heading], earlier: Earlier, length: int) -> tuple[Section, ...]:
    def is_unchanged(heading: Heading) -> bool:
        return earlier.wanted.get(heading.start) == (heading.custom_id or heading.title)

    taken = [*earlier.cited, *earlier.anchors.values()]
    sections = []
    for section in sections_of(headings, anchors_after(headings, earlier.anchors, taken, is_unchanged), length):
        cited = earlier.cited.get(section.anchor)
        sections.append(replace(section, was_cut_short=True) if cited and cited.end < section.end else section)
    return tuple(sections)


def _moved(section: Section, offset_of: Callable[[int], int]) -> Section:
    return replace(
        section, start=offset_of(section.start), own_end=offset_of(section.own_end), end=offset_of(section.end)
    )
