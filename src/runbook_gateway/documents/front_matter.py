"""Reading and validating a runbook's front matter, in YAML or TOML."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, time
from typing import Any, NamedTuple, TypeVar, get_args

from pydantic import ValidationError

from runbook_gateway import plain_yaml
from runbook_gateway.dates import Period, parse_date
from runbook_gateway.documents.dialects import Dialect
from runbook_gateway.documents.front_matter_block import (
    MAX_BYTES,
    TOML_KEY,
    FrontMatterBlock,
    first_block,
    second_block,
    stray_keys,
)
from runbook_gateway.documents.header import KNOWN_KEYS, NO_HEADER, FrontMatter, Header, Status, standard_key
from runbook_gateway.documents.statuses import means_withdrawn
from runbook_gateway.plain_yaml import Repeat
from runbook_gateway.problems import Problem
from runbook_gateway.text import shorten

_Parsed = TypeVar("_Parsed")
_STATUSES = get_args(Status)
_DECLARED_SERVICE = re.compile(
    r"""^(?P<indent>[ \t\xa0]*+)["']?service["']?[ \t]*+[:=][\s\["'-]*+(?P<name>\w[\w .-]*)""",
    re.MULTILINE | re.IGNORECASE,
)
# A list in brackets, or the rest of the line with any items under it.
_DECLARED_ALERTS = re.compile(
    r"""^[ \t]*+["']?alerts["']?[ \t]*+[:=](?P<names>[ \t]*+\[[^\[\]]*+\]|.*+(?:\n[ \t]*+- .*+)*+)""",
    re.MULTILINE | re.IGNORECASE,
)
_TRAILING_COMMENT = re.compile(r"\s#.*")
_ALERT_IN_LIST = re.compile(r"""\w[^\n,"'\[\]]*+""")
_COMMENTED_VALUE = re.compile(r"""[^:]*:(?:[ \t]++(?!["'])[^#]*)?(?<=\s)#(?P<next>\S?)""")


class Split(NamedTuple):
    header: Header
    body_start: int
    # Whether a forge shows the front matter as text, as it does with TOML or under a comment.
    is_shown_as_text: bool = False


class _Invalid(Exception):
    def __init__(self, line: int, message: str, kind: str = "front-matter") -> None:
        self.problem = Problem(kind, line, message)


def split(text: str, dialect: Dialect = "markdown") -> Split:
    if dialect == "text":
        return Split(NO_HEADER, 0)
    block = first_block(text)
    if block is None:
        return Split(_with_stray_keys(NO_HEADER, text, 0), 0)
    body_start = block.end or 0
    second = second_block(text, block.end) if block.end else None
    if second:
        message = "A second block of front matter follows the first, and would be ignored. Merge the two."
        header = _broken(block.text + second.text, Problem("front-matter", second.line, message))
    else:
        try:
            header = _with_stray_keys(_read(block, dialect), text, body_start)
        except _Invalid as invalid:
            header = _broken(block.text, invalid.problem)
    return Split(header, body_start, is_shown_as_text=block.is_under_comment or block.language == "TOML")


def _broken(written: str, problem: Problem) -> Header:
    # The file keeps its ID, so that asking for it gives the reason, and only to those allowed to know.
    declarations = _DECLARED_SERVICE.finditer(written[:MAX_BYTES])
    outermost = min(declarations, key=lambda found: len(found["indent"]), default=None)
    service = outermost["name"] if outermost else None
    # And its alerts get that reason, not "there is no runbook".
    alerts = _DECLARED_ALERTS.search(written[:MAX_BYTES])
    if alerts is None:
        return Header(FrontMatter(service=service), problems=(problem,))
    names = tuple(name.strip() for name in _ALERT_IN_LIST.findall(_TRAILING_COMMENT.sub("", alerts["names"])))
    return Header(FrontMatter(service=service, alerts=names), lines={"alerts": problem.line or 1}, problems=(problem,))


def _with_stray_keys(header: Header, text: str, body_start: int) -> Header:
    for stray in stray_keys(text, body_start):
        message = f"This {stray.key!r} is ignored: front matter must open the file, between two --- lines."
        if stray.key == "status" and means_withdrawn(stray.value):
            header = replace(header, problems=(*header.problems, Problem("front-matter", stray.line, message)))
        elif stray.key == "service" and not header.meta.service:
            problem = Problem("near-miss-key", stray.line, message)
            header = replace(header, problems=(*header.problems, problem), ignored_service=problem)
    return header


def _read(block: FrontMatterBlock, dialect: Dialect) -> Header:
    if block.end is None:
        raise _Invalid(block.line, f"The front matter is not closed. Add a {block.fence} line after its last key.")
    if len(block.text.encode()) > MAX_BYTES:
        raise _Invalid(block.line, "The front matter is over 64 KiB. Move long text into the body.", "too-large")
    repeats: list[Repeat] = []
    mapping = _load_toml(block) if block.language == "TOML" else _load_yaml(block, repeats)
    if not mapping:
        return NO_HEADER

    values: dict[str, Any] = {}
    lines: dict[str, int] = {}
    for typed, value in mapping.items():
        key = standard_key(typed)
        line = block.line + mapping.lines[typed]
        if key in lines and key in KNOWN_KEYS:
            raise _Invalid(line, f"The key {key!r} is repeated, here as {typed!r}. Keep one of them.")
        lines[key] = line
        if value not in (None, ""):
            values[key] = value

    commented = _commented_values(block, mapping)
    problems = [*commented.values(), *(_repeated(block, repeat, "repeated-key") for repeat in repeats)]
    contested = {
        standard_key(repeat.key): _repeated(block, repeat, "front-matter")
        for repeat in repeats
        if repeat.is_at_top and repeat.has_other_value
    }
    for key, problem in contested.items():
        if key in KNOWN_KEYS or key in _stand_ins(values, dialect).values():
            raise _Invalid(problem.line or block.line, problem.message)
    meta = _validated(_with_defaults(values, dialect) | {"status": _status(values, lines, problems)}, lines)

    def parsed(key: str, parse: Callable[[str], _Parsed]) -> _Parsed | None:
        written = getattr(meta, key)
        if not written:
            return None
        try:
            return parse(shorten(written, 80))
        except ValueError as error:
            problems.append(Problem("bad-date", lines[key], f"{key}: {error}"))
            return None

    last_reviewed = parsed("last_reviewed", parse_date)
    review_every = parsed("review_every", Period.parse)
    stale_after = parsed("stale_after", parse_date)
    ignored_service = commented.get("service")
    return Header(
        meta, values, lines, tuple(problems), last_reviewed, review_every, stale_after, ignored_service, contested
    )


def _repeated(block: FrontMatterBlock, repeat: Repeat, kind: str) -> Problem:
    return Problem(
        kind, block.line + repeat.line, f"The key {shorten(repeat.key, 80)!r} is repeated. Keep one of them."
    )


def _load_yaml(block: FrontMatterBlock, repeats: list[Repeat]) -> plain_yaml.Mapping | None:
    try:
        documents = plain_yaml.load_all(block.text, repeats)
    except plain_yaml.YamlError as error:
        message = f"The front matter is not valid YAML: {error}. {_fix_for(str(error))}"
        raise _Invalid(block.line + error.line, message) from None
    if documents in ([], [None]):
        return None
    if len(documents) > 1 or not isinstance(documents[0], plain_yaml.Mapping):
        message = "The front matter is not a set of keys. Write `key: value`, with a space after the colon."
        raise _Invalid(block.line + 1, message)
    return documents[0]


def _fix_for(cause: str) -> str:
    if "repeated" in cause:
        return "Keep one of them."
    if "nest" in cause or "too large" in cause:
        return "Simplify it."
    return "Put a value in quotes if it holds ': ' or starts with a symbol such as @, and indent with spaces."


def _load_toml(block: FrontMatterBlock) -> plain_yaml.Mapping:
    import tomllib  # few sources need it

    too_deep = _Invalid(block.line + 1, "The front matter is nested too deeply. Simplify it.")
    # tomllib's memory grows with the square of a dotted key's length.
    if re.search(rf"""^[ \t\[]*+(?:[\w"' -]++\.){{{plain_yaml.MAX_DEPTH}}}""", block.text, re.MULTILINE):
        raise too_deep
    try:
        table = tomllib.loads(block.text, parse_float=str)
        mapping = plain_yaml.Mapping(_as_text(table, depth=0))
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        message = f'The front matter is not valid TOML: {cause}. Write `key = "value"`, and each key once.'
        raise _Invalid(block.line + (int(line[1]) if line else 1), message) from None

    lines: dict[str, int] = {}
    for number, line_text in enumerate(block.text.split("\n"), start=1):
        key = TOML_KEY.match(line_text)
        if key:
            lines.setdefault(key["name"], number)
    mapping.lines = {key: lines.get(key, 1) for key in mapping}
    return mapping


def _as_text(value: Any, depth: int) -> Any:
    """TOML's values as YAML's are read: every scalar is text."""
    if depth > plain_yaml.MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {key: _as_text(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, depth + 1) for item in value]
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _commented_values(block: FrontMatterBlock, mapping: plain_yaml.Mapping) -> dict[str, Problem]:
    """By key, each value that YAML cuts short at a #, as in `owner: #oncall`."""
    if block.language != "YAML" or "#" not in block.text:
        return {}
    written = dict(enumerate(block.text.split("\n"), start=1))
    problems = {}
    for typed, value in mapping.items():
        key = standard_key(typed)
        line = mapping.lines[typed]
        comment = _COMMENTED_VALUE.match(written.get(line, ""))
        if key not in KNOWN_KEYS or comment is None:
            continue
        # After a value, "# " starts a real comment.
        if value is None or (comment["next"] and isinstance(value, str)):
            message = f"YAML reads the # in {key!r}, and all after it, as a comment. Put the value in quotes."
            problems[key] = Problem("yaml-comment", block.line + line, message)
    return problems


def _stand_ins(values: dict[str, Any], dialect: Dialect) -> dict[str, str]:
    """Gives, for each key of ours that is absent, the other tool's key that holds text in its place."""
    theirs = {"summary": "description"}
    if dialect == "skill":
        theirs["title"] = "name"
    return {ours: key for ours, key in theirs.items() if ours not in values and isinstance(values.get(key), str)}


def _with_defaults(values: dict[str, Any], dialect: Dialect) -> dict[str, Any]:
    return values | {ours: values[key] for ours, key in _stand_ins(values, dialect).items()}


def _status(values: dict[str, Any], lines: dict[str, int], problems: list[Problem]) -> str:
    """One of our statuses. Another tool's counts as active, and adds a warning to `problems`."""
    written = str(values.get("status", "draft" if _is_unpublished(values) else "active")).strip()
    if written.lower() in _STATUSES:
        return written.lower()
    unknown = f"The status {shorten(written, 40)!r} is unknown"
    choices = "Use active, draft, deprecated or retired."
    if means_withdrawn(written):
        raise _Invalid(lines["status"], f"{unknown}, and may mean that this must not be followed. {choices}")
    problems.append(Problem("unknown-status", lines["status"], f"{unknown}, so this is served as active. {choices}"))
    return "active"


def _is_unpublished(values: dict[str, Any]) -> bool:
    """Hugo and Docusaurus keep a page off the site with the first of these keys, and Jekyll with the second."""
    return str(values.get("draft")).lower() == "true" or str(values.get("published")).lower() == "false"


def _validated(values: dict[str, Any], lines: dict[str, int]) -> FrontMatter:
    try:
        return FrontMatter.model_validate(values)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
    is_list = FrontMatter.model_fields[key].default == ()
    expected = "text or a list of text" if is_list else "one piece of text"
    message = f"The value of {key!r} must be {expected}. Put it in quotes if it holds ': ', [ ] or {{ }}."
    raise _Invalid(lines[key], message)
