"""YAML with every scalar kept as the text typed, line numbers for keys, and bounded size.

PyYAML parses. The tree is built here from its events, because its own composer recurses without
limit, lets a repeated key win silently, and turns `1.10` and `no` into a number and a boolean.
"""

import re
from collections.abc import Iterator
from typing import Any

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


class Mapping(dict[str, Any]):
    """A mapping that knows on which line (from 1) each key stands."""

    __slots__ = ("lines",)
    lines: dict[str, int]


def load_all(text: str) -> list[Any]:
    if "\xa0" in text:
        text = _LINE_SYNTAX.sub(lambda syntax: syntax[0].replace("\xa0", " "), text)
    events = yaml.parse(text, Loader=yaml.CBaseLoader)
    builder = _Builder(events, budget=4 * len(text) + _ALIAS_ALLOWANCE)
    try:
        return [builder.node(next(events), 0) for event in events if type(event) is yaml.DocumentStartEvent]
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or a missing colon is noticed late; the context marks where it began.
        began_earlier = error.context and ("scanning" in error.context or "flow" in error.context)
        mark = error.context_mark if began_earlier else error.problem_mark
        line = mark.line if mark else 0
        has_tab = re.match(r" *\t", "".join(text.split("\n")[line : line + 1]))
        cause = "a tab is used to indent, where only spaces may be" if has_tab else error.problem
        raise YamlError(cause or "a syntax error", line + 1) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(str(error.reason), text.encode().count(b"\n", 0, error.position) + 1) from None


class _Builder:
    def __init__(self, events: Iterator[Any], budget: int) -> None:
        self.events = events
        self.budget = budget
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.deepest = 0

    def node(self, event: Any, depth: int) -> Any:
        kind, before = type(event), self.budget
        value: Any
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        if kind is yaml.ScalarEvent:
            value = event.value
            self.budget -= len(value) + 1
            if event.tag and event.tag.startswith("!"):
                value = f"{event.tag} {value}".strip()
            elif not event.style and value in _NULLS:
                value = None
        else:
            self.descend(event, depth + 1)
            self.budget -= 1
            value = self.mapping(depth + 1) if kind is yaml.MappingStartEvent else self.sequence(depth + 1)
        if event.anchor:
            height = 0 if kind is yaml.ScalarEvent else self.deepest - depth
            self.anchors[event.anchor] = value, before - self.budget, height
        return value

    def descend(self, event: Any, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise YamlError(f"it is nested more than {MAX_DEPTH} levels deep", _line(event))

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise YamlError(f"*{event.anchor} refers to no anchor", _line(event))
        value, size, height = self.anchors[event.anchor]
        self.descend(event, depth + height)
        self.budget -= size
        if self.budget < 0:
            raise YamlError("its aliases make it too large", _line(event))
        return value

    def sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            items.append(self.node(event, depth))
        return items

    def mapping(self, depth: int) -> Mapping:
        mapping = Mapping()
        lines = mapping.lines = {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            key = self.node(event, depth) or getattr(event, "value", None)
            if not isinstance(key, str):
                raise YamlError("a key is not text, as happens with {{ templates }}", _line(event))
            if key in mapping:
                raise YamlError(f"the key {key!r} is repeated", _line(event))
            lines[key] = _line(event)
            mapping[key] = self.node(next(self.events), depth)
        if merged := mapping.pop("<<", None):
            for other in merged if isinstance(merged, list) else [merged]:
                if not isinstance(other, Mapping):
                    raise YamlError("<< merges something that is not a mapping", lines["<<"])
                for key, value in other.items():
                    mapping.setdefault(key, value)
                    lines.setdefault(key, other.lines[key])
        return mapping


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
