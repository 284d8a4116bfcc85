"""Markdown parsers: CommonMark with tables, and the same with rules for docs sites' dialects.

Admonitions, tabs and containers have rules of their own here. mdit-py-plugins has none for tabs, ends an admonition
at two blank lines where MkDocs does not, and ends a container at a `:::` inside its code.
"""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_inline import StateInline

from runbook_gateway.documents.dialects import Dialect
from runbook_gateway.documents.markdown import markup
from runbook_gateway.documents.markdown.stand_ins import SILENT

_BlockRule = Callable[[StateBlock, int, int, bool], bool]

# The blocks that a line of ours may cut short, as a fence may.
_INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]
_MAX_MARKUP_CHARS = 10_000
_ADMONITION_OR_TAB = re.compile(
    r"""(?:(?:!!!|\?\?\?\+?) ?[\w-]++(?: ++[\w-]++)*+(?: ++".*")?|===[!+]{0,2} ++".*")[ \t]*+$""", re.MULTILINE
)
_CONTENT_INDENT = 4
_TITLED_CONTAINER = re.compile(r"(?::{3,}+|/{3,}+) *+[\w{].*")
# In MDX, other HTML has Markdown inside it, with no blank line between.
_HTML_BLOCK_IN_MDX = re.compile(r"<(?:!--|(?:h[1-6]|pre|script|style)\b)")


class _KeepingLinks(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url


def _commonmark() -> MarkdownIt:
    return _KeepingLinks("commonmark", {"maxNesting": 40}).enable(["table", "strikethrough"])


@cache
def plain_parser() -> MarkdownIt:
    return _commonmark()


@cache
def flat_parser() -> MarkdownIt:
    """Takes lists, quotes and tables for paragraphs, and so makes few tokens whatever it is given."""
    return _commonmark().disable(["list", "blockquote", "table"])


@cache
def site_parser(dialect: Dialect, has_footnotes: bool) -> MarkdownIt:
    parser = _commonmark()
    if has_footnotes:
        from mdit_py_plugins.footnote import footnote_plugin  # other pages do not pay for the import

        parser.use(footnote_plugin, inline=False, move_to_end=False)

    def add(name: str, rule: _BlockRule) -> None:
        parser.block.ruler.before("fence", name, rule, {"alt": _INTERRUPTS})

    add("admonition_or_tab", _admonition_or_tab)
    add("markup", _lines_rule("markup", markup.markup_line_pattern(dialect)))
    add("titled_container", _lines_rule("inline", _TITLED_CONTAINER))
    parser.inline.ruler.before("autolink", "tag", _tag_rule(markup.tag_pattern(dialect)))
    parser.inline.ruler.before("autolink", "silent", _tag_rule(re.compile(SILENT)))
    if dialect == "mdx":
        # MDX has no indented code: the content of a component is often indented.
        parser.disable("code")
        parser.block.ruler.before("fence", "module", _lines_rule("markup", re.compile(markup.MODULE_LINES)))
        parser.block.ruler.at("html_block", _html_in_mdx, {"alt": _INTERRUPTS})
    return parser


def _content_start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _lines_rule(token_type: str, pattern: re.Pattern[str]) -> _BlockRule:
    """A rule that makes one token of the lines that `pattern` matches."""

    def rule(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
        start = _content_start(state, line)
        found = pattern.match(state.src, start, start + _MAX_MARKUP_CHARS)
        if found is None or state.is_code_block(line):
            return False
        if not silent:
            state.line = min(line + found[0].count("\n") + 1, end_line)
            token = state.push(token_type, "", 0)
            token.content = state.src[start : state.eMarks[state.line - 1]]
            token.map = [line, state.line]
        return True

    return rule


def _admonition_or_tab(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """A line such as `!!! danger` or `=== "Linux"`, and the indented blocks under it."""
    marker = _ADMONITION_OR_TAB.match(state.src, _content_start(state, line))
    if marker is None or state.is_code_block(line):
        return False
    if silent:
        return True
    opening = state.push("container_open", "div", 1)
    title = state.push("inline", "", 0)
    title.content = marker[0]
    title.map = [line, line + 1]

    outer_indent = state.blkIndent
    state.blkIndent = state.sCount[line] + _CONTENT_INDENT
    state.line = line + 1
    # This stops at the first block that is indented less.
    state.md.block.tokenize(state, line + 1, end_line)
    state.blkIndent = outer_indent

    state.push("container_close", "div", -1)
    opening.map = [line, state.line]
    return True


@cache
def _html_tags_rule() -> _BlockRule:
    return _lines_rule("html_block", re.compile(markup.HTML_TAGS_LINE))


def _html_in_mdx(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    if _HTML_BLOCK_IN_MDX.match(state.src, _content_start(state, line)):
        return html_block(state, line, end_line, silent)
    return _html_tags_rule()(state, line, end_line, silent)


def _tag_rule(pattern: re.Pattern[str]) -> Callable[[StateInline, bool], bool]:
    def rule(state: StateInline, silent: bool) -> bool:
        found = pattern.match(state.src, state.pos, state.posMax)
        if found is None:
            return False
        if not silent:
            state.push("markup", "", 0).content = found[0]
        state.pos = found.end()
        return True

    return rule
