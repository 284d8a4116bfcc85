"""Reading a query or a rephrasing: its words, and which of them are prose and not a log line's times, hosts and IDs."""

import re
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from runbook_gateway.search.words import has_digit, identifiers_of, words_of

Pair = tuple[str, str]

_MAX_PLAIN_WORDS = 150
_MAX_WORDS_WITH_DIGITS = 48
_MAX_IDENTIFIERS = 16
# People seldom type a time to the second, a long ID or this many numbers.
_TIME = re.compile(r"\d:\d\d:\d\d")
_DIGIT = re.compile(r"\d")
_LONG_ID_CHARS = 9
_MANY_NUMBERS = 5
# Prose is two or more plain words with spaces between them. The `main` of `main.go` or of `main=1` is no plain word.
_PLAIN_WORD = r"[^\W\d_]++(?:['’][^\W\d_]++)?(?!\w|[./=@-]\w)"
_PROSE = re.compile(rf"(?<![\w./@-]){_PLAIN_WORD}(?:[,:]? +{_PLAIN_WORD})+")


class QueryLine(NamedTuple):
    # Each two neighbouring words of its prose.
    prose: set[Pair]
    is_pasted: bool


class Phrasing:
    def __init__(self, text: str) -> None:
        self._text = text
        # They are in order, with repeats and stop words.
        self.words = _within_limits(words_of(text))
        self.identifiers = list(dict.fromkeys(identifiers_of(text)))[:_MAX_IDENTIFIERS]
        # Whether a program seems to have written it, or some of it.
        self.is_pasted = _is_pasted(text, self.words)

    @cached_property
    def lines(self) -> list[QueryLine]:
        lines = []
        for text in dict.fromkeys(self._text.splitlines()):
            prose: set[Pair] = set()
            for run in _PROSE.findall(text):
                prose.update(pairwise(words_of(run)))
            is_pasted = self.is_pasted and (text == self._text or _is_pasted(text, words_of(text)))
            lines.append(QueryLine(prose, is_pasted))
        return lines

    @cached_property
    def prose(self) -> set[Pair]:
        return {pair for line in self.lines for pair in line.prose}


def _is_pasted(text: str, words: list[str]) -> bool:
    if not _DIGIT.search(text):
        return False
    numbers = list(filter(has_digit, words))
    if len(numbers) >= _MANY_NUMBERS or any(len(number) >= _LONG_ID_CHARS for number in numbers):
        return True
    return _TIME.search(text) is not None


def _within_limits(words: list[str]) -> list[str]:
    """A pasted log repeats itself, and repeats do not count. Nor do its times and IDs use up the room for words."""
    if len(words) <= _MAX_WORDS_WITH_DIGITS:
        return words
    different = dict.fromkeys(words)
    plain = [word for word in different if not has_digit(word)]
    with_digits = [word for word in different if has_digit(word)]
    kept = {*plain[:_MAX_PLAIN_WORDS], *with_digits[:_MAX_WORDS_WITH_DIGITS]}
    return [word for word in words if word in kept]
