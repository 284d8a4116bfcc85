"""Files on disk and files in a commit, behind one interface."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol

from runbook_gateway.paths import relative_to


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
