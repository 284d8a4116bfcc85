"""A page's headings together with those of its includes, as its site numbers them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from runbook_gateway.catalog.includes import Include, pages_in
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section, built_anchors
from runbook_gateway.generators.anchors import Heading, agreed, in_ascii, on_forges

_HEADING_LINE = re.compile(r"(?:# |<h[1-6][^<>\n]{0,200}+>)([^<{\n]*+)")


class PageAnchors:
    """An included heading leads to the section that includes it. None stands for the text above the first heading."""

    def __init__(self, document: Document, includes: tuple[Include, ...]) -> None:
        self._document = document
        self._includes = includes

    def may_differ(self, anchor: str) -> bool:
        """Says, without parsing the page, whether `linked` may give more than the page's own outline does."""
        return bool(self._includes) or self._may_be_a_repeat(anchor)

    def _may_be_a_repeat(self, anchor: str) -> bool:
        """A site gives one of our anchors to another heading only if it numbers a repeated title in another way."""
        return self._document.site.is_known and _letters(anchor).startswith(self._repeated_titles)

    @cached_property
    def _repeated_titles(self) -> tuple[str, ...]:
        text = "\n".join(page.body for page in (self._document, *pages_in(self._includes)))
        titles = Counter(_letters(title[1]) for title in _HEADING_LINE.finditer(text))
        return tuple(title for title, count in titles.items() if title and count > 1)

    def linked(self, anchor: str) -> Section | None:
        """Says where a link with this anchor leads on the built page. Raises KeyError."""
        if self._may_be_a_repeat(anchor) and anchor in self._as_built:
            return self._as_built[anchor]
        if self._document.outline.has_anchor(anchor):
            return self._document.outline.section(anchor)
        return self.included(anchor)

    def included(self, anchor: str) -> Section | None:
        """Finds what holds an included heading or label. Raises KeyError."""
        for outer in self._includes:
            if any(page.outline.has_anchor(anchor) for page in pages_in((outer,))):
                return self._document.outline.section_at(outer.directive.start)
        return self._with_holders[self._indexes[anchor]][1]

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return agreed([*on_forges(self._headings), *self._document.site.anchors(self._headings)])

    @cached_property
    def _with_holders(self) -> list[tuple[Heading, Section | None]]:
        outline = self._document.outline
        return [(heading, outline.section_at(place)) for place, heading in _placed(self._document, self._includes)]

    @cached_property
    def _headings(self) -> list[Heading]:
        return [heading for heading, _ in self._with_holders]

    @cached_property
    def _as_built(self) -> dict[str, Section | None]:
        indexes = built_anchors(self._headings, self._document.site)
        return {anchor: self._with_holders[index][1] for anchor, index in indexes.items()}


def _letters(title: str) -> str:
    return "".join(filter(str.isalpha, in_ascii(title).lower() or title))


def _placed(document: Document, includes: tuple[Include, ...]) -> Iterator[tuple[int, Heading]]:
    """Gives the headings in the built page's order, each with the offset of itself or of its include."""
    headings = [(heading.start, heading) for heading in document.outline.headings]
    for include in includes:
        if include.page:
            headings += [(include.directive.start, inner) for _, inner in _placed(include.page, include.nested)]
    yield from sorted(headings, key=lambda placed: placed[0])
