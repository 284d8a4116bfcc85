"""Whether some words really stand in a text, however either is wrapped."""

import html
import re

from runbook_gateway.documents.markdown.blocks import Markdown
from runbook_gateway.ids import nfc
from runbook_gateway.text import CJK, one_line

# A line break, with a shell's backslash before it and a block quote's markers after it.
_WRAP = re.compile(r"(?:\\[ \t]*+)?\n(?:[ \t]*+>)*+")
_ESCAPE = re.compile(r"\\[!-/:-@\[-`{-~]|&#?\w{2,8};")
_CODE_OR_ESCAPE = re.compile(rf"(?s)(?<!`)(`{{1,5}}+).{{1,4000}}?(?<!`)\1(?!`)|{_ESCAPE.pattern}")
# These are slow to compile, so that waits until they are needed.
_SPACE_IN_CJK = f"(?<=[{CJK}、。，]) (?=[{CJK}])"
_WORD_CHARACTER = rf"[^\W{CJK}]"


def _unwrapped(text: str) -> str:
    return re.sub(_SPACE_IN_CJK, "", one_line(_WRAP.sub(" ", "\n" + nfc(text))))


def contains_quote(text: str, quote: str, *, is_markdown: bool = True) -> bool:
    """Whole words only: "replicas=1" is not a quote from "replicas=10"."""
    if _contains_in_any_layout(text, quote):
        return True
    return is_markdown and _ESCAPE.search(text) is not None and _contains_in_any_layout(_unescaped(text), quote)


def _unescaped(text: str) -> str:
    """As a reader sees it: `max\\_size` is `max_size`, but in code a backslash stays."""
    pieces = []
    position = 0
    for block in Markdown(text).blocks:
        if block.kind in ("heading", "prose") and block.start >= position:
            prose = _CODE_OR_ESCAPE.sub(_as_seen, text[block.start : block.end])
            pieces += [text[position : block.start], prose]
            position = block.end
    return "".join(pieces) + text[position:]


def _as_seen(found: re.Match[str]) -> str:
    return found[0] if found[0].startswith("`") else html.unescape(found[0].removeprefix("\\"))


def _contains_in_any_layout(text: str, quote: str) -> bool:
    return any(_contains_words(form(text), form(quote)) for form in (_unwrapped, one_line))


def _contains_words(text: str, words: str) -> bool:
    if not words:
        return False
    position = text.find(words)
    while position >= 0:
        if not _splits_word(text, position) and not _splits_word(text, position + len(words)):
            return True
        position = text.find(words, position + 1)
    return False


def _splits_word(text: str, position: int) -> bool:
    return position > 0 and bool(re.match(_WORD_CHARACTER * 2, text[position - 1 : position + 1]))
