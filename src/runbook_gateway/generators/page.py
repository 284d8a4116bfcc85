"""A page's text before its Markdown is parsed, and where its code lies.

Includes are found at start-up, which has no time to parse Markdown, so this goes by the look of the lines.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.generators.marks import CodeTag

# The indentation and quote marks before a line's text, and the same with a list's marker.
MARGIN = r"[ \t>]*+"
ITEM_MARGIN = rf"{MARGIN}(?:(?:[-*+]|\d{{1,9}}[.)]) ++)?+"
# It may also follow the colon of a definition.
_FENCE = re.compile(rf"{ITEM_MARGIN}(?:: ++)?+(?P<run>`{{3,}}+|~{{3,}}+|:{{3,}}+)(?P<info>.*)")
_LIST_MARKER = re.compile(r"(?:[-*+]|\d{1,9}[.)]) +")
# Under an admonition, a tab, a definition, a footnote or a component, four more spaces do not make code.
_STARTS_A_CONTAINER = ("!!!", "???", "===", ":", "[^", "<", "{")
_CODE_INDENT = 4
_DEEPEST_FENCE = 10
_CHARS_LOOKED_BACK = 2000


class Fence(NamedTuple):
    # Of its opening backticks, tildes or colons, and of the end of its last line.
    start: int
    end: int
    run: str
    info: str
    # The lines between. The end is that of the last of them, with its line break.
    content_start: int
    content_end: int
    # True for a directive, such as MyST's {note}, whose content is not code.
    holds_markdown: bool = False

    @property
    def is_closed(self) -> bool:
        return self.end > self.content_end

    def as_code_tag(self) -> CodeTag:
        """This is for a fence that its generator reads otherwise than CommonMark does."""
        end = self.end if self.is_closed else self.end - 1
        return CodeTag(self.start, end, min(self.content_start, end), min(self.content_end, end), self.info)


class Stretches:
    """Parts of a text that do not overlap, in order."""

    def __init__(self, spans: Iterable[tuple[int, int]]) -> None:
        self._spans = list(spans)

    def __contains__(self, offset: int) -> bool:
        following = bisect_right(self._spans, offset, key=lambda span: span[0])
        return following > 0 and offset < self._spans[following - 1][1]


def _is_between_colons(fence: Fence, content: str) -> bool:
    return fence.run.startswith(":")


class Page:
    def __init__(
        self,
        text: str,
        holds_markdown: Callable[[Fence, str], bool] = _is_between_colons,
        is_mdx: bool = False,
    ) -> None:
        """`holds_markdown` is asked about each fence, and given its content."""
        self.text = text
        self.is_mdx = is_mdx
        self._holds_markdown = holds_markdown

    def find(self, pattern: str, hint: str) -> Iterator[re.Match[str]]:
        """Searches only if the text holds the hint, so that most pages do not even pay for compiling the pattern."""
        return re.finditer(pattern, self.text) if self.has(hint) else iter(())

    def has(self, hint: str) -> bool:
        # One character is found many times sooner than several.
        return hint[0] in self.text and hint in self.text

    def lines(self, pattern: str, hint: str) -> Iterator[re.Match[str]]:
        """Matches at the start of each line that holds the hint, which is several times quicker than at every line."""
        for found in self.find(f"{re.escape(hint)}.*", hint):
            match = re.compile(pattern).match(self.text, self.line_start(found.start()))
            if match:
                yield match

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def _line_before(self, offset: int) -> str:
        """On a very long line, this is only the last of what stands before the offset."""
        return self.text[max(0, offset - 500) : offset].rpartition("\n")[2]

    def stands_alone(self, start: int, end: int) -> bool:
        """Whether nothing else is on its lines."""
        rest = self.text[end : end + 100].partition("\n")[0]
        return not rest.strip() and re.fullmatch(ITEM_MARGIN, self._line_before(start)) is not None

    def is_in_code_block(self, offset: int) -> bool:
        return offset in self._fenced_code or self._is_indented_code(offset)

    def is_in_backticks(self, offset: int) -> bool:
        line = self._line_before(offset)
        return len(re.findall("`+", line)) % 2 == 1 and not _FENCE.match(line) and offset not in self._fenced_code

    def is_in_code(self, offset: int) -> bool:
        return self.is_in_code_block(offset) or self.is_in_backticks(offset)

    def may_be_example(self, offset: int) -> bool:
        """Whether it stands in backticks, or in a block that shows Markdown."""
        return self.is_in_backticks(offset) or offset in self._markdown_samples

    @cached_property
    def html_comments(self) -> list[tuple[int, int]]:
        comments: list[tuple[int, int]] = []
        for opening in self.find("<!--", "<!--"):
            start = opening.start()
            if (comments and start < comments[-1][1]) or self.is_in_code(start):
                continue
            closing = self.text.find("-->", start + 2)
            comments.append((start, len(self.text) if closing < 0 else closing + 3))
        return comments

    @cached_property
    def fences(self) -> list[Fence]:
        """Each comes before those inside it."""
        lines = []
        for found in re.finditer("```.*|~~~.*|:::.*", self.text):
            line = _FENCE.match(self.text, self.line_start(found.start()))
            if line:
                lines.append(line)
        return list(self._fences_among(lines, len(self.text), depth=0))

    def lines_left_of(self, fence: Fence) -> list[str]:
        """Gives those lines of an indented block that stand further left than its opening fence."""
        indent = fence.start - self.line_start(fence.start)
        if not indent or not fence.is_closed:
            return []
        return re.compile(rf"(?m)^ {{0,{min(indent, 100) - 1}}}([^\s>].*)").findall(
            self.text, fence.content_start, fence.end
        )

    def _fences_among(self, lines: list[re.Match[str]], end: int, depth: int) -> Iterator[Fence]:
        index = 0
        while index < len(lines):
            opening = lines[index]
            index += 1
            if not self._opens_fence(opening):
                continue
            first_inside = index
            while index < len(lines) and not _closes(lines[index], opening):
                index += 1
            closing = lines[index] if index < len(lines) else None
            content_start = min(opening.end() + 1, end)
            content_end = closing.start() if closing else end
            info = opening["info"].strip()
            fence_end = closing.end() if closing else end
            fence = Fence(opening.start("run"), fence_end, opening["run"], info, content_start, content_end)
            if depth < _DEEPEST_FENCE and self._holds_markdown(fence, self.text[content_start:content_end]):
                yield fence._replace(holds_markdown=True)
                yield from self._fences_among(lines[first_inside:index], content_end, depth + 1)
            else:
                yield fence
            index += 1

    def _opens_fence(self, line: re.Match[str]) -> bool:
        # Of the colons, only a directive's count. Most generators do not close a container inside its code.
        if line["run"][0] == ":" and not re.match(r" *\{[a-zA-Z][\w:-]*\}", line["info"]):
            return False
        is_inline_code = line["run"][0] == "`" and "`" in line["info"]
        return not is_inline_code and not self._is_indented_code(line.start("run"))

    @cached_property
    def _fenced_code(self) -> Stretches:
        return Stretches((fence.content_start, fence.content_end) for fence in self.fences if not fence.holds_markdown)

    @cached_property
    def _markdown_samples(self) -> Stretches:
        samples = (fence for fence in self.fences if re.match(r"(md|markdown|mdx)(?![\w-])", fence.info))
        return Stretches((fence.content_start, fence.content_end) for fence in samples)

    def _is_indented_code(self, offset: int) -> bool:
        line = self._line_before(offset)
        indent = _indent_of(line)
        if indent < _CODE_INDENT or self.is_mdx:
            return False
        start = offset - len(line)
        lines_above = self.text[max(0, start - _CHARS_LOOKED_BACK) : start].split("\n")[:-1]
        follows_blank_line = False
        for above in reversed(lines_above):
            words = above.lstrip()
            if not words:
                follows_blank_line = True
            elif _indent_of(above) < indent:
                marker = _LIST_MARKER.match(words)
                margin = marker.end() if marker else _CODE_INDENT * words.startswith(_STARTS_A_CONTAINER)
                return follows_blank_line and indent - _indent_of(above) - margin >= _CODE_INDENT
        return False


def _indent_of(line: str) -> int:
    spaced = line.expandtabs(_CODE_INDENT)
    return len(spaced) - len(spaced.lstrip(" "))


def _closes(line: re.Match[str], opening: re.Match[str]) -> bool:
    is_indented_more = len(line[0].partition(line["run"])[0]) - len(opening[0].partition(opening["run"])[0])
    return line["run"].startswith(opening["run"]) and not line["info"].strip() and is_indented_more < _CODE_INDENT
