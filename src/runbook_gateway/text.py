"""Small operations on users' text that several layers share."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202d\u202e\ud800-\udfff]")
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"


def printable(text: str) -> str:
    """Spell out control characters, so that text cannot drive a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def some(items: Sequence[str], limit: int) -> str:
    """A comma-separated list that admits what it leaves out."""
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def markdown_code(text: str) -> str:
    """A code span. Forges see no markup, HTML, mention, link or issue number inside one."""
    text = printable(one_line(text))
    fence = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def markdown_block(text: str, language: str = "text") -> str:
    """A fenced block that `text` cannot close."""
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def nearest(wanted: str, choices: Iterable[str], limit: int = 5, cutoff: int = 60) -> list[str]:
    """Choices that look like `wanted`, best first: for suggesting, never for selecting."""
    from rapidfuzz import fuzz, process  # only refusals and checks pay for the import

    found = process.extract(
        wanted, sorted(choices), scorer=fuzz.ratio, processor=str.casefold, limit=limit, score_cutoff=cutoff
    )
    return [choice for choice, _, _ in found]


def name_matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
