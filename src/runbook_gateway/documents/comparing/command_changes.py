"""Which added command is a removed one, edited. The comparison is the one that a proposed command gets."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.documents.commands.alignment import Difference, WordPlaces, unequal_pairs
from runbook_gateway.documents.commands.finding import WrittenCommand, written_commands
from runbook_gateway.documents.commands.nearness import Neighbours, Profile, profile_of, shares_half
from runbook_gateway.documents.commands.syntax import Command
from runbook_gateway.documents.commands.words import Word, words_of
from runbook_gateway.documents.comparing.comparison import Comparison
from runbook_gateway.documents.document import Document

# With more than this added or removed, the page was generated or rewritten, and they are just listed.
_MAX_COMMANDS = 1000


class Revised(NamedTuple):
    """A command in one of the two revisions."""

    written: WrittenCommand
    text: str
    # Their offsets are into `text`.
    words: list[Word]
    profile: Profile


@dataclass(frozen=True)
class ChangedCommand:
    old: Revised
    new: Revised

    @cached_property
    def pairs(self) -> list[WordPlaces]:
        return list(unequal_pairs(self.old.words, self.new.words, fits=lambda old, new: False))

    @property
    def differences(self) -> list[Difference]:
        return [Difference(_text_at(self.old, old), _text_at(self.new, new)) for old, new in self.pairs]


def _text_at(side: Revised, place: int | None) -> str | None:
    return None if place is None else side.words[place].text


def changed_commands(old: Document, new: Document, comparison: Comparison) -> list[ChangedCommand]:
    """In the new revision's order."""
    if not all(0 < len(side) <= _MAX_COMMANDS for side in (comparison.removed_commands, comparison.added_commands)):
        return []
    removed = _revised(old, comparison.removed_commands)
    added = _revised(new, comparison.added_commands)
    neighbours = Neighbours([command.profile for command in removed])
    candidates = []
    for new_place, after in enumerate(added):
        for nearness, old_place in neighbours.nearest(after.profile):
            before = removed[old_place]
            is_same_section = before.written.section == after.written.section
            if is_same_section or shares_half(before.profile, after.profile):
                candidates.append((-nearness - is_same_section, new_place, old_place))

    predecessors: dict[int, int] = {}
    taken = set()
    for _, new_place, old_place in sorted(candidates):
        if new_place not in predecessors and old_place not in taken:
            predecessors[new_place] = old_place
            taken.add(old_place)
    return [ChangedCommand(removed[predecessors[place]], added[place]) for place in sorted(predecessors)]


def _revised(document: Document, texts: list[str]) -> list[Revised]:
    wanted = set(texts)
    found = []
    for written in written_commands(document):
        text = written.command.text
        if written.is_listed and text in wanted and not written.command.is_huge:
            wanted.remove(text)
            words = words_of(Command(text, written.command.dialect))
            found.append(Revised(written, text, words, profile_of(words, written.command.dialect)))
    return found
