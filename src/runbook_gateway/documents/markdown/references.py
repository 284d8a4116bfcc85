"""What a body points at, and what it lets others point at: its links, and the anchors that it names."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from runbook_gateway.documents.markdown import markup, stand_ins
from runbook_gateway.documents.markdown.blocks import Block, Markdown, Span
from runbook_gateway.documents.markdown.headings import names_next_heading
from runbook_gateway.generators.marks import CodeTag, Lookup, Rewrite, Tag
from runbook_gateway.text import one_line

_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HTML_TAG = re.compile(r"<([a-zA-Z]\w*+)\s([^<>]*+)>")
_HTML_ATTRIBUTE = re.compile(r"""(?<![\w-])(id|name|href|src)=(?:"([^"]*)"|'([^']*)'|([^\s"'{]+))""", re.I)
# In a component or a shortcode. Under `to` or `link`, a bare word may be anything.
_LINK_IN_TAG = r"""\s(?:href|(?:to|link)(?==\{?["'][^"']*(?:/|#|\.md)))=\{?["']([^"'\n]+)["']"""
_DEFINED_LABEL = r"[^\[]*+\[((?:\\.|[^\]\\])++)\]"
_ANY_TAG = re.compile(r"<[^<>]*>")
_ATTRIBUTE_LIST = re.compile(r"(?<![${])" + markup.attribute_list())
_BARE_URL_OR_WIKI_LINK = re.compile(
    r"(?P<url>https?://[^\s<>]+)|(?P<embeds>!)?(?<![\w\]])\[\[(?P<wiki>[\w#./][^\[\]\n]{0,300})(?<! )\]\]"
)
# Numbers and lists of data, and the tags that wikis put in the same brackets.
_NOT_A_PAGE = re.compile(r"""[\d\s.,-]+|_?(?:TOC|TOSP)_?|[^|]*["=].*""", re.IGNORECASE)
# What is left of `<%= url %>` when Markdown takes it for a destination in angle brackets.
_ERB_DESTINATION = re.compile(r"%[=\s-].*%")
_HINTS = ("]", "<", "{", "://", stand_ins.END)
# Any other element with an `href`, such as a component, is a link.
_NOT_LINKING = ("link", "base", "use", "image")
_SEARCHED_CHARS = 8000
_LONGEST_LONE_ANCHOR = 500


@dataclass(frozen=True, slots=True)
class Link:
    href: str
    # The href, with each of its generator's tags replaced by what that leads to.
    target: str
    offset: int
    is_image: bool = False
    # For [[a|b]], both sides, since wikis disagree on which one names the page.
    wiki_names: tuple[str, ...] = ()
    lookup: Lookup = "path"


class LinkDefinition(NamedTuple):
    """A line such as `[label]: https://example.com`."""

    label: str
    url: str
    offset: int


class NamedPlace(NamedTuple):
    name: str
    offset: int


class Stretch(NamedTuple):
    start: int
    end: int


class References:
    def __init__(self, markdown: Markdown) -> None:
        self.links: list[Link] = []
        self.named: list[NamedPlace] = []
        # Imports, components and tags, which are not prose.
        self.markup: list[Stretch] = []
        self._markdown = markdown
        # How far the current block has been searched for the place of a link or tag.
        self._position = 0
        self._add_marks()
        footnotes = 0
        for block, following in pairwise([*markdown.blocks, None]):
            assert block
            self._position = block.start
            if block.tag == "footnote":
                footnotes += 1
                self._add_footnote(block, footnotes)
            elif block.kind == "markup":
                self.markup.append(Stretch(block.start, block.end))
                self._add_attribute_ids(block.text, _attributes_place(markdown.body, block, following))
                self._add_links_of_tag(block, block.source)
            elif block.kind == "html":
                self._add_html(block, block.source)
            elif block.kind in ("heading", "prose") and any(hint in block.source for hint in _HINTS):
                self._add_spans(block)
        self.markup.sort()

    def definitions(self) -> Iterator[LinkDefinition]:
        for offset, url in self._markdown.definitions():
            label = re.compile(_DEFINED_LABEL).match(self._markdown.body, offset)
            if label:
                yield LinkDefinition(one_line(label[1]), url, offset)

    def _add_marks(self) -> None:
        body = self._markdown.body
        # Going backwards, since what a label names may lie beyond further labels.
        places: dict[int, int] = {}
        for mark in reversed(self._markdown.marks):
            if isinstance(mark, Tag) and mark.label:
                ahead = body[mark.end : mark.end + _LONGEST_LONE_ANCHOR]
                following = mark.end + len(ahead) - len(ahead.lstrip())
                places[mark.start] = places.get(following, following)
                self.named.append(NamedPlace(mark.label, places[mark.start]))
            elif isinstance(mark, Rewrite):
                self.markup.append(Stretch(mark.start, mark.end))
            elif isinstance(mark, CodeTag):
                self.markup += [Stretch(mark.start, mark.code_start), Stretch(mark.code_end, mark.end)]
        self.named.reverse()

    def _add_footnote(self, block: Block, number: int) -> None:
        # MkDocs names a footnote by its label, and Hugo by its number.
        for name in (block.info, number):
            self.named += [NamedPlace(f"fn:{name}", block.start), NamedPlace(f"fnref:{name}", block.start)]

    def _add_spans(self, block: Block) -> None:
        is_in_link = False
        spans = list(self._markdown.spans(block))
        for span, following in zip(spans, [*spans[1:], None], strict=False):
            source = span.source or span.text
            if span.kind == "link":
                self._add_link(block, source)
                is_in_link = True
            elif span.kind == "link_end":
                is_in_link = False
            elif span.kind == "image":
                self._add_link(block, source, is_image=True)
            elif span.kind == "html":
                self._add_html(block, source)
            elif span.kind == "markup":
                self._add_links_of_tag(block, source)
                self._add_tag(block, span.text)
            elif span.kind == "text" and not is_in_link:
                self._add_link_tags(source)
                self._add_text(block, span.text, following)

    def _add_link_tags(self, source: str) -> None:
        """Adds those that are a link by themselves, such as MyST's {doc}`failover`."""
        for mark, start, _, _ in self._markdown.stand_ins.found_in(source):
            if isinstance(mark, Tag) and mark.target and start == mark.start:
                written = self._markdown.body[mark.start : mark.end]
                self.links.append(Link(one_line(written), mark.target, start, lookup=mark.lookup))

    def _add_links_of_tag(self, block: Block, tag: str) -> None:
        for destination in re.findall(_LINK_IN_TAG, tag) if "=" in tag else ():
            self._add_link(block, html.unescape(destination))

    def _add_text(self, block: Block, text: str, following: Span | None) -> None:
        self._add_attribute_ids(text, block.start)
        if "://" not in text and "[[" not in text:
            return
        for found in _BARE_URL_OR_WIKI_LINK.finditer(text):
            if found["url"]:
                goes_on_in_a_tag = found.end() == len(text) and following and following.kind == "markup"
                if not goes_on_in_a_tag:
                    self._add_link(block, found["url"].rstrip(".,;:!?)'\""))
            elif not _NOT_A_PAGE.fullmatch(found["wiki"]):
                names = tuple(name.strip() for name in found["wiki"].split("|")[:2])
                offset = self._find(block, names[0])
                is_image = bool(found["embeds"])
                self.links.append(Link(names[0], names[0], block.start if offset is None else offset, is_image, names))

    def _add_link(self, block: Block, destination: str, is_image: bool = False) -> None:
        if _ERB_DESTINATION.match(destination):
            return
        href = self._markdown.stand_ins.as_written(destination)
        offset = self._find(block, href)
        if offset is None:
            # A reference link's destination stands elsewhere; it gets its paragraph's place.
            offset = block.start
        tags = [found.mark for found in self._markdown.stand_ins.found_in(destination) if isinstance(found.mark, Tag)]
        target = self._markdown.stand_ins.as_target(destination)
        self.links.append(Link(href, target, offset, is_image, lookup=tags[-1].lookup if tags else "path"))

    def _add_tag(self, block: Block, tag: str) -> None:
        offset = self._find(block, tag)
        if offset is not None:
            self.markup.append(Stretch(offset, offset + len(tag)))

    def _find(self, block: Block, text: str) -> int | None:
        offset = self._markdown.body.find(text, self._position, min(block.end, self._position + _SEARCHED_CHARS))
        if offset < 0:
            return None
        self._position = offset + 1
        return offset

    def _add_attribute_ids(self, text: str, place: int) -> None:
        if "#" not in text:
            return
        for attribute_list in _ATTRIBUTE_LIST.findall(text):
            name = markup.id_in(attribute_list)
            if name:
                self.named.append(NamedPlace(name, place))

    def _add_html(self, block: Block, source: str) -> None:
        for attribute in _html_attributes(source):
            if attribute.name in ("id", "name"):
                self.named.append(NamedPlace(attribute.value, _anchor_place(self._markdown.body, block)))
            elif attribute.tag in ("a", "img") or (attribute.name == "href" and attribute.tag not in _NOT_LINKING):
                self._add_link(block, attribute.value, is_image=attribute.tag == "img")


def _attributes_place(body: str, attributes: Block, following: Block | None) -> int:
    """A line of attributes belongs to the block above it, unless a blank line or a heading's ID sets it apart."""
    stands_apart = body[max(attributes.start - 2, 0) : attributes.start] in ("", "\n", "\n\n")
    if following and (stands_apart or names_next_heading(attributes, following)):
        return following.start
    return attributes.start


def _anchor_place(body: str, block: Block) -> int:
    """An anchor alone on a line names what follows it, which is often a heading."""
    if block.end - block.start > _LONGEST_LONE_ANCHOR or _ANY_TAG.sub("", block.text).strip():
        return block.start
    following = body[block.end : block.end + 20]
    blank_lines = len(following) - len(following.lstrip("\n"))
    return block.end + blank_lines


class _HtmlAttribute(NamedTuple):
    tag: str
    name: str
    value: str


def _html_attributes(source: str) -> Iterator[_HtmlAttribute]:
    for tag, attributes in _HTML_TAG.findall(_HTML_COMMENT.sub("", source)):
        for name, *spellings in _HTML_ATTRIBUTE.findall(attributes):
            yield _HtmlAttribute(tag.lower(), name.lower(), html.unescape("".join(spellings)))
