"""The one place that reads the Markdown parser's tokens. Everything else works on these blocks and spans."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from runbook_gateway.documents.dialects import Dialect
from runbook_gateway.documents.markdown import markup
from runbook_gateway.documents.markdown.stand_ins import StandIns
from runbook_gateway.generators.marks import CodeTag, Mark
from runbook_gateway.generators.reading import marks_in
from runbook_gateway.generators.site import Site
from runbook_gateway.generators.unknown import UNKNOWN

if TYPE_CHECKING:
    from markdown_it.token import Token

# Inline parsing is quadratic on some input, so a longer paragraph is parsed in pieces.
_INLINE_PIECE = re.compile(r"(?s).{1,4000}(?:\n|\Z)|.{1,4000}(?: |\Z)|.{1,4000}")
# A list of 50,000 items takes 250,000. Each costs about 400 bytes.
_MAX_TOKENS = 300_000
# One line can hold any number of them, so the limit on lines does not bound them.
_MAX_HTML_HEADINGS = 10_000
# A body with none of these is plain CommonMark, which is parsed sooner.
_SIGNS_OF_A_SITE = ("!!!", "???", ":::", "[^", "{%", "{{<", "#\xa0")
_LINE_OF_A_SITE = re.compile(r"""\n[ \t>]*+(?:===[!+]* +"|///|\{[: ]*[#.]|<TabItem|import [\w {},]+ from )""")
_NO_BREAK_SPACE_IN_HEADING = re.compile(r"^([ >]*+#{1,6})\xa0", re.MULTILINE)
_HTML_HEADING_HINT = re.compile(r"<[hH][1-6]\b")
_HTML_HEADING_OR_EXAMPLE = re.compile(
    r"""<!--.*?(?:-->|\Z) | <(?P<raw>pre|script|textarea)\b.*?(?:</(?P=raw)|\Z)
      | <(?P<tag>h[1-6])\b[^<>]*+>(?:[^<]++|<(?!/?h[1-6]))*+</h[1-6]>""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)

# A frame holds other blocks: a list, an item, a quote, a table, a paragraph, an admonition or a tab.
# Markup is for the docs site, not the reader: an import, a component, a template's tag or a directive.
BlockKind = Literal["heading", "prose", "code", "html", "markup", "frame"]
SpanKind = Literal["text", "code", "link", "link_end", "image", "html", "markup"]
_BLOCK_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "inline": "prose",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "markup": "markup",
}


@dataclass(slots=True)
class Block:
    kind: BlockKind
    # The HTML element that it becomes, such as h2 or li.
    tag: str
    # How many frames it stands in.
    depth: int
    # As the site shows it, without its generator's tags and comments; as it is written; and as the parser has it.
    text: str
    written: str
    source: str
    # Offsets into the body, and the body's line, from 0, on which it starts.
    start: int
    end: int
    line: int
    # A fenced block's language and options, as written, or a footnote's label.
    info: str = ""
    is_fenced: bool = False
    is_html_heading: bool = False
    # True for a fence that is never closed, and so holds text that was not meant for code.
    is_left_open: bool = False


@dataclass(slots=True)
class Span:
    """A piece of a heading or of prose. For a link or an image, `text` is its destination."""

    kind: SpanKind
    text: str
    # The same as the parser has it, with stand-ins. It is empty on a page that has none.
    source: str = ""


class _TooManyTokens(Exception):
    pass


class _BoundedTokens(list["Token"]):
    def append(self, token: "Token") -> None:
        if len(self) >= _MAX_TOKENS:
            raise _TooManyTokens
        super().append(token)


class Markdown:
    """A parsed body. Too large to keep: take what is needed and drop it."""

    def __init__(
        self,
        body: str,
        dialect: Dialect = "markdown",
        site: Site = UNKNOWN,
        *,
        marks: Sequence[Mark] | None = None,
        commonmark_only: bool = False,
    ) -> None:
        """`marks` are by default those that the site finds."""
        # Imported on first use, by when `git log` is already running.
        from runbook_gateway.documents.markdown import parsers

        self.body = body
        self.dialect = dialect
        self.site = site
        page = markup.page_of(body, dialect, site)
        if marks is None:
            marks = [] if dialect == "text" else marks_in(page, site)
        self.marks = marks
        self.stand_ins = StandIns(page, marks)
        self.is_commonmark = commonmark_only or not (marks or page.is_mdx or _may_be_for_a_site(body, dialect))
        self._html_headings = 0
        self._env: dict[str, Any] = {}
        self._parser = parsers.plain_parser()
        if dialect == "text":
            self.blocks = [Block("code", "code", 0, body, body, body, 0, len(body), 0)]
            return

        source = self.stand_ins.source()
        if not self.is_commonmark:
            syntax: Dialect = "mdx" if page.is_mdx else "erb" if dialect == "erb" else "markdown"
            self._parser = parsers.site_parser(syntax, has_footnotes="[^" in source)
            if "#\xa0" in source:
                source = _NO_BREAK_SPACE_IN_HEADING.sub(r"\1 ", source)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in body.split("\n"))]
        self.blocks = self._blocks(self._tokens(source))
        code_tags = [self._code_block(mark) for mark in marks if isinstance(mark, CodeTag)]
        if code_tags:
            self.blocks = sorted([*self.blocks, *code_tags], key=lambda block: block.start)

    def definitions(self) -> Iterator[tuple[int, str]]:
        """Gives the offset and the destination of each line such as `[label]: https://example.com`."""
        for found in self._env.get("references", {}).values():
            yield self._line_starts[found["map"][0]], self.stand_ins.as_written(found["href"])

    def _tokens(self, source: str) -> list["Token"]:
        """Inline content is left as text, and parsed only where it is needed, which halves the time."""
        from runbook_gateway.documents.markdown.parsers import flat_parser

        tokens: list[Token] = _BoundedTokens()
        try:
            self._parser.block.parse(source, self._parser, self._env, tokens)
        except _TooManyTokens:
            # Only a generated table or list comes to this. Its headings, fenced code and links are still found.
            tokens = []
            flat_parser().block.parse(source, flat_parser(), self._env, tokens)
        return tokens

    def _blocks(self, tokens: list["Token"]) -> list[Block]:
        blocks: list[Block] = []
        for index, token in enumerate(tokens):
            is_text_of_heading = index > 0 and tokens[index - 1].type == "heading_open"
            if not token.map or is_text_of_heading:
                continue
            kind = _BLOCK_KINDS.get(token.type, "frame")
            source = tokens[index + 1].content if kind == "heading" else token.content
            first_line, end_line = token.map
            start = self._line_starts[first_line]
            end = min(self._line_starts[end_line], len(self.body))
            shown, written = self.stand_ins.as_shown(source), self.stand_ins.as_written(source)
            block = Block(kind, token.tag, token.level, shown, written, source, start, end, first_line)
            if kind == "code":
                block.is_fenced = token.type == "fence"
                block.is_left_open = block.is_fenced and _is_left_open(token)
                block.info = self.stand_ins.as_written(token.info)
            elif token.type == "footnote_reference_open":
                block.tag = "footnote"
                block.info = token.meta["label"]
            if kind == "html" and _HTML_HEADING_HINT.search(source) and self._html_headings < _MAX_HTML_HEADINGS:
                blocks += self._split_at_headings(block)
            else:
                blocks.append(block)
        return blocks

    def _code_block(self, tag: CodeTag) -> Block:
        line = bisect_right(self._line_starts, tag.start) - 1
        before = self.body[max(self._line_starts[line], tag.start - 100) : tag.start]
        source = self.stand_ins.source_of(tag)
        if before.lstrip().startswith(">"):
            source = re.sub(r"(?m)^[ \t]*+> ?", "", source)
        shown = textwrap.dedent(self.stand_ins.as_shown(source)).strip("\n") + "\n"
        # Like a fence, it starts with its line, unless other text stands there too.
        start = tag.start if before.strip() else self._line_starts[line]
        written = self.body[tag.start : tag.end]
        return Block(
            "code", "code", int(bool(before)), shown, written, source, start, tag.end, line, tag.language, True
        )

    def _split_at_headings(self, html: Block) -> Iterator[Block]:
        position = html.start
        line = html.line

        def take(end: int, kind: BlockKind, tag: str = "") -> Block:
            nonlocal position, line
            written = self.body[position:end]
            block = replace(html, kind=kind, tag=tag, start=position, end=end, line=line)
            block.source = self.stand_ins.source(position, end).strip()
            block.text = self.stand_ins.as_shown(block.source)
            block.written = written.strip()
            block.is_html_heading = kind == "heading"
            position = end
            line += written.count("\n")
            return block

        for found in _HTML_HEADING_OR_EXAMPLE.finditer(self.body, html.start, html.end):
            if not found["tag"] or self._html_headings == _MAX_HTML_HEADINGS or self.stand_ins.is_marked(found.start()):
                continue
            self._html_headings += 1
            # A heading starts with its line, unless other text stands there too.
            start = position + len(self.body[position : found.start()].rstrip(" \t"))
            if start > position:
                yield take(start, "html")
            yield take(found.end(), "heading", found["tag"].lower())
        yield take(html.end, "html")

    def spans(self, block: Block) -> Iterator[Span]:
        return self.spans_of(block.source)

    def spans_of(self, source: str) -> Iterator[Span]:
        for piece in _INLINE_PIECE.findall(source):
            for token in self._parser.inline.parse(piece, self._parser, self._env, []):
                span = _span(token)
                if span and self.marks:
                    span.source = span.text
                    is_shown = span.kind in ("text", "code", "html")
                    span.text = (self.stand_ins.as_shown if is_shown else self.stand_ins.as_written)(span.source)
                if span:
                    yield span


def _is_left_open(fence: "Token") -> bool:
    """A fence that lacks its end runs to the end of the page, or up to the end of the next block."""
    assert fence.map
    lines_inside = fence.content.count("\n") + (not fence.content.endswith("\n") and bool(fence.content))
    if fence.map[1] - fence.map[0] < lines_inside + 2:
        return True
    next_opening = rf"(?m)^ {{0,3}}{fence.markup}{fence.markup[0]}*+ *+[\w{{][^`\n]*+$"
    return fence.markup in fence.content and re.search(next_opening, fence.content) is not None


def _may_be_for_a_site(body: str, dialect: Dialect) -> bool:
    if dialect == "erb":
        return True
    return any(sign in body for sign in _SIGNS_OF_A_SITE) or _LINE_OF_A_SITE.search("\n" + body) is not None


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
        case "markup":
            return Span("markup", token.content)
    return None
