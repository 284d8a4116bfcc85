"""Line and word differences, in bounded time."""

from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

# The comparison is quadratic, so longer changed stretches are compared a window at a time.
_WINDOW = 4000
_CONTEXT_LINES = 3
_CONTEXT_WORDS = 6
SIGNS = {"same": " ", "removed": "-", "added": "+"}


class DiffPiece(NamedTuple):
    change: Literal["same", "removed", "added"]
    text: str


class _Matcher(SequenceMatcher[str]):
    """difflib's grouping into hunks, on RapidFuzz's matching; difflib's own can take minutes.

    A Match is a run of `size` equal items, which starts at `a` in the old sequence and at `b` in the new.
    """

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[Match]:
        head_size = Prefix.similarity(self._old, self._new)
        tail_size = Postfix.similarity(self._old[head_size:], self._new[head_size:])
        head = Match(0, 0, head_size)
        tail = Match(len(self._old) - tail_size, len(self._new) - tail_size, tail_size)
        # difflib expects an empty match at the very end.
        end = Match(len(self._old), len(self._new), 0)
        return [*_joined([head, *self._between(head, tail), tail]), end]

    def _between(self, head: Match, tail: Match) -> Iterator[Match]:
        old_at = new_at = head.size
        while old_at < tail.a and new_at < tail.b:
            old_window = self._old[old_at : min(old_at + _WINDOW, tail.a)]
            new_window = self._new[new_at : min(new_at + _WINDOW, tail.b)]
            old_step = new_step = 0
            for found in Indel.opcodes(old_window, new_window).as_matching_blocks():
                if found.size:
                    yield Match(old_at + found.a, new_at + found.b, found.size)
                    old_step = found.a + found.size
                    new_step = found.b + found.size
            # Go on from the last match, unless that gains too little.
            if old_step + new_step <= _WINDOW // 2:
                old_step = new_step = _WINDOW
            old_at += old_step
            new_at += new_step


def _joined(matches: list[Match]) -> list[Match]:
    """Matches that touch become one."""
    joined = matches[:1]
    for match in matches[1:]:
        last = joined[-1]
        if last.a + last.size == match.a and last.b + last.size == match.b:
            joined[-1] = Match(last.a, last.b, last.size + match.size)
        else:
            joined.append(match)
    return joined


class _Hunk(NamedTuple):
    old_start: int
    new_start: int
    # One for each item.
    pieces: list[DiffPiece]


def _hunks(old: list[str], new: list[str], context: int) -> Iterator[_Hunk]:
    for opcodes in _Matcher(old, new).get_grouped_opcodes(context):
        pieces = []
        for tag, old_start, old_end, new_start, new_end in opcodes:
            if tag == "equal":
                pieces += [DiffPiece("same", item) for item in old[old_start:old_end]]
            else:
                pieces += [DiffPiece("removed", item) for item in old[old_start:old_end]]
                pieces += [DiffPiece("added", item) for item in new[new_start:new_end]]
        _, old_start, _, new_start, _ = opcodes[0]
        yield _Hunk(old_start, new_start, pieces)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def unified(old: str, new: str, old_first_line: int, new_first_line: int) -> Iterator[str]:
    """The hunks of a unified diff, numbered by the lines of the files."""
    for hunk in _hunks(_lines(old), _lines(new), _CONTEXT_LINES):
        old_size = sum(piece.change != "added" for piece in hunk.pieces)
        new_size = sum(piece.change != "removed" for piece in hunk.pieces)
        yield f"@@ -{hunk.old_start + old_first_line},{old_size} +{hunk.new_start + new_first_line},{new_size} @@"
        for piece in hunk.pieces:
            yield SIGNS[piece.change] + piece.text


def line_changes(old: list[str], new: list[str], context: int) -> list[list[DiffPiece]]:
    """Each run of changed lines, with `context` lines around it."""
    return [hunk.pieces for hunk in _hunks(old, new, context)]


def word_changes(old: str, new: str) -> list[list[DiffPiece]]:
    """Each changed passage with a few words around it."""
    passages = []
    for hunk in _hunks(old.split(), new.split(), _CONTEXT_WORDS):
        passage = []
        for change, words in groupby(hunk.pieces, key=lambda piece: piece.change):
            passage.append(DiffPiece(change, " ".join(word.text for word in words)))
        passages.append(passage)
    return passages
