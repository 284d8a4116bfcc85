"""Files on disk and files in a commit, behind one interface."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol


class File(NamedTuple):
    """Paths are from the tree's root, with forward slashes."""

    path: str
    # Where symbolic links lead.
    real: str
    # Stays equal for as long as the content does.
    stamp: Hashable


class Tree(Hashable, Protocol):
    def files(self, folder: str, wanted: Callable[[str], bool]) -> list[File]:
        """What lies under `folder`, without hidden files and without links that lead out of it."""

    def read(self, files: Sequence[File], limit: int) -> Iterator[bytes | OSError]:
        """The content of each, cut after `limit` bytes."""

    def file(self, path: str) -> File | None:
        """The regular file at `path`, wherever its links lead."""

    def exists(self, path: str) -> bool: ...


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


def is_hidden_name(name: str) -> bool:
    # Hidden files, editors' lock and backup files, and a volume's own folder.
    return name.startswith((".", "~$")) or name == "lost+found"


def has_hidden_part(path: str) -> bool:
    return any(map(is_hidden_name, path.split("/")))


def may_follow(folder: str, target: str) -> bool:
    """Whether a symbolic link in `folder` may lead to `target`. It must not expose .git or .env."""
    inside = relative_to(folder, target)
    if inside is None:
        return False
    # A ConfigMap keeps its files under ..TIMESTAMP.
    return not any(is_hidden_name(part) and not part.startswith("..") for part in inside.split("/"))
