"""Telling a table of contents, or a list of related pages, from a text that says something itself."""

import re

_MIN_LINKS = 3
# A list may have a heading, a sentence before it, and a few words after each link.
_MIN_SHARE_OF_LINES = 0.75
_LABEL = r"\[(?:[^\[\]\n]|\[[^\[\]\n]{0,100}\]){1,300}+\]"
_LINK = rf"[*_]*+(?:{_LABEL}(?:\([^\n]{{1,1000}}?\)|\[[^\]\n]{{0,100}}\]|: *\S+)|<?https?://\S+)"
# Words after a numbered link make it a step, as in "1. [Open the console](…) and pick the cluster".
_LINK_LINE = re.compile(rf"[ \t]*+(?:(?:[-*+] ++)?{_LINK}[^\n`]{{0,60}}|\d+[.)] ++{_LINK}[*_ ]*)")
# A few words, and then a link to another page of the repository.
_SIGNPOST = re.compile(r"[^\[`]{0,60}\[[^\]]{1,200}\]\([^:()]{1,300}\.md(?:#[^()]*)?\)[. ]*")
_HEADING_OR_COMMENT = ("#", "<!--")


def is_link_line(line: str) -> bool:
    return _LINK_LINE.fullmatch(line) is not None


def without_link_lines(text: str) -> str:
    return "\n".join(line for line in text.split("\n") if not is_link_line(line))


def is_link_list(text: str) -> bool:
    if "```" in text:
        return False
    lines = _lines_of(text)
    links = sum(map(is_link_line, lines))
    return links >= _MIN_LINKS and links >= _MIN_SHARE_OF_LINES * len(lines)


def is_signpost(body: str) -> bool:
    """Whether a page says no more than "This has moved to [that page](that.md)"."""
    lines = _lines_of(body)
    return len(lines) == 1 and _SIGNPOST.fullmatch(lines[0]) is not None


def _lines_of(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip() and not line.startswith(_HEADING_OR_COMMENT)]
