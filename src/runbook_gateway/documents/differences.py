"""Line and word differences, in bounded time."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Literal

from rapidfuzz.distance import Indel, Postfix, Prefix

# The comparison is quadratic, so longer changed stretches are compared a window at a time.
_WINDOW = 4000
Piece = tuple[Literal["same", "removed", "added"], str]


class _Matcher(SequenceMatcher[str]):
    """difflib's grouping into hunks, on RapidFuzz's matching; difflib's own can take minutes."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Any]:
        old, new = self._old, self._new
        head = Prefix.similarity(old, new)
        tail = Postfix.similarity(old[head:], new[head:])
        old_end, new_end = len(old) - tail, len(new) - tail
        blocks = [(0, 0, head)]
        i = j = head
        while i < old_end and j < new_end:
            window = old[i : min(i + _WINDOW, old_end)], new[j : min(j + _WINDOW, new_end)]
            found = [(i + m.a, j + m.b, m.size) for m in Indel.opcodes(*window).as_matching_blocks() if m.size]
            a, b, size = found[-1] if found else (i, j, 0)
            # Go on from the last match, unless that gains too little.
            i, j = (a + size, b + size) if a + b + 2 * size - i - j > _WINDOW // 2 else (i + _WINDOW, j + _WINDOW)
            blocks += found
        joined = [blocks[0]]
        for a, b, size in [*blocks[1:], (old_end, new_end, tail)]:
            last_a, last_b, last_size = joined[-1]
            if (last_a + last_size, last_b + last_size) == (a, b):
                joined[-1] = (last_a, last_b, last_size + size)
            else:
                joined.append((a, b, size))
        return [*joined, (len(old), len(new), 0)]


def unified(old: str, new: str, old_first_line: int, new_first_line: int) -> Iterator[str]:
    """The hunks of a unified diff, numbered by the lines of the files."""
    before, after = old.removesuffix("\n").split("\n"), new.removesuffix("\n").split("\n")
    for hunk in _Matcher(before, after).get_grouped_opcodes(3):
        (_, i, _, j, _), (_, _, i_end, _, j_end) = hunk[0], hunk[-1]
        yield f"@@ -{i + old_first_line},{i_end - i} +{j + new_first_line},{j_end - j} @@"
        for tag, i1, i2, j1, j2 in hunk:
            yield from ((" " if tag == "equal" else "-") + line for line in before[i1:i2])
            if tag != "equal":
                yield from ("+" + line for line in after[j1:j2])


def word_changes(old: str, new: str) -> list[list[Piece]]:
    """Each changed passage with a few words around it."""
    before, after = old.split(), new.split()
    passages = []
    for hunk in _Matcher(before, after).get_grouped_opcodes(6):
        pieces: list[Piece] = []
        for tag, i1, i2, j1, j2 in hunk:
            pieces.append(("same" if tag == "equal" else "removed", " ".join(before[i1:i2])))
            if tag != "equal":
                pieces.append(("added", " ".join(after[j1:j2])))
        passages.append([piece for piece in pieces if piece[1]])
    return passages
