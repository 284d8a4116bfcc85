"""Reading files again and again, and parsing only those that have changed."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from runbook_gateway.sources.trees import File, Tree

Parsed = TypeVar("Parsed")


class StampCache(Generic[Parsed]):
    """What was made from each file, kept for as long as the file is asked for in every round.

    A file with a known stamp is not read. One with a new stamp and the old content is read but not parsed, and gives
    the very same object, so that callers can tell by identity that nothing has changed.
    """

    def __init__(self, limit: int, parse: Callable[[File, bytes], Parsed], refuse: Callable[[File, OSError], Parsed]):
        """`parse` gets at most `limit` bytes. `refuse` stands in for a file that cannot be read, or raises."""
        self._limit = limit
        self._parse = parse
        self._refuse = refuse
        self._known: dict[File, tuple[Hashable, Parsed]] = {}
        self._last_round: dict[File, tuple[Hashable, Parsed]] = {}
        self._by_content: dict[Hashable, Parsed] = {}

    def next_round(self) -> None:
        """Forget the files that nobody has asked for since the last call."""
        self._last_round = self._known
        self._known = {}
        self._by_content = dict(self._last_round.values())

    def load(self, tree: Tree, files: Sequence[File]) -> list[Parsed]:
        changed = []
        for file in files:
            if file in self._last_round:
                self._known[file] = self._last_round[file]
            elif file not in self._known:
                changed.append(file)
        for file, data in zip(changed, tree.read(changed, self._limit), strict=True):
            self._known[file] = self._made_from(file, data)
        return [self._known[file][1] for file in files]

    def _made_from(self, file: File, data: bytes | OSError) -> tuple[Hashable, Parsed]:
        content = (file.path, file.real, str(data) if isinstance(data, OSError) else hash(data))
        if content in self._by_content:
            return content, self._by_content[content]
        if isinstance(data, OSError):
            return content, self._refuse(file, data)
        return content, self._parse(file, data)
