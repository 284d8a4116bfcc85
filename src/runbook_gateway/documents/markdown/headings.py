"""The headings of a body: their titles, and the anchors that their authors chose."""

import re

from runbook_gateway.documents.markdown import markup
from runbook_gateway.documents.markdown.blocks import Block, Markdown
from runbook_gateway.generators.anchors import Heading
from runbook_gateway.ids import nfc
from runbook_gateway.text import one_line

_INLINE_SYNTAX = re.compile(r"[*_`\[<&\\~]")
_ATTRIBUTES_AT_END = re.compile(rf"(?<![${{\\])({markup.ATTRIBUTE_LIST})\Z")
_ATTRIBUTES_ALONE = re.compile(markup.ATTRIBUTE_LIST)
_LONGEST_ATTRIBUTE_LIST = 500


def headings_of(markdown: Markdown, page_title: str | None) -> list[Heading]:
    headings = []
    blocks = markdown.blocks
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "heading":
            headings.append(_heading(markdown, block, following, page_title))
    return headings


def commonmark_headings(markdown: Markdown) -> list[Heading]:
    """As a reader that knows no dialect sees them."""
    headings = []
    for block in markdown.blocks:
        if block.kind == "heading" and not block.is_html_heading:
            shown = _plain_text(markdown, block.text)
            headings.append(Heading(shown.strip(), _level(block), block.start, shown, block.written))
    return headings


def _heading(markdown: Markdown, block: Block, following: Block | None, page_title: str | None) -> Heading:
    text = block.text
    custom_id = None
    attributes = _ATTRIBUTES_AT_END.search(text, max(0, len(text) - _LONGEST_ATTRIBUTE_LIST))
    if attributes:
        text = text[: attributes.start()].rstrip()
        custom_id = markup.id_in(attributes[1])
    elif following and following.start == block.end and _is_attribute_list(following):
        # kramdown puts a heading's attributes on the next line.
        custom_id = markup.id_in(following.text)

    shown = _plain_text(markdown, block.text)
    typed = markdown.as_written(text)
    if markup.TITLE_TAG.fullmatch(typed):
        title = page_title or ""
    elif block.is_html_heading:
        title = shown = one_line(shown)
    elif attributes:
        title = _plain_text(markdown, text).strip()
    else:
        title = shown.strip()
    custom_id = custom_id and nfc(custom_id)
    return Heading(title, _level(block), block.start, shown, typed, custom_id, block.is_html_heading)


def _is_attribute_list(block: Block) -> bool:
    return block.kind == "markup" and _ATTRIBUTES_ALONE.match(block.text) is not None


def _level(block: Block) -> int:
    return int(block.tag.removeprefix("h"))


def _plain_text(markdown: Markdown, text: str) -> str:
    may_hold_a_tag = "{" in text and not markdown.is_commonmark
    if not may_hold_a_tag and not _INLINE_SYNTAX.search(text):
        return text.replace("\n", " ")
    return "".join(span.text for span in markdown.spans_of(text) if span.kind in ("text", "code"))
