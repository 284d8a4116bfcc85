"""Finding the block of front matter in a file, and telling it from prose that only looks like one."""

import re
from dataclasses import dataclass
from typing import Literal

from runbook_gateway import plain_yaml
from runbook_gateway.documents.header import KNOWN_KEYS, standard_key

MAX_BYTES = 64 * 1024

# Licence headers and linters' switches stand above front matter as comments, in HTML, MDX or ERB.
_COMMENTS = r"(?:\s*+(?><!--.*?-->|\{/\*.*?\*/\}|<%#.*?%>))*+"
_BLANK_LINES = r"(?:[ \t]*+\n)*+"
_OPENING = re.compile(_COMMENTS + _BLANK_LINES + r"(?P<fence>---|\+\+\+)[ \t]*\n", re.DOTALL)
_CLOSINGS = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*(?:\n|\Z)", re.MULTILINE),
}
_FIRST_CONTENT = re.compile(r"^[ \t]*+[^#\s].*", re.MULTILINE)
_YAML_KEY = re.compile(r"""^[ \t]*+["']?(?P<name>\w[\w .-]{0,40}?)["']?[ \t]*+:(?P<next>.?)""", re.MULTILINE)
TOML_KEY = re.compile(r"""^[ \t]*+\[*+["']?(?P<name>[\w-]++)["']?[ \t]*+[=.\]]""", re.MULTILINE)

# Front matter that is mistyped or out of place: a few `key: value` lines above a line such as ---, +++ or }.
_STRAY_BLOCK = re.compile(
    r"""^[ \t\ufeff\u200b]*+["']?(?P<key>service|status)["']?[ \t]*+[:=：]
        [ \t]*+["']?(?P<value>[\w.-]++)["']?,?[ \t]*+\n
        (?:(?:[ \t]*+["']?[\w-]++["']?[ \t]*+[:=]|[ \t]*+-[ ]|[ ][ ]).*+\n)*+
        [ \t]*+(?:[-+;.–—]{2,}+|[—}])[ \t]*+$""",
    re.MULTILINE | re.VERBOSE,
)
_STRAY_WITHIN_CHARS = 2000
_CODE_START = re.compile(r"```|~~~|\n\n(?:    |\t)")


@dataclass(frozen=True, slots=True)
class FrontMatterBlock:
    language: Literal["YAML", "TOML"]
    fence: str
    # What stands between the fences.
    text: str
    # The line of the opening fence, from 1.
    line: int
    # The offset after the closing fence. None if there is none.
    end: int | None
    is_under_comment: bool


@dataclass(frozen=True, slots=True)
class StrayKey:
    key: str
    value: str
    line: int


def first_block(text: str) -> FrontMatterBlock | None:
    block = _fenced_at(text, 0)
    if block is None:
        return None
    if block.language == "TOML":
        return block if _is_toml_front_matter(block) else None
    return block if _is_yaml_front_matter(block.text[:MAX_BYTES], is_closed=block.end is not None) else None


def second_block(text: str, body_start: int) -> FrontMatterBlock | None:
    """Another block straight after the first. A body may start with a rule, so this takes more evidence."""
    block = _fenced_at(text, body_start)
    if block is None or block.end is None:
        return None
    if block.language == "TOML":
        return block if TOML_KEY.search(block.text) else None
    content = _FIRST_CONTENT.search(block.text)
    if content is None or _has_heading(block.text[: content.start()]):
        return None
    if _starts_with_plain_key(content[0]) or _has_known_key(block.text[content.start() :]):
        return block
    return None


def stray_keys(text: str, body_start: int) -> list[StrayKey]:
    """The `service` and `status` of what was meant as front matter, but is read as the start of the body."""
    top = text[body_start : body_start + _STRAY_WITHIN_CHARS]
    if "service" not in top and "status" not in top:
        return []
    top = _CODE_START.split(top, maxsplit=1)[0]
    keys = []
    found = _STRAY_BLOCK.search(top)
    while found:
        line = text.count("\n", 0, body_start + found.start()) + 1
        keys.append(StrayKey(found["key"], found["value"], line))
        found = _STRAY_BLOCK.search(top, found.end("value"))
    return keys


def _fenced_at(text: str, position: int) -> FrontMatterBlock | None:
    opening = _OPENING.match(text, position)
    if opening is None:
        return None
    fence = opening["fence"]
    closing = _CLOSINGS[fence].search(text, opening.end())
    return FrontMatterBlock(
        language="TOML" if fence == "+++" else "YAML",
        fence=fence,
        text=text[opening.end() : closing.start() if closing else None],
        line=text.count("\n", 0, opening.end()),
        end=closing.end() if closing else None,
        is_under_comment=opening[0].strip() != fence,
    )


def _is_toml_front_matter(block: FrontMatterBlock) -> bool:
    # In Markdown +++ means nothing, so a pair of them is enough.
    return block.end is not None or TOML_KEY.search(block.text) is not None


def _is_yaml_front_matter(text: str, is_closed: bool) -> bool:
    """Tell front matter, broken or not, from prose under a horizontal rule."""
    content = _FIRST_CONTENT.search(text)
    if content is None:
        return is_closed and not _has_heading(text)
    is_under_heading = _has_heading(text[: content.start()])
    if _starts_with_plain_key(content[0]) and not is_under_heading:
        return True
    if _has_known_key(text[content.start() :]):
        return is_closed or not is_under_heading
    if not is_closed or is_under_heading or text.startswith("\n"):
        return False
    return _is_yaml_mapping(text)


def _has_heading(comments: str) -> bool:
    """Lines that start with # are YAML's comments, unless a blank line sets them off."""
    return "#" in comments and "\n\n" in "\n" + comments


def _starts_with_plain_key(line: str) -> bool:
    """True of `weight: 3`, but not of `Note: …` or `https://…`."""
    key = _YAML_KEY.match(line)
    if key is None or key["next"].strip():
        return False
    return key["name"].islower() and " " not in key["name"]


def _has_known_key(text: str) -> bool:
    first_paragraph = text.partition("\n\n")[0]
    return any(standard_key(key["name"]) in KNOWN_KEYS for key in _YAML_KEY.finditer(first_paragraph))


def _is_yaml_mapping(text: str) -> bool:
    try:
        documents = plain_yaml.load_all(text, repeats=[])
    except plain_yaml.YamlError:
        return False
    return bool(documents) and isinstance(documents[0], dict)
