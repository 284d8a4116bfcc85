"""Whether some words really stand in a text, however either is wrapped."""

import re

from runbook_gateway.ids import nfc
from runbook_gateway.text import CJK, one_line

# A line break, with a shell's backslash before it and a block quote's markers after it.
_WRAP = re.compile(r"(?:\\[ \t]*+)?\n(?:[ \t]*+>)*+")
_SPACE_IN_CJK = re.compile(f"(?<=[{CJK}、。，]) (?=[{CJK}])")
_WORD_CHARACTER = rf"[^\W{CJK}]"


def _unwrapped(text: str) -> str:
    return _SPACE_IN_CJK.sub("", one_line(_WRAP.sub(" ", "\n" + nfc(text))))


def contains_quote(text: str, quote: str) -> bool:
    """Whole words only: "replicas=1" is not a quote from "replicas=10"."""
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
