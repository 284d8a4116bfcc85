"""Showing what changed inside a section: prose word by word, since it gets re-wrapped, and code line by line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.documents.comparing.differences import DiffPiece, line_changes, word_changes
from runbook_gateway.documents.markdown.blocks import Markdown

_CONTEXT_LINES = 1
# A no-break space, or a space after a final backslash or PowerShell's backtick.
_UNSEEN_SPACE = re.compile(r"\xa0|(?:(?<=\\)|(?<= `))[ \t]++$")


class ChangedText(NamedTuple):
    pieces: list[DiffPiece]
    # Otherwise each piece is a run of words.
    is_lines: bool


class _Stretch(NamedTuple):
    text: str
    is_code: bool


def passages(old: str, new: str) -> Iterator[ChangedText]:
    if old == new:
        return
    if not old or not new:
        yield from _by_line(old, new)
        return
    old_stretches = _stretches(old)
    new_stretches = _stretches(new)
    if len(old_stretches) != len(new_stretches):
        # A code block came or went, so the stretches no longer pair up.
        yield from _by_line(old, new)
        return
    for before, after in zip(old_stretches, new_stretches, strict=True):
        if before.is_code:
            yield from _by_line(before.text, after.text)
        else:
            for pieces in word_changes(before.text, after.text):
                yield ChangedText(pieces, is_lines=False)


def _by_line(old: str, new: str) -> Iterator[ChangedText]:
    for pieces in line_changes(_lines(old), _lines(new), _CONTEXT_LINES):
        yield ChangedText([_visible(piece) for piece in pieces if not _is_empty_context(piece)], is_lines=True)


def _visible(piece: DiffPiece) -> DiffPiece:
    """Otherwise an edit that breaks a command would show as two equal lines."""
    return piece if piece.change == "same" else piece._replace(text=_UNSEEN_SPACE.sub("␣", piece.text))


def _is_empty_context(piece: DiffPiece) -> bool:
    return piece.change == "same" and piece.text.strip() in ("", "```", "~~~")


def _lines(text: str) -> list[str]:
    return text.strip("\n").split("\n") if text else []


def _stretches(text: str) -> list[_Stretch]:
    """Prose and code in turn, starting and ending with prose, which may be empty."""
    stretches = []
    position = 0
    for block in Markdown(text).blocks:
        if block.kind == "code":
            stretches.append(_Stretch(text[position : block.start], is_code=False))
            stretches.append(_Stretch(text[block.start : block.end], is_code=True))
            position = block.end
    return [*stretches, _Stretch(text[position:], is_code=False)]
