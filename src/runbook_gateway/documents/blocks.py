"""The one place that reads the Markdown parser's tokens. Everything else works on these blocks and spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from runbook_gateway.documents.dialects import Dialect

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Inline parsing is quadratic on some input, so a longer paragraph is parsed in pieces.
_INLINE_PIECE = re.compile(r"(?s).{1,4000}(?:\n|\Z)|.{1,4000}(?: |\Z)|.{1,4000}")
_HUGO_REF = re.compile(r"""\{\{[<%] *(?:rel)?ref +(?:path=)?["'`]?([^"'`\s{}]{1,500})["'`]? *[>%]\}\}""")
_HUGO_STAND_IN = re.compile(r"hugo-ref:(\d{1,9});")

# A frame holds other blocks: a list, an item, a quote, a table or a paragraph.
BlockKind = Literal["heading", "prose", "code", "html", "frame"]
SpanKind = Literal["text", "code", "link", "link_end", "image", "html"]
_BLOCK_KINDS: dict[str, BlockKind] = {"inline": "prose", "fence": "code", "code_block": "code", "html_block": "html"}


@dataclass(slots=True)
class Block:
    kind: BlockKind
    # The HTML element that it becomes, such as h2 or li.
    tag: str
    # How many frames it stands in.
    depth: int
    text: str
    # A fenced block's language and options, as written.
    info: str
    is_fenced: bool
    # Offsets into the body, and the body's line, from 0, on which it starts.
    start: int
    end: int
    line: int


@dataclass(slots=True)
class Span:
    """A piece of a heading or of prose. For a link or an image, `text` is its destination."""

    kind: SpanKind
    text: str


@cache
def _parser() -> "MarkdownIt":
    # Imported on first use, by when `git log` is already running.
    from markdown_it import MarkdownIt

    class KeepingLinks(MarkdownIt):
        def normalizeLink(self, url: str) -> str:
            return url

    # Inline content is parsed only where it is needed, which halves the time.
    return KeepingLinks("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"]).disable("inline")


class Markdown:
    """A parsed body. Too large to keep: take what is needed and drop it."""

    def __init__(self, body: str, dialect: Dialect = "markdown") -> None:
        self.body = body
        self.dialect = dialect
        self._refs: list[re.Match[str]] = []
        self._env: dict[str, Any] = {}
        if dialect == "text":
            self.blocks = [Block("code", "code", 0, body, "", False, 0, len(body), 0)]
            return
        # A shortcode has spaces, which no Markdown link destination may have.
        source = _HUGO_REF.sub(self._stand_in, body) if "{{" in body else body
        self.blocks = self._blocks(_parser().parse(source, self._env))

    def _stand_in(self, ref: re.Match[str]) -> str:
        self._refs.append(ref)
        return f"hugo-ref:{len(self._refs) - 1};"

    def as_written(self, text: str, group: int = 0) -> str:
        """Put Hugo shortcodes back, or with group 1, their arguments."""
        if not self._refs:
            return text
        return _HUGO_STAND_IN.sub(lambda found: self._refs[int(found[1]) % len(self._refs)][group], text)

    def _blocks(self, tokens: list["Token"]) -> list[Block]:
        line_starts = [0, *accumulate(len(line) + 1 for line in self.body.split("\n"))]
        blocks: list[Block] = []
        in_heading = False
        for token in tokens:
            if in_heading:
                blocks[-1].text = token.content
                in_heading = False
            elif token.map:
                in_heading = token.type == "heading_open"
                kind = "heading" if in_heading else _BLOCK_KINDS.get(token.type, "frame")
                is_fenced = token.type == "fence"
                first, last = token.map
                end = min(line_starts[last], len(self.body))
                info = token.info if is_fenced else ""
                blocks.append(
                    Block(kind, token.tag, token.level, token.content, info, is_fenced, line_starts[first], end, first)
                )
        return blocks

    def spans(self, block: Block) -> Iterator[Span]:
        for piece in _INLINE_PIECE.findall(block.text):
            for token in _parser().inline.parse(piece, _parser(), self._env, []):
                span = _span(token)
                if span:
                    yield span


def _span(token: "Token") -> Span | None:
    match token.type:
        case "text" | "text_special":
            return Span("text", token.content)
        case "softbreak":
            return Span("text", " ")
        case "code_inline":
            return Span("code", token.content)
        case "link_open":
            return Span("link", str(token.attrs["href"]))
        case "link_close":
            return Span("link_end", "")
        case "image":
            return Span("image", str(token.attrs["src"]))
        case "html_inline":
            return Span("html", token.content)
    return None
