"""The headings of a body: their titles, and the anchors that their authors chose."""

import re

from runbook_gateway.documents.markdown import markup
from runbook_gateway.documents.markdown.blocks import Block, Markdown
from runbook_gateway.generators.anchors import Heading
from runbook_gateway.ids import nfc
from runbook_gateway.text import one_line

_INLINE_SYNTAX = re.compile(r"[*_`\[<&\\~]")
_LONGEST_ATTRIBUTE_LIST = 500


def headings_of(markdown: Markdown, page_title: str | None, earlier_id: str | None = None) -> list[Heading]:
    """`earlier_id` is for reading the page as 0.2 did, which knew fewer IDs, and none above a heading."""
    attributes = markup.attribute_list(earlier_id or markup.ANY_ID)
    headings = []
    blocks = markdown.blocks
    for index, block in enumerate(blocks):
        if block.kind != "heading":
            continue
        below = blocks[index + 1 : index + 3]
        # kramdown puts a heading's attributes on the next line.
        has_attributes_below = bool(below) and below[0].start == block.end and _is_attribute_list(below[0], attributes)
        if has_attributes_below and not earlier_id and names_next_heading(*below):
            has_attributes_below = False
        id_below = markup.id_in(below[0].text) if has_attributes_below else None
        headings.append(_heading(markdown, block, attributes, id_below, page_title))
    return headings


def names_next_heading(attributes: Block, following: Block | None = None) -> bool:
    """In MyST a line such as {#undo} belongs to the heading below it. With a colon, it is kramdown's."""
    is_heading = following is not None and following.kind == "heading" and following.start == attributes.end
    return is_heading and not attributes.text.startswith("{:")


def commonmark_headings(markdown: Markdown) -> list[Heading]:
    """As a reader that knows no dialect sees them."""
    headings = []
    for block in markdown.blocks:
        if block.kind == "heading" and not block.is_html_heading:
            shown = _plain_text(markdown, block.source)
            headings.append(Heading(shown.strip(), _level(block), block.start, shown, block.written))
    return headings


def _heading(
    markdown: Markdown, block: Block, attribute_list: str, id_below: str | None, page_title: str | None
) -> Heading:
    text = block.source
    custom_id = id_below
    attributes = None
    if text.endswith("}"):
        at_end = re.compile(rf"(?<![${{\\])({attribute_list})\Z")
        attributes = at_end.search(text, max(0, len(text) - _LONGEST_ATTRIBUTE_LIST))
    if attributes:
        text = text[: attributes.start()].rstrip()
        custom_id = markup.id_in(attributes[1])

    shown = _plain_text(markdown, block.source)
    typed = markdown.stand_ins.as_written(text)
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


def _is_attribute_list(block: Block, pattern: str) -> bool:
    return block.kind == "markup" and re.match(pattern, block.text) is not None


def _level(block: Block) -> int:
    return int(block.tag.removeprefix("h"))


def _plain_text(markdown: Markdown, text: str) -> str:
    may_hold_a_tag = not markdown.is_commonmark and ("{" in text or markdown.stand_ins.found_in(text))
    if not may_hold_a_tag and not _INLINE_SYNTAX.search(text):
        return text.replace("\n", " ")
    return "".join(span.text for span in markdown.spans_of(text) if span.kind in ("text", "code"))
