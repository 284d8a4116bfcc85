"""Showing a runbook's commands that were added, removed or changed, each once."""

import re
from collections.abc import Iterator

from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.comparing.command_changes import ChangedCommand, Revised
from runbook_gateway.documents.comparing.differences import DiffPiece, line_changes
from runbook_gateway.review.diff import RunbookChange
from runbook_gateway.review.diff_styles import WORD_MARKS

_DESTRUCTIVE = "[destructive] "
_CONTEXT_LINES = 2
_STAND_IN = "(changed command)"
_INLINE_CODE = re.compile(r"`([^`]++)`")


def command_lines(change: RunbookChange) -> Iterator[DiffPiece]:
    for changed in change.changed_commands:
        yield from _old_beside_new(changed)
    shown = {side.text for changed in change.changed_commands for side in (changed.old, changed.new)}
    for command in change.comparison.removed_commands:
        if command not in shown:
            yield from [DiffPiece("removed", line) for line in _labelled(command, command).split("\n")]
    for command in change.comparison.added_commands:
        if command not in shown:
            yield from [DiffPiece("added", line) for line in _labelled(command, command).split("\n")]


def _labelled(command: str, shown: str) -> str:
    return _DESTRUCTIVE + shown if is_destructive(command) else shown


def _old_beside_new(changed: ChangedCommand) -> Iterator[DiffPiece]:
    old_spans, new_spans = _changed_spans(changed)
    old = _labelled(changed.old.text, _marked(changed.old.text, old_spans, WORD_MARKS["removed"])).split("\n")
    new = _labelled(changed.new.text, _marked(changed.new.text, new_spans, WORD_MARKS["added"])).split("\n")
    # Of a loop or a script block, the first line says which it is, and the rest is shown only around its changes.
    for number, pieces in enumerate(line_changes(old, new, _CONTEXT_LINES)):
        starts_at_top = pieces[0].text in (old[0], new[0])
        if number == 0 and not starts_at_top:
            yield DiffPiece("same", new[0])
        if number > 0 or not starts_at_top:
            yield DiffPiece("same", "…")
        yield from pieces


def _changed_spans(changed: ChangedCommand) -> tuple[list[range], list[range]]:
    old_spans = []
    new_spans = []
    for old, new in changed.pairs:
        head = tail = 0
        if old is not None and new is not None:
            head, tail = _shared_ends(_word(changed.old, old), _word(changed.new, new))
        if old is not None:
            old_spans.append(range(changed.old.words[old].start + head, changed.old.words[old].end - tail))
        if new is not None:
            new_spans.append(range(changed.new.words[new].start + head, changed.new.words[new].end - tail))
    return old_spans, new_spans


def _word(side: Revised, place: int) -> str:
    return side.text[side.words[place].start : side.words[place].end]


def _shared_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters stay at each end of a string of several words, such as a query in quotes."""
    old_words = old.split(" ")
    new_words = new.split(" ")
    # One word at least is left to mark on each side.
    room = min(len(old_words), len(new_words)) - 1
    head = 0
    while head < room and old_words[head] == new_words[head]:
        head += 1
    tail = 0
    while head + tail < room and old_words[-1 - tail] == new_words[-1 - tail]:
        tail += 1
    ends = (old_words[:head], old_words[len(old_words) - tail :])
    head_chars, tail_chars = (sum(len(word) + 1 for word in end) for end in ends)
    return head_chars, tail_chars


def _marked(text: str, spans: list[range], mark: str) -> str:
    """Neighbours share a mark, and no mark runs over the end of a line."""
    joined: list[range] = []
    for span in spans:
        if joined and not text[joined[-1].stop : span.start].strip():
            span = range(joined.pop().start, span.stop)
        joined.append(span)
    pieces = []
    position = 0
    for span in joined:
        lines = text[span.start : span.stop].split("\n")
        pieces += [text[position : span.start], "\n".join(mark.format(line) if line else "" for line in lines)]
        position = span.stop
    return "".join(pieces) + text[position:]


class ChangedCommands:
    """Takes changed commands out of a section's text, since Commands has shown them already."""

    def __init__(self, changes: list[ChangedCommand]) -> None:
        self._inline = set()
        self._by_first_line: dict[str, list[list[str]]] = {}
        for changed in changes:
            for written in (changed.old.written, changed.new.written):
                lines = [_bare(line) for line in written.raw.split("\n")]
                if written.inline:
                    self._inline.add(" ".join(written.raw.split()))
                elif lines[0]:
                    self._by_first_line.setdefault(lines[0], []).append(lines)

    def left_out_of(self, text: str) -> str:
        lines = text.split("\n")
        bare = [_bare(line) for line in lines]
        kept = []
        number = 0
        while number < len(lines):
            commands = self._by_first_line.get(bare[number], [])
            length = max((len(each) for each in commands if bare[number : number + len(each)] == each), default=0)
            margin = lines[number].removesuffix(lines[number].lstrip(" \t>"))
            kept.append(margin + _STAND_IN if length else lines[number])
            number += length or 1
        return _INLINE_CODE.sub(self._stand_in, "\n".join(kept))

    def _stand_in(self, code: re.Match[str]) -> str:
        return f"`{_STAND_IN}`" if " ".join(code[1].split()) in self._inline else code[0]


def _bare(line: str) -> str:
    """Without the indentation of a list, or the marks of a block quote."""
    return line.lstrip(" \t>").rstrip()
