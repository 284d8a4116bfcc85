"""A page's opening, for a reader who is given only a later part of it."""

import re
from itertools import pairwise
from typing import NamedTuple

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.link_lists import is_link_line

PREAMBLE_CHARS = 600
# A comment, a table of metadata, an image, a rule, or a table of contents that is still to be generated.
_DECORATION = re.compile(r"\s*(?:<!--|<table|<img|\[?!\[|[-*_]{3,}\s*\Z|\[\[?_?TOC|\**Table of Contents\b)", re.I)
_CODE = re.compile(r"```|~~~|<pre|\A {4}")
_SENTENCE_END = re.compile(r"[.!?:](?=\s)|\n")


class Preamble(NamedTuple):
    # This is None if nothing is said there.
    text: str | None
    # The top of the page as far as the text goes, with the blocks that it passes over.
    reach: range


def preamble_of(document: Document, before: int) -> Preamble:
    """Gives the first words below the title, as written, if they stand before this offset."""
    headings = {section.start for section in document.outline.sections}
    edges = [*(start for start in document.outline.breaks if start < before), before]
    start = end = None
    for block_start, block_end in pairwise(edges):
        block = document.body[block_start:block_end].rstrip()
        if block_start in headings or _says_nothing(block):
            continue
        start = block_start if start is None else start
        if block_start + len(block) - start > PREAMBLE_CHARS:
            end = _last_sentence_end(document, block_start, start + PREAMBLE_CHARS) or end
            break
        end = block_start + len(block)
    if not end:
        return Preamble(None, range(min(before, PREAMBLE_CHARS)))
    return Preamble(document.body[start:end].strip(), range(end))


def _says_nothing(block: str) -> bool:
    return _DECORATION.match(block) is not None or all(map(is_link_line, filter(str.strip, block.split("\n"))))


def _last_sentence_end(document: Document, start: int, latest: int) -> int | None:
    """Half a command must never be shown, so a block with code in it is not cut."""
    text = document.body[start : max(start, latest)]
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    if not ends or _CODE.search(text):
        return None
    return start + ends[-1]
