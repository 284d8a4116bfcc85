"""Pairing each runbook with its former self. Git cannot: it knows neither IDs nor files that are not yet added."""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from runbook_gateway.catalog.catalog import aliases_of
from runbook_gateway.catalog.state import Entry
from runbook_gateway.sources.similarity import Lookalikes, lines_of


class RunbookPair(NamedTuple):
    # None for an added runbook.
    old: Entry | None
    # None for a removed one.
    new: Entry | None


def paired(before: list[Entry], after: list[Entry]) -> list[RunbookPair]:
    """By the surest sign first."""
    pairing = _Pairing(before, after)
    pairing.match(_place, lambda entry: [_place(entry)])
    pairing.match(_id, lambda entry: [_id(entry)])
    pairing.match(_id, lambda entry: [alias.key for alias in aliases_of(entry)])
    pairing.match(_body, lambda entry: [_body(entry)])
    pairing.match_lookalikes()
    removed = [RunbookPair(entry, None) for entry in pairing.old_left]
    added = [RunbookPair(None, entry) for entry in pairing.new_left]
    return [*pairing.pairs, *removed, *added]


def _place(entry: Entry) -> Hashable:
    return entry.source.settings.name, entry.path


def _id(entry: Entry) -> Hashable:
    return entry.id.key


def _body(entry: Entry) -> Hashable:
    # Files with no text have nothing in common.
    return entry.document.body or entry


class _Pairing:
    def __init__(self, before: list[Entry], after: list[Entry]) -> None:
        self.pairs: list[RunbookPair] = []
        # Sets that keep their order.
        self.old_left = dict.fromkeys(before)
        self.new_left = dict.fromkeys(after)

    def _join(self, old: Entry, new: Entry) -> None:
        self.pairs.append(RunbookPair(old, new))
        del self.old_left[old]
        del self.new_left[new]

    def match(self, old_mark: Callable[[Entry], Hashable], new_marks: Callable[[Entry], Iterable[Hashable]]) -> None:
        waiting = {old_mark(entry): entry for entry in self.old_left}
        for new in list(self.new_left):
            for mark in new_marks(new):
                if mark in waiting:
                    self._join(waiting.pop(mark), new)
                    break

    def match_lookalikes(self) -> None:
        lookalikes = Lookalikes({old: lines_of(old.document.body) for old in self.old_left})
        for new in list(self.new_left):
            old = lookalikes.closest(lines_of(new.document.body))
            if old:
                lookalikes.remove(old)
                self._join(old, new)
