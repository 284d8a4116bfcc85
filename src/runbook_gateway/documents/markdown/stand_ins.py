"""A body as the Markdown parser gets it: with a stand-in for each tag that its generator has marked.

So the parser needs to know no generator's syntax. Every line stays where it was, which keeps offsets easy to find.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runbook_gateway.generators.marks import CodeTag, Directive, Mark, Rewrite, Tag
from runbook_gateway.generators.page import ITEM_MARGIN, MARGIN, Page

# A stand-in is a number between characters that Unicode keeps for such internal use. The first says whether a reader
# sees anything in its place. The @ before a silent one makes the inline parser stop there and try its rules.
SILENT = "@\ufdd0\\d++\ufdd2"
ANY = "(?:@?\ufdd0|\ufdd1)(\\d++)\ufdd2"
END = "\ufdd2"
_RESERVED = re.compile("[\ufdd0-\ufdd2]")
_LINE_OF_TAGS = re.compile(rf"^[ \t]*+(?:{SILENT}[ \t]*+)++(?:\n|\Z)", re.MULTILINE)


class StandIn(NamedTuple):
    """It stands for as much of a mark as lies on one line."""

    mark: Tag | Directive
    start: int
    written: str
    shows: str


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


class StandIns:
    def __init__(self, page: Page, marks: Sequence[Mark]) -> None:
        self._page = page
        self._body = _RESERVED.sub("\ufffd", page.text) if marks and not page.text.isascii() else page.text
        self._stand_ins: list[StandIn] = []
        # Those inside code tags are kept apart, because the parser gets blank lines in a code tag's place.
        self._edits: list[_Edit] = []
        self._edits_in_code: list[_Edit] = []
        code_end = 0
        for mark in marks:
            (self._edits_in_code if mark.start < code_end else self._edits).extend(self._edits_for(mark))
            if isinstance(mark, CodeTag):
                code_end = mark.end

    def _edits_for(self, mark: Mark) -> Iterator[_Edit]:
        written = self._body[mark.start : mark.end]
        if isinstance(mark, Rewrite | CodeTag):
            markdown = mark.markdown if isinstance(mark, Rewrite) else ""
            yield _Edit(mark.start, mark.end, markdown + "\n" * written.count("\n"))
            return
        shows = mark.shows if isinstance(mark, Tag) else ""
        margin = self._margin_at(mark.start) if "\n" in written else ""
        start = mark.start
        for number, line in enumerate(written.split("\n")):
            starts_line = number > 0 or self._body[start - 1 : start] in ("", "\n")
            words = re.sub(rf"\A{MARGIN}", "", line) if starts_line else line
            words_start = start + len(line) - len(words)
            if words:
                text = ("\ufdd1" if shows or _is_link(mark) else "@\ufdd0") + f"{len(self._stand_ins)}\ufdd2"
                self._stand_ins.append(StandIn(mark, words_start, words, shows))
                shows = ""
                if number == 0:
                    yield _Edit(words_start, start + len(line), text)
                else:
                    # With the first line's margin, a comment cannot end the list that it stands in.
                    yield _Edit(start, start + len(line), margin + text)
            elif number > 0 and line.strip():
                # The marks of a block quote are inside the tag too.
                yield _Edit(start, start + len(line), margin)
            start += len(line) + 1

    def _margin_at(self, offset: int) -> str:
        margin = re.compile(ITEM_MARGIN).match(self._body, self._page.line_start(offset))
        return re.sub(r"[^\s>]", " ", margin[0]) if margin else ""

    def source(self, start: int = 0, end: int | None = None) -> str:
        """Gives the body, or this part of it, for parsing."""
        return _edited(self._body, self._edits, start, len(self._body) if end is None else end)

    def source_of(self, code: CodeTag) -> str:
        return _edited(self._body, self._edits_in_code, code.code_start, code.code_end)

    def is_marked(self, offset: int) -> bool:
        following = bisect_left(self._edits, offset + 1, key=lambda edit: edit.start)
        return following > 0 and offset < self._edits[following - 1].end

    def found_in(self, text: str) -> list[StandIn]:
        return [self._stand_ins[int(number)] for number in re.findall(ANY, text)] if self._are_in(text) else []

    def _are_in(self, text: str) -> bool:
        return bool(self._stand_ins) and END in text

    def as_written(self, text: str) -> str:
        if not self._are_in(text):
            return text
        return re.sub(ANY, lambda found: self._stand_ins[int(found[1])].written, text)

    def as_target(self, destination: str) -> str:
        """Gives a link's destination with each tag replaced by what it leads to."""

        def target(found: re.Match[str]) -> str:
            mark, _, written, _ = self._stand_ins[int(found[1])]
            return mark.target if isinstance(mark, Tag) and mark.target is not None else written

        return re.sub(ANY, target, destination) if self._are_in(destination) else destination

    def as_shown(self, text: str) -> str:
        """Gives the text without its tags, and without the lines that held nothing else."""
        if not self._are_in(text):
            return text
        return re.sub(ANY, self._shown, _LINE_OF_TAGS.sub(self._line_left_by, text))

    def _line_left_by(self, line: re.Match[str]) -> str:
        # The lines around an include are not one command.
        return "\n" if any(isinstance(found.mark, Directive) for found in self.found_in(line[0])) else ""

    def _shown(self, found: re.Match[str]) -> str:
        stand_in = self._stand_ins[int(found[1])]
        # What is left of a line without its include would be half a command.
        return stand_in.written if isinstance(stand_in.mark, Directive) else stand_in.shows


def _is_link(mark: Mark) -> bool:
    return isinstance(mark, Tag) and mark.target is not None


def _edited(body: str, edits: list[_Edit], start: int, end: int) -> str:
    pieces = []
    for index in range(bisect_left(edits, start, key=lambda edit: edit.start), len(edits)):
        edit = edits[index]
        if edit.start >= end:
            break
        pieces += [body[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, body[start:end]])
