"""Path globs, in the one dialect that users already know: that of .gitignore."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@lru_cache(maxsize=256)
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # most runs have no glob, and need not pay for the import

    # People write ./ for "here", which Git spells with the slash alone.
    lines = [pattern[1:] if pattern.startswith("./") else pattern for pattern in patterns]
    return GitIgnoreSpec.from_lines(lines)


def path_matches(path: str, patterns: Iterable[str]) -> bool:
    """Raises ValueError for a malformed pattern."""
    patterns = tuple(patterns)
    return bool(patterns) and _compiled(patterns).match_file(path)
