"""The one place that reads the Markdown parser's tokens. Everything else works on these blocks and spans."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from runbook_gateway.documents.dialects import Dialect
from runbook_gateway.documents.markdown import markup

if TYPE_CHECKING:
    from markdown_it.token import Token

# Inline parsing is quadratic on some input, so a longer paragraph is parsed in pieces.
_INLINE_PIECE = re.compile(r"(?s).{1,4000}(?:\n|\Z)|.{1,4000}(?: |\Z)|.{1,4000}")
# A list of 50,000 items takes 250,000. Each costs about 400 bytes.
_MAX_TOKENS = 300_000
# One line can hold any number of them, so the limit on lines does not bound them.
_MAX_HTML_HEADINGS = 10_000
_HUGO_REF = re.compile(r"""\{\{[<%] *(?:rel)?ref +(?:path=)?["'`]?([^"'`\s{}]{1,500})["'`]? *[>%]\}\}""")
_HUGO_STAND_IN = re.compile(r"hugo-ref:(\d{1,9});")
# A body with none of these is plain CommonMark, which is parsed sooner.
_SIGNS_OF_A_SITE = ("!!!", "???", ":::", "8<-", "[^", "{%", "{{<", "{!", "#\xa0")
_LINE_OF_A_SITE = re.compile(
    r"""\n[ \t>]*+(?:===[!+]* +"|///|\{[: ]*[#.]|\{\{ *#|\[!(?i:include)|<TabItem|import [\w {},]+ from )"""
)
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
    # For parsing: code without its include directives, and prose with a stand-in for each Hugo `ref`.
    text: str
    written: str
    # Offsets into the body, and the body's line, from 0, on which it starts.
    start: int
    end: int
    line: int
    # A fenced block's language and options, as written, or a footnote's label.
    info: str = ""
    is_fenced: bool = False
    is_html_heading: bool = False


@dataclass(slots=True)
class Span:
    """A piece of a heading or of prose. For a link or an image, `text` is its destination."""

    kind: SpanKind
    text: str


class _TooManyTokens(Exception):
    pass


class _BoundedTokens(list["Token"]):
    def append(self, token: "Token") -> None:
        if len(self) >= _MAX_TOKENS:
            raise _TooManyTokens
        super().append(token)


class Markdown:
    """A parsed body. Too large to keep: take what is needed and drop it."""

    def __init__(self, body: str, dialect: Dialect = "markdown", *, commonmark_only: bool = False) -> None:
        # Imported on first use, by when `git log` is already running.
        from runbook_gateway.documents.markdown import parsers

        self.body = body
        self.dialect = dialect
        self.is_commonmark = commonmark_only or not _may_be_for_a_site(body, dialect)
        self._refs: list[re.Match[str]] = []
        self._html_headings = 0
        self._env: dict[str, Any] = {}
        self._parser = parsers.plain_parser()
        if dialect == "text":
            self.blocks = [Block("code", "code", 0, body, body, 0, len(body), 0)]
            return

        source = body
        if "{{" in source:
            # A shortcode has spaces, which no Markdown link destination may have.
            source = _HUGO_REF.sub(self._stand_in, source)
        if not self.is_commonmark:
            self._parser = parsers.site_parser(markup.syntax_of(body, dialect))
            if "#\xa0" in source:
                source = _NO_BREAK_SPACE_IN_HEADING.sub(r"\1 ", source)
        self.blocks = self._blocks(self._tokens(source))
        if not self.is_commonmark:
            for block in self.blocks:
                if block.kind == "code":
                    block.text = markup.without_directives(block.text, dialect)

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

    def _stand_in(self, ref: re.Match[str]) -> str:
        self._refs.append(ref)
        return f"hugo-ref:{len(self._refs) - 1};"

    def as_written(self, text: str) -> str:
        """With each Hugo `ref` put back."""
        return self._restored(text, group=0)

    def with_ref_targets(self, text: str) -> str:
        """With each Hugo `ref` replaced by its argument."""
        return self._restored(text, group=1)

    def _restored(self, text: str, group: int) -> str:
        if not self._refs:
            return text
        return _HUGO_STAND_IN.sub(lambda found: self._refs[int(found[1]) % len(self._refs)][group], text)

    def _blocks(self, tokens: list["Token"]) -> list[Block]:
        line_starts = [0, *accumulate(len(line) + 1 for line in self.body.split("\n"))]
        blocks: list[Block] = []
        for index, token in enumerate(tokens):
            is_text_of_heading = index > 0 and tokens[index - 1].type == "heading_open"
            if not token.map or is_text_of_heading:
                continue
            kind = _BLOCK_KINDS.get(token.type, "frame")
            text = tokens[index + 1].content if kind == "heading" else token.content
            first_line, end_line = token.map
            end = min(line_starts[end_line], len(self.body))
            written = self.as_written(text)
            block = Block(kind, token.tag, token.level, text, written, line_starts[first_line], end, first_line)
            if kind == "code":
                block.text = written
                block.is_fenced = token.type == "fence"
                block.info = token.info
            elif token.type == "footnote_reference_open":
                block.tag = "footnote"
                block.info = token.meta["label"]
            if kind == "html" and _HTML_HEADING_HINT.search(text) and self._html_headings < _MAX_HTML_HEADINGS:
                blocks += self._split_at_headings(block)
            else:
                blocks.append(block)
        return blocks

    def _split_at_headings(self, html: Block) -> Iterator[Block]:
        position = html.start
        line = html.line

        def take(end: int, kind: BlockKind, tag: str = "") -> Block:
            nonlocal position, line
            written = self.body[position:end]
            block = replace(html, kind=kind, tag=tag, start=position, end=end, line=line)
            block.text = block.written = written.strip()
            block.is_html_heading = kind == "heading"
            position = end
            line += written.count("\n")
            return block

        for found in _HTML_HEADING_OR_EXAMPLE.finditer(self.body, html.start, html.end):
            if not found["tag"] or self._html_headings == _MAX_HTML_HEADINGS:
                continue
            self._html_headings += 1
            # A heading starts with its line, unless other text stands there too.
            start = position + len(self.body[position : found.start()].rstrip(" \t"))
            if start > position:
                yield take(start, "html")
            yield take(found.end(), "heading", found["tag"].lower())
        yield take(html.end, "html")

    def spans(self, block: Block) -> Iterator[Span]:
        return self.spans_of(block.text)

    def spans_of(self, text: str) -> Iterator[Span]:
        for piece in _INLINE_PIECE.findall(text):
            for token in self._parser.inline.parse(piece, self._parser, self._env, []):
                span = _span(token)
                if span:
                    yield span


def _may_be_for_a_site(body: str, dialect: Dialect) -> bool:
    if dialect in ("mdx", "erb"):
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
