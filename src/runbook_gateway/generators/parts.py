"""Helpers for includes that take a part of a file."""

import re

_MAX_RANGES = 100
_TEXT_FILE = r"(?i)\w\.(mdx?|markdown|sh|bash|ps1|py|rb|sql|ya?ml|json|toml|tf|conf|ini|txt|promql)\Z"
_OTHER_FILE = r"(?i)\.(png|jpe?g|gif|webp|avif|svg|ico|pdf|zip|gz|tgz|mp[34]|webm|mov|cast|woff2?|docx|xlsx|pptx)\Z"


def is_surely_text_file(path: str) -> bool:
    """An HTML include is usually a theme's, and a name with no extension may be a variable."""
    return re.search(_TEXT_FILE, path) is not None


def may_be_text_file(path: str) -> bool:
    is_file = re.fullmatch(r"[\w./@~+-]*(?:\w\.[a-zA-Z]\w{0,9}|/\w+)", path[:500]) is not None
    return is_file and not re.search(_OTHER_FILE, path)


def lines_of(text: str) -> list[str]:
    """Each keeps its line break. Unlike `splitlines`, this does not break at a form feed."""
    return re.findall(r".*\n|.+", text)


def numbered_lines(lines: list[str], ranges: str) -> list[str]:
    """Takes ranges such as 1,3-5,8- which count from 1 and include their end. Raises ValueError."""
    taken = []
    for one in ranges.split(",")[:_MAX_RANGES]:
        first, dash, last = one.strip().partition("-")
        end = int(last or len(lines)) if dash else int(first)
        taken += lines[max(int(first or 1) - 1, 0) : end]
    return taken


def region(lines: list[str], opening: str, closing: str) -> list[str] | None:
    """Gives the lines after the first that has the pattern `opening`, up to one that has `closing`."""
    first = next((number for number, line in enumerate(lines) if re.search(opening, line)), None)
    if first is None:
        return None
    rest = lines[first + 1 :]
    return rest[: next((number for number, line in enumerate(rest) if re.search(closing, line)), None)]
