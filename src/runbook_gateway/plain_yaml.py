"""YAML with every scalar kept as the text typed, line numbers for keys, and bounded size.

PyYAML parses. The tree is built here from its events, because its own composer recurses without
limit, lets a repeated key win silently, and turns `1.10` and `no` into a number and a boolean.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

MAX_DEPTH = 40
# How much larger than its text a document may become once aliases are expanded.
_ALIAS_ALLOWANCE = 256 * 1024
_NULLS = ("", "~", "null", "Null", "NULL")
# Indentation, a dash and a key. Text copied from a web page has no-break spaces there.
_LINE_SYNTAX = re.compile(r"^[ \xa0-]*+(?:[\w-]++:\xa0++)?", re.MULTILINE)


class YamlError(ValueError):
    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


class Repeat(NamedTuple):
    """A key that stands a second time in one mapping."""

    key: str
    line: int
    is_at_top: bool
    has_other_value: bool


class Mapping(dict[str, Any]):
    """A mapping that knows on which line (from 1) each key stands."""

    __slots__ = ("lines",)
    lines: dict[str, int]


def load_all(text: str, repeats: list[Repeat] | None = None) -> list[Any]:
    """A repeated key is an error, unless there is a list for `repeats`. Then its last value counts."""
    if "\xa0" in text:
        text = _LINE_SYNTAX.sub(lambda syntax: syntax[0].replace("\xa0", " "), text)
    events = yaml.parse(text, Loader=yaml.CBaseLoader)
    builder = _Builder(events, budget=4 * len(text) + _ALIAS_ALLOWANCE, repeats=repeats)
    documents = []
    try:
        for event in events:
            if type(event) is yaml.DocumentStartEvent:
                documents.append(builder.node(next(events), depth=0))
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(str(error.reason), text.encode().count(b"\n", 0, error.position) + 1) from None
    return documents


def _explained(error: yaml.MarkedYAMLError, text: str) -> YamlError:
    mark = error.problem_mark
    # An unclosed quote or a missing colon is noticed late; the context marks where it began.
    if error.context and ("scanning" in error.context or "flow" in error.context):
        mark = error.context_mark
    index = mark.line if mark else 0
    lines = text.split("\n")
    if index < len(lines) and lines[index].lstrip(" ").startswith("\t"):
        return YamlError("a tab is used to indent, where only spaces may be", index + 1)
    return YamlError(error.problem or "a syntax error", index + 1)


class _Anchored(NamedTuple):
    """What an alias stands for, and what using it costs."""

    value: Any
    size: int
    height: int


class _Builder:
    def __init__(self, events: Iterator[Any], budget: int, repeats: list[Repeat] | None) -> None:
        self.repeats = repeats
        self.events = events
        self.budget = budget
        self.anchors: dict[str, _Anchored] = {}
        self.deepest = 0

    def node(self, event: Any, depth: int) -> Any:
        kind = type(event)
        budget_before = self.budget
        value: Any
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        if kind is yaml.ScalarEvent:
            self.budget -= len(event.value) + 1
            value = _scalar(event)
        else:
            self.descend(event, depth + 1)
            self.budget -= 1
            value = self.mapping(depth + 1) if kind is yaml.MappingStartEvent else self.sequence(depth + 1)
        if event.anchor:
            height = 0 if kind is yaml.ScalarEvent else self.deepest - depth
            self.anchors[event.anchor] = _Anchored(value, budget_before - self.budget, height)
        return value

    def descend(self, event: Any, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise YamlError(f"it is nested more than {MAX_DEPTH} levels deep", _line(event))

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise YamlError(f"*{event.anchor} refers to no anchor", _line(event))
        anchored = self.anchors[event.anchor]
        self.descend(event, depth + anchored.height)
        self.budget -= anchored.size
        if self.budget < 0:
            raise YamlError("its aliases make it too large", _line(event))
        return anchored.value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        for event in self.events:
            if type(event) is yaml.SequenceEndEvent:
                break
            items.append(self.node(event, depth))
        return items

    def mapping(self, depth: int) -> Mapping:
        mapping = Mapping()
        mapping.lines = {}
        for event in self.events:
            if type(event) is yaml.MappingEndEvent:
                break
            # As a key, `null` is just a word.
            key = self.node(event, depth) or getattr(event, "value", None)
            if not isinstance(key, str):
                raise YamlError("a key is not text, as happens with {{ templates }}", _line(event))
            value = self.node(next(self.events), depth)
            if key in mapping:
                if self.repeats is None or key == "<<":
                    raise YamlError(f"the key {key!r} is repeated", _line(event))
                self.repeats.append(Repeat(key, _line(event), depth == 1, has_other_value=value != mapping[key]))
            mapping.lines[key] = _line(event)
            mapping[key] = value
        if "<<" in mapping:
            _merge_into(mapping, mapping.pop("<<") or [])
        return mapping


def _scalar(event: Any) -> str | None:
    if event.tag and event.tag.startswith("!"):
        return f"{event.tag} {event.value}".strip()
    is_quoted = bool(event.style)
    if not is_quoted and event.value in _NULLS:
        return None
    return str(event.value)


def _merge_into(mapping: Mapping, merged: Any) -> None:
    others = merged if isinstance(merged, list) else [merged]
    for other in others:
        if not isinstance(other, Mapping):
            raise YamlError("<< merges something that is not a mapping", mapping.lines["<<"])
        for key, value in other.items():
            mapping.setdefault(key, value)
            mapping.lines.setdefault(key, other.lines[key])


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
