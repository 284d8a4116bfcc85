"""Finding, reading and validating the YAML block at the top of a runbook."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from runbook_gateway import plain_yaml
from runbook_gateway.dates import Period, parse_date
from runbook_gateway.problems import Problem
from runbook_gateway.text import nearest, shorten

MAX_BYTES = 64 * 1024
Status = Literal["active", "draft", "deprecated", "retired"]
_Parsed = TypeVar("_Parsed")


def _as_list(value: Any) -> Any:
    items = value.split(",") if isinstance(value, str) else value
    return [item for item in items if item and str(item).strip()] if isinstance(items, list) else items


_List = Annotated[tuple[str, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
_Status = Annotated[Status, BeforeValidator(lambda value: str(value).strip().lower())]
# Read as text here, but an editor's YAML parser sees `revision: 3` as a number.
_Label = Annotated[str, BeforeValidator(lambda value: value, json_schema_input_type=str | float)]


class FrontMatter(BaseModel):
    """A runbook's front matter. Every key is optional, and other keys are allowed."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    service: str | None = Field(None, description="The service ID. By default, from the path.")
    title: str | None = Field(None, description="By default the first # heading, else the file name.")
    revision: _Label | None = Field(None, description="The team's own label. By default, the digest.")
    owner: _List = ()
    summary: str | None = None
    tags: _List = ()
    alerts: _List = Field((), description="Names of the alerts that this runbook answers.")
    status: _Status = "active"
    replaced_by: str | None = Field(None, description="The ID of the runbook to use instead.")
    aliases: _List = Field((), description="Former IDs, or docs-site paths that start with /.")
    last_reviewed: str | None = Field(None, description="A date, such as 2026-11-03.")
    review_every: str | None = Field(None, description="A period, such as 180 days.")
    stale_after: str | None = Field(None, description="The date after which a review is overdue.")


_SPELLINGS = {"last_reviewed_on": "last_reviewed", "review_in": "review_every"}
_KNOWN = frozenset(FrontMatter.model_fields)
# Other tools' keys that happen to look like ours.
_NOT_MISSPELT = frozenset(("subtitle", "reviewer", "reviewers", "last_reviewed_by", "replaces", "version"))

_OPENING = re.compile(r"(?:[ \t]*\n)*+---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.MULTILINE)
_FIRST_CONTENT = re.compile(r"^[ \t]*+[^#\s].*", re.MULTILINE)
_KEY = re.compile(r"""^[ \t]*+["']?(\w[\w .-]{0,40}?)["']?[ \t]*+:(.?)""", re.MULTILINE)
_DECLARED_SERVICE = re.compile(r"""^service[ \t]*:[ \t\xa0]*["']?(\w[\w .-]*)""", re.MULTILINE | re.IGNORECASE)
_COMMENTED_VALUE = re.compile(r"""[^:]*:(?:[ \t]++(?!["'])[^#]*)?(?<=\s)#(\S?)""")


@dataclass(frozen=True, slots=True)
class Header:
    meta: FrontMatter = field(default_factory=FrontMatter)
    # Every key in its standard spelling, unknown ones included.
    values: dict[str, Any] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    last_reviewed: date | None = None
    review_every: Period | None = None
    stale_after: date | None = None

    def review_due(self, default_period: Period | None) -> date | None:
        if any(problem.kind == "bad-date" for problem in self.problems):
            return None
        period = self.review_every or default_period
        by_period = period.after(self.last_reviewed) if period and self.last_reviewed else None
        return min(filter(None, (by_period, self.stale_after)), default=None)

    def near_misses(self) -> list[Problem]:
        return [
            Problem("near-miss-key", self.lines[key], f"The key {key!r} is ignored. Did you mean {meant!r}?")
            for key in self.values
            if key not in _KNOWN and (meant := _near_miss(key)) and meant not in self.values
        ]


NO_HEADER = Header()


@lru_cache(maxsize=1024)
def standard_key(key: str) -> str:
    key = re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", key.strip()).lower()
    return _SPELLINGS.get(key, key)


@lru_cache(maxsize=1024)
def _near_miss(key: str) -> str | None:
    if key in _NOT_MISSPELT:
        return None
    swapped = [known for known in _KNOWN if sorted(known) == sorted(key)]
    return next(iter(swapped or nearest(key, _KNOWN, 1, 80)), None)


def split(text: str) -> tuple[Header, int]:
    """The header, and the offset at which the body starts."""
    opening = _OPENING.match(text)
    if not opening:
        return NO_HEADER, 0
    closing = _CLOSING.search(text, opening.end())
    block = text[opening.end() : closing.start() if closing else len(text)]
    line = opening[0].count("\n")
    if not _is_front_matter(block[:MAX_BYTES], closed=bool(closing)):
        return NO_HEADER, 0
    if not closing:
        return _broken(block, line, "The front matter is not closed. Add a --- line after its last key."), 0
    if len(block.encode()) > MAX_BYTES:
        message = "The front matter is over 64 KiB. Move long text into the body."
        return _broken(block, line, message, "too-large"), closing.end()
    return _read(block, line), closing.end()


def _is_front_matter(block: str, closed: bool) -> bool:
    """Tell front matter, broken or not, from prose under a horizontal rule."""
    content = _FIRST_CONTENT.search(block)
    if not content:
        # Comments alone; set off by blank lines, they are headings.
        return closed and not ("#" in block and "\n\n" in "\n" + block)
    under_heading = "\n\n" in "\n" + block[: content.start()] and "#" in block[: content.start()]
    key = _KEY.match(content[0])
    if key and not key[2].strip() and key[1].islower() and " " not in key[1] and not under_heading:
        return True
    first_paragraph = block[content.start() :].partition("\n\n")[0]
    if any(standard_key(found[1]) in _KNOWN for found in _KEY.finditer(first_paragraph)):
        return closed or not under_heading
    if not closed or under_heading or block.startswith("\n"):
        return False
    try:
        return isinstance(plain_yaml.load_all(block)[0], dict)
    except (plain_yaml.YamlError, IndexError):
        return False


def _broken(block: str, line: int, message: str, rule: str = "front-matter") -> Header:
    # The file keeps its ID, so that asking for it gives the reason, and only to those allowed to know.
    declared = _DECLARED_SERVICE.search(block)
    return Header(FrontMatter(service=declared[1] if declared else None), problems=(Problem(rule, line, message),))


def _read(block: str, lines_above: int) -> Header:
    try:
        documents = plain_yaml.load_all(block) or [None]
    except plain_yaml.YamlError as error:
        message = f"The front matter is not valid YAML: {error}. {_fix_for(str(error))}"
        return _broken(block, lines_above + error.line, message)
    if documents == [None]:
        return NO_HEADER
    mapping = documents[0]
    if len(documents) > 1 or not isinstance(mapping, plain_yaml.Mapping):
        message = "The front matter is not a set of keys. Write `key: value`, with a space after the colon."
        return _broken(block, lines_above + 1, message)

    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    problems = []
    commented = block.split("\n") if "#" in block else []
    for typed, value in mapping.items():
        key, line = standard_key(typed), lines_above + mapping.lines[typed]
        if key in lines and key in _KNOWN:
            return _broken(block, line, f"The key {key!r} is repeated, here as {typed!r}. Keep one of them.")
        lines[key] = line
        if value not in (None, ""):
            values[key] = value
        comment = key in _KNOWN and _COMMENTED_VALUE.match("".join(commented[line - lines_above - 1 :][:1]))
        if comment and (value is None or (comment[1] and isinstance(value, str))):
            message = f"YAML reads the # in {key!r}, and all after it, as a comment. Put the value in quotes."
            problems.append(Problem("yaml-comment", line, message))
    try:
        meta = FrontMatter.model_validate(values)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        return _broken(block, lines[key], _wrong_value(key, values[key]))

    def parsed(key: str, parse: Callable[[str], _Parsed]) -> _Parsed | None:
        try:
            return parse(shorten(text, 80)) if (text := getattr(meta, key)) else None
        except ValueError as error:
            problems.append(Problem("bad-date", lines[key], f"{key}: {error}"))
            return None

    review = parsed("last_reviewed", parse_date), parsed("review_every", Period.parse)
    stale_after = parsed("stale_after", parse_date)
    return Header(meta, values, lines, tuple(problems), *review, stale_after)


def _fix_for(cause: str) -> str:
    if "repeated" in cause:
        return "Keep one of them."
    if "nest" in cause or "too large" in cause:
        return "Simplify it."
    return "Put a value in quotes if it holds ': ' or starts with a symbol such as @, and indent with spaces."


def _wrong_value(key: str, value: Any) -> str:
    if key == "status":
        return f"The status {shorten(str(value), 40)!r} is unknown. Use active, draft, deprecated or retired."
    expected = "text or a list of text" if FrontMatter.model_fields[key].default == () else "one piece of text"
    return f"The value of {key!r} must be {expected}. Put it in quotes if it holds ': ', [ ] or {{ }}."
