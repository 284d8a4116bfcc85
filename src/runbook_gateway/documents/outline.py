"""The structure of a Markdown body: its sections, anchors and links."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from runbook_gateway.documents.blocks import Block, Markdown, Span
from runbook_gateway.ids import nfc

_CUSTOM_ID = re.compile(r"\{:? ?#([\w:.-]{1,200}) ?\}$")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HTML_TAG = re.compile(r"<([a-zA-Z]\w*+)\s([^<>]*+)>")
_HTML_ATTRIBUTE = re.compile(r"""(?<![\w-])(id|name|href|src)=(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.I)
_BARE_URL = re.compile(r"https?://[^\s<>]+")
_MARKUP = re.compile(r"[*_`\[<&\\~]")


@dataclass(frozen=True, slots=True)
class Section:
    """Offsets are into the body. A section ends after its subsections; its own text, before them."""

    anchor: str
    title: str
    level: int
    start: int
    own_end: int
    end: int


@dataclass(frozen=True, slots=True)
class Link:
    href: str
    # The href, with a Hugo shortcode replaced by its argument.
    target: str
    offset: int
    is_image: bool = False

    @property
    def is_hugo_ref(self) -> bool:
        return self.href != self.target


@dataclass(frozen=True, slots=True)
class Outline:
    sections: tuple[Section, ...]
    # Headings' anchors, and HTML or {#custom} ones. None stands for the text above the first heading.
    anchors: dict[str, Section | None]
    links: tuple[Link, ...]
    # Where top-level blocks and list items start: places to cut a long section.
    breaks: tuple[int, ...]

    def has_anchor(self, anchor: str) -> bool:
        return self._spelling(anchor) is not None

    def section(self, anchor: str) -> Section | None:
        spelling = self._spelling(anchor)
        return None if spelling is None else self.anchors[spelling]

    def _spelling(self, anchor: str) -> str | None:
        anchor = nfc(unquote(anchor)).removeprefix("user-content-")
        return next((spelling for spelling in (anchor, anchor.lower()) if spelling in self.anchors), None)


def slug(title: str) -> str:
    """GitHub's anchor for a heading, before repeats are numbered."""
    kept = (c for c in nfc(title).lower() if c in " -_" or unicodedata.category(c)[0] in "LMN")
    return "".join(kept).replace(" ", "-")


def outline_of(markdown: Markdown) -> Outline:
    headings: list[tuple[str, int, int]] = []
    named: list[tuple[str, int]] = []
    links: list[Link] = []
    breaks = []
    for block in markdown.blocks:
        if block.depth == 0 or (block.depth == 1 and block.tag == "li"):
            breaks.append(block.start)
        if block.kind == "heading":
            title = _plain_text(markdown, block)
            headings.append((title, int(block.tag[1]), block.start))
            if custom := _CUSTOM_ID.search(title):
                named.append((custom[1], block.start))
        if block.kind in ("heading", "prose", "html"):
            _collect(markdown, block, links, named)
    sections = _sections(headings, len(markdown.body))
    anchors: dict[str, Section | None] = {section.anchor: section for section in sections}
    starts = [section.start for section in sections]
    for name, offset in named:
        index = bisect_right(starts, offset)
        anchors.setdefault(nfc(name), sections[index - 1] if index else None)
    return Outline(sections, anchors, tuple(links), tuple(breaks))


def _plain_text(markdown: Markdown, block: Block) -> str:
    if not _MARKUP.search(block.text):
        return block.text.replace("\n", " ")
    return "".join(span.text for span in markdown.spans(block) if span.kind in ("text", "code"))


def _collect(markdown: Markdown, block: Block, links: list[Link], named: list[tuple[str, int]]) -> None:
    content = block.text
    if "]" not in content and "<" not in content and "://" not in content:
        return
    position, in_link = block.start, False

    def add(href: str, is_image: bool = False) -> None:
        nonlocal position
        written = markdown.as_written(href)
        # A reference link's destination stands elsewhere; it gets its paragraph's place.
        found = markdown.body.find(written, position, min(block.end, position + 8000))
        links.append(Link(written, markdown.as_written(href, 1), found if found >= 0 else block.start, is_image))
        position = max(position, found + 1)

    for span in [Span("html", content)] if block.kind == "html" else markdown.spans(block):
        if span.kind in ("link", "link_end"):
            if in_link := span.kind == "link":
                add(span.text)
        elif span.kind == "image":
            add(span.text, is_image=True)
        elif span.kind == "text" and not in_link:
            for url in _BARE_URL.findall(span.text):
                add(url.rstrip(".,;:!?)'\""))
        elif span.kind == "html":
            for tag, attribute, value in _html_attributes(span.text):
                if attribute in ("id", "name"):
                    named.append((value, _anchor_place(markdown.body, block)))
                elif tag in ("a", "img"):
                    add(value, is_image=tag == "img")


def _anchor_place(body: str, block: Block) -> int:
    """An anchor alone on a line names what follows it, which is often a heading."""
    if block.end - block.start > 500 or re.sub(r"<[^<>]*>", "", block.text).strip():
        return block.start
    following = body[block.end : block.end + 20]
    return block.end + len(following) - len(following.lstrip("\n"))


def _html_attributes(markup: str) -> Iterator[tuple[str, str, str]]:
    for tag, attributes in _HTML_TAG.findall(_HTML_COMMENT.sub("", markup)):
        for attribute, *values in _HTML_ATTRIBUTE.findall(attributes):
            yield tag.lower(), attribute.lower(), html.unescape("".join(values))


def _sections(headings: list[tuple[str, int, int]], length: int) -> tuple[Section, ...]:
    repeats: dict[str, int] = {}
    anchors = []
    for title, _, _ in headings:
        anchor = base = slug(title)
        while anchor in repeats:
            repeats[base] += 1
            anchor = f"{base}-{repeats[base]}"
        repeats[anchor] = 0
        anchors.append(anchor)
    sections = []
    # Walking backwards: where the next heading of each level, or a higher one, starts.
    ends = [length] * 7
    for anchor, (title, level, start) in zip(reversed(anchors), reversed(headings), strict=True):
        sections.append(Section(anchor, title.strip(), level, start, ends[6], ends[level]))
        ends[level:] = [start] * (7 - level)
    return tuple(reversed(sections))
