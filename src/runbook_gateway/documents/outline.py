"""The structure of a Markdown body: its sections, anchors and links."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from runbook_gateway.ids import nfc

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Inline parsing is quadratic on some input, so a longer paragraph is parsed in pieces.
_INLINE_PIECE = re.compile(r"(?s).{1,4000}(?:\n|\Z)|.{1,4000}(?: |\Z)|.{1,4000}")
_HUGO_REF = re.compile(r"""\{\{[<%] *(?:rel)?ref +(?:path=)?["'`]?([^"'`\s{}]{1,500})["'`]? *[>%]\}\}""")
_HUGO_STAND_IN = re.compile(r"hugo-ref:(\d{1,9});")
_CUSTOM_ID = re.compile(r"\{:? ?#([\w:.-]{1,200}) ?\}$")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HTML_TAG = re.compile(r"<([a-zA-Z]\w*+)\s([^<>]*+)>")
_HTML_ATTRIBUTE = re.compile(r"""(?<![\w-])(id|name|href|src)=(?:"([^"]*)"|'([^']*)'|([^\s"']+))""", re.I)
_BARE_URL = re.compile(r"https?://[^\s<>]+")
_MARKUP = re.compile(r"[*_`\[<&\\~]")


@cache
def _parser() -> "MarkdownIt":
    # Imported on first use, by when `git log` is already running.
    from markdown_it import MarkdownIt

    class KeepingLinks(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

    # Inline content is parsed only where it is needed, which halves the time.
    return KeepingLinks("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"]).disable("inline")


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


class Markdown:
    """A body's block tokens. Too large to keep: take what is needed and drop it."""

    def __init__(self, body: str) -> None:
        self.body = body
        self._refs: list[re.Match[str]] = []
        self._env: dict[str, Any] = {}
        # A shortcode has spaces, which no Markdown link destination may have.
        source = _HUGO_REF.sub(self._stand_in, body) if "{{" in body else body
        self.tokens = _parser().parse(source, self._env)
        self.line_starts = [0, *accumulate(len(line) + 1 for line in body.split("\n"))]

    def _stand_in(self, ref: re.Match[str]) -> str:
        self._refs.append(ref)
        return f"hugo-ref:{len(self._refs) - 1};"

    def as_written(self, text: str, group: int = 0) -> str:
        """Put Hugo shortcodes back, or with group 1, their arguments."""
        if not self._refs:
            return text
        return _HUGO_STAND_IN.sub(lambda found: self._refs[int(found[1]) % len(self._refs)][group], text)

    def span(self, token: "Token") -> tuple[int, int]:
        first, last = token.map or (0, 0)
        return self.line_starts[first], min(self.line_starts[last], len(self.body))

    def inline(self, token: "Token") -> Iterator["Token"]:
        for piece in _INLINE_PIECE.findall(token.content):
            yield from _parser().inline.parse(piece, _parser(), self._env, [])

    def outline(self) -> Outline:
        headings: list[tuple[str, int, int]] = []
        named: list[tuple[str, int]] = []
        links: list[Link] = []
        breaks = []
        for index, token in enumerate(self.tokens):
            if token.map and (token.level == 0 or (token.level == 1 and token.type == "list_item_open")):
                breaks.append(self.span(token)[0])
            if token.type == "heading_open":
                title, start = self._plain_text(self.tokens[index + 1]), self.span(token)[0]
                headings.append((title, int(token.tag[1]), start))
                if custom := _CUSTOM_ID.search(title):
                    named.append((custom[1], start))
            elif token.type in ("inline", "html_block"):
                self._collect(token, links, named)
        sections = _sections(headings, len(self.body))
        anchors: dict[str, Section | None] = {section.anchor: section for section in sections}
        starts = [section.start for section in sections]
        for name, offset in named:
            index = bisect_right(starts, offset)
            anchors.setdefault(nfc(name), sections[index - 1] if index else None)
        return Outline(sections, anchors, tuple(links), tuple(breaks))

    def _plain_text(self, token: "Token") -> str:
        if not _MARKUP.search(token.content):
            return token.content.replace("\n", " ")
        words = ("text", "text_special", "code_inline", "softbreak")
        parts = (
            child.content or " " * (child.type == "softbreak") for child in self.inline(token) if child.type in words
        )
        return "".join(parts)

    def _collect(self, token: "Token", links: list[Link], named: list[tuple[str, int]]) -> None:
        content = token.content
        if "]" not in content and "<" not in content and "://" not in content:
            return
        start, end = self.span(token)
        position, in_link = start, False

        def add(href: str, is_image: bool = False) -> None:
            nonlocal position
            written = self.as_written(href)
            # A reference link's destination stands elsewhere; it gets its paragraph's place.
            found = self.body.find(written, position, min(end, position + 8000))
            links.append(Link(written, self.as_written(href, 1), found if found >= 0 else start, is_image))
            position = max(position, found + 1)

        for child in [token] if token.type == "html_block" else self.inline(token):
            if child.type in ("link_open", "link_close"):
                if in_link := child.type == "link_open":
                    add(str(child.attrs["href"]))
            elif child.type == "image":
                add(str(child.attrs["src"]), is_image=True)
            elif child.type == "text" and not in_link:
                for url in _BARE_URL.findall(child.content):
                    add(url.rstrip(".,;:!?)'\""))
            elif child.type in ("html_block", "html_inline"):
                for tag, attribute, value in _html_attributes(child.content):
                    if attribute in ("id", "name"):
                        named.append((value, self._anchor_place(token)))
                    elif tag in ("a", "img"):
                        add(value, is_image=tag == "img")

    def _anchor_place(self, token: "Token") -> int:
        """An anchor alone on a line names what follows it, which is often a heading."""
        start, end = self.span(token)
        if end - start > 500 or re.sub(r"<[^<>]*>", "", token.content).strip():
            return start
        following = self.body[end : end + 20]
        return end + len(following) - len(following.lstrip("\n"))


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
