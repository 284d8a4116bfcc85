"""Paths inside a repository, with forward slashes. Its root is the empty path."""

import posixpath
from collections.abc import Iterator


def joined(*parts: str) -> str:
    """Joins a path from the repository's root, which is itself the empty path."""
    path = posixpath.normpath("/".join(part for part in parts if part.strip("/")).lstrip("/"))
    return "" if path == "." else path


def relative_to(folder: str, path: str) -> str | None:
    """`path` as seen from `folder`, or None if it lies outside."""
    if not folder:
        leaves_the_tree = path == ".." or path.startswith(("../", "/"))
        return None if leaves_the_tree else path
    if path == folder or path.startswith(folder + "/"):
        return path[len(folder) + 1 :]
    return None


def lies_in(folder: str, path: str) -> bool:
    return relative_to(folder, path) is not None


def folders_above(path: str) -> Iterator[str]:
    """Outermost first, each with a slash at the end: "", "a/" and "a/b/" for a/b/c."""
    yield ""
    for position, letter in enumerate(path[:-1]):
        if letter == "/":
            yield path[: position + 1]


def folders_up_from(folder: str) -> Iterator[str]:
    """For docs/db, gives docs/db, docs and the root."""
    while folder.strip("/"):
        yield folder
        folder = posixpath.dirname(folder)
    yield ""
