"""What makes a file's text unsafe to follow: an unfinished merge, or characters that a reviewer cannot see."""

import html
import re
from collections.abc import Iterator
from typing import Any

from runbook_gateway.documents.dialects import Dialect
from runbook_gateway.documents.header import Header
from runbook_gateway.documents.markdown.blocks import Block, Markdown
from runbook_gateway.problems import Problem
from runbook_gateway.text import BIDI_CONTROLS, has_right_to_left_letters, hidden_runs

_CONFLICT = re.compile(r"^(?:<{7}|>{7}(?= [^>\s]))(?: .*)?$", re.MULTILINE)
_NUMERIC_ENTITY = re.compile(r"&#(?:[xX][0-9a-fA-F]{1,8}|[0-9]{1,8});")
# They only say which way neighbouring punctuation runs, which a right-to-left comment in code may need.
_DIRECTION_MARKS = "\u061c\u200f"


def conflict_markers(text: str) -> Problem | None:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    marker = _CONFLICT.search(text)
    if marker is None:
        return None
    message = "A merge conflict is unresolved here. Finish the merge, or indent the markers if they are an example."
    return Problem("conflict-markers", _line_at(text, marker.start()), message)


def hidden_text(text: str, header: Header, body_start: int, dialect: Dialect) -> Problem | None:
    for run in hidden_runs(text):
        return _hidden(run[0], _line_at(text, run.start()))

    # Escapes in front matter can spell hidden characters too, so look at what they became.
    if text.find("\\", 0, body_start) >= 0:
        for key, value in header.values.items():
            for run in hidden_runs(" ".join(_texts_in({key: value}))):
                return _hidden(run[0], header.lines[key])

    # The rest depends on what is code. Parsing is slow, so it waits for a reason.
    if _hidden_by_entities(text) or (not text.isascii() and BIDI_CONTROLS.search(text)):
        # An assistant reads comments too, so no generator's marks are applied.
        markdown = Markdown(text[body_start:], dialect, marks=())
        for block in markdown.blocks:
            characters = _hidden_in(markdown, block)
            if characters:
                return _hidden(characters, _line_at(text, body_start) + block.line + _line_in(block, characters))
    return None


def _hidden(characters: str, line: int) -> Problem:
    message = (
        f"Hidden text: the invisible character U+{ord(characters[0]):04X} can make an assistant read "
        "what a reviewer does not see. Delete it."
    )
    return Problem("hidden-text", line, message)


def _line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _line_in(block: Block, characters: str) -> int:
    fence_lines = 1 if block.is_fenced else 0
    return fence_lines + block.text.count("\n", 0, max(block.text.find(characters), 0))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    elif value:
        yield value


def _hidden_by_entities(text: str) -> str | None:
    if "&#" not in text:
        return None
    decoded = _NUMERIC_ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return next((run[0] for run in hidden_runs(decoded)), None)


def _hidden_in(markdown: Markdown, block: Block) -> str | None:
    if block.kind == "code":
        return _bidi_controls_in_code(block.written)
    if block.kind not in ("heading", "prose"):
        return _hidden_by_entities(block.text)
    # Spans come with their entities decoded, except in code, where an entity is only an example.
    decoded = []
    for span in markdown.spans(block):
        if span.kind == "code":
            controls = _bidi_controls_in_code(span.text)
            if controls:
                return controls
        elif span.kind in ("html", "markup"):
            decoded.append(html.unescape(span.text))
        else:
            decoded.append(span.text)
    return next((run[0] for run in hidden_runs("".join(decoded))), None)


def _bidi_controls_in_code(code: str) -> str | None:
    for line in code.split("\n"):
        controls = "".join(BIDI_CONTROLS.findall(line))
        if controls and has_right_to_left_letters(line):
            controls = controls.strip(_DIRECTION_MARKS)
        if controls:
            return controls[0]
    return None
