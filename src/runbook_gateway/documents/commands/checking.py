"""How one command that is about to be run stands to the nearest of a runbook's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from runbook_gateway.documents.commands.alignment import Difference, WordPlaces, unequal_pairs
from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.commands.examples import Examples
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.nearness import Neighbours, Profile, profile_of
from runbook_gateway.documents.commands.proposals import as_it_will_run
from runbook_gateway.documents.commands.syntax import Command
from runbook_gateway.documents.commands.templates import Template
from runbook_gateway.documents.commands.words import Word, words_of

if TYPE_CHECKING:
    from runbook_gateway.documents.commands.finding import WrittenCommand

Match = Literal["same", "adapted", "changed", "absent"]
# From the best to the worst.
MATCHES: tuple[Match, ...] = ("same", "adapted", "changed", "absent")
_CHOICES = re.compile(r"<[^<>|]++\|")


@dataclass(frozen=True)
class CommandCheck:
    match: Match
    # What was asked about, without its prompt: as it will be run.
    proposed: str
    destructive: bool
    # The nearest of the runbook's commands. None if nothing is near.
    written: "WrittenCommand | None" = None
    # By placeholder as written, such as `<pod>`, and without quote marks.
    values: dict[str, str] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)


def check_command(proposed: str, commands: Iterable["WrittenCommand"]) -> CommandCheck:
    return Checker(list(commands)).outcome(as_it_will_run(proposed)).best


class _Proposal:
    """A proposed command, as one dialect reads it."""

    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text = text
        self._dialect = dialect
        # PowerShell takes a no-break space for a space.
        self.words = words_of(Command(text.replace("\xa0", " ") if dialect is Dialect.WINDOWS else text, dialect))
        self.texts = frozenset(word.text for word in self.words)

    @cached_property
    def profile(self) -> Profile:
        return profile_of(self.words, self._dialect)

    @cached_property
    def is_destructive(self) -> bool:
        return _is_destructive(self.words)


class _Written:
    """One of the runbook's commands, and each place that has it."""

    def __init__(self, command: Command) -> None:
        self.template = Template(command)
        # Among all the runbook's commands, apart for those in inline code.
        self.in_blocks: list[int] = []
        self.inline: list[int] = []
        self.is_doubtful = True
        self.literals = frozenset(word.text for word in self.template.words if not word.placeholders)

    @cached_property
    def is_destructive(self) -> bool:
        return _is_destructive(self.template.words)


class Outcome:
    """A proposal's check, at each of the places where the runbook has the command that it is nearest to."""

    def __init__(
        self, proposed: str, commands: list["WrittenCommand"], found: list[tuple[_Written, CommandCheck]]
    ) -> None:
        self._proposed = proposed
        self._commands = commands
        # Inline code may be a mere mention, so it counts only for a command that no block has.
        in_blocks = [(written.in_blocks, check) for written, check in found if written.in_blocks]
        self._found = in_blocks or [(written.inline, check) for written, check in found]

    @cached_property
    def positions(self) -> list[int]:
        """In order. Empty if nothing is near."""
        return sorted(position for positions, _ in self._found for position in positions)

    def at(self, position: int) -> CommandCheck:
        [check] = [check for positions, check in self._found if position in positions]
        return replace(check, written=self._commands[position])

    @property
    def best(self) -> CommandCheck:
        if not self._found:
            return CommandCheck("absent", self._proposed, is_destructive(self._proposed))
        # `get pod web` says more about `get pod web` than `get pod <pod>` does.
        positions, _ = min(self._found, key=lambda each: len(each[1].values))
        return self.at(positions[0])


class _Neighbour(NamedTuple):
    nearness: float
    written: _Written
    proposal: _Proposal


class Checker:
    """A runbook's commands, each parsed once however many proposals are checked against them."""

    def __init__(self, commands: list["WrittenCommand"]) -> None:
        self._commands = commands
        distinct: dict[Command, _Written] = {}
        for position, each in enumerate(commands):
            if each.command.is_huge:
                continue
            if each.command not in distinct:
                distinct[each.command] = _Written(each.command)
            written = distinct[each.command]
            (written.inline if each.inline else written.in_blocks).append(position)
            written.is_doubtful = written.is_doubtful and each.is_doubtful
        self._by_dialect: dict[Dialect, list[_Written]] = {}
        for command, written in distinct.items():
            self._by_dialect.setdefault(command.dialect, []).append(written)
        self._readings = cache(_Proposal)
        self._same = cache(self._find_same)
        self._neighbours = cache(self._find_neighbours)

    def has(self, proposed: str) -> bool:
        """Whether it is the same as one of them."""
        return bool(self._same(proposed))

    def outcome(self, proposed: str) -> Outcome:
        found = self._same(proposed) or self._nearest(proposed)
        return Outcome(proposed, self._commands, found)

    def _find_same(self, proposed: str) -> list[tuple[_Written, CommandCheck]]:
        found = []
        for dialect, commands in self._by_dialect.items():
            proposal = self._readings(proposed, dialect)
            texts = proposal.texts
            for written in [written for written in commands if written.literals <= texts]:
                values = written.template.values_in(written.template.without_own_comments(proposal.words))
                if values is not None and not _turns_destructive(written, proposal, values):
                    destructive = written.is_destructive or proposal.is_destructive
                    found.append((written, CommandCheck("same", proposed, destructive, values=values)))
        return found

    def _find_neighbours(self, dialect: Dialect) -> Neighbours:
        return Neighbours([profile_of(written.template.words, dialect) for written in self._by_dialect[dialect]])

    def _nearest(self, proposed: str) -> list[tuple[_Written, CommandCheck]]:
        candidates = []
        for dialect, commands in self._by_dialect.items():
            proposal = self._readings(proposed, dialect)
            for nearness, place in self._neighbours(dialect).nearest(proposal.profile):
                candidates.append(_Neighbour(nearness, commands[place], proposal))
        # A mention of a program, or a line of output, is the nearest only if no step is near.
        candidates.sort(key=lambda neighbour: (neighbour.written.is_doubtful, -neighbour.nearness))
        for _, written, proposal in candidates:
            if adapted := _adapted(written, proposal):
                return [(written, adapted)]
        return [(written, _changed(written, proposal)) for _, written, proposal in candidates[:1]]


def _is_destructive(words: list[Word]) -> bool:
    return is_destructive(" ".join(word.text for word in words if word.kind is not Kind.COMMENT).replace("( ", "("))


def _turns_destructive(written: _Written, proposal: _Proposal, values: dict[str, str]) -> bool:
    """A value must not make a harmless command destructive, unless the runbook offers it, as `<start|stop>` does."""
    is_offered = bool(values) and all(_CHOICES.match(placeholder) for placeholder in values)
    return proposal.is_destructive and not written.is_destructive and not is_offered


def _adapted(written: _Written, proposal: _Proposal) -> CommandCheck | None:
    template = written.template
    words = template.without_own_comments(proposal.words)
    if len(words) != len(template.words) or _turns_destructive(written, proposal, {}):
        return None
    replacements = {}
    for place, word in enumerate(words):
        if word.text != template.words[place].text and template.values_in_word(place, word) is None:
            replacements[place] = word
    marked = Examples(template).marked(replacements) if replacements else None
    values = marked.values_in(words) if marked else None
    if values is None:
        return None
    own = {placeholder for word in template.words for placeholder in word.placeholders}
    return CommandCheck(
        "adapted",
        proposal.text,
        written.is_destructive,
        values={placeholder: value for placeholder, value in values.items() if placeholder in own},
        differences=[Difference(template.words[place].text, word.text) for place, word in replacements.items()],
    )


def _changed(written: _Written, proposal: _Proposal) -> CommandCheck:
    template = written.template
    words = template.without_own_comments(proposal.words)

    def values_at(old: int | None, new: int | None) -> dict[str, str] | None:
        if old is None or new is None or not template.words[old].placeholders:
            return None
        values = template.values_in_word(old, words[new])
        turns_destructive = values and not written.is_destructive and is_destructive(words[new].text)
        return None if turns_destructive else values

    pairs = list(unequal_pairs(template.words, words, lambda old, new: values_at(old, new) is not None))
    values: dict[str, str] = {}
    differing = []
    for pair in pairs:
        filled = values_at(*pair)
        if filled is None or any(values.get(name, value) != value for name, value in filled.items()):
            differing.append(pair)
        else:
            values |= filled
    if not differing:
        # Each word fits by itself, but they do not fit together, or a script's lines are broken differently.
        differing = pairs or _differently_wrapped(template.words, words)
        values = {}
    differences = [Difference(_shown(template.words, old), _shown(words, new)) for old, new in differing]
    return CommandCheck("changed", proposal.text, proposal.is_destructive, values=values, differences=differences)


def _differently_wrapped(old: list[Word], new: list[Word]) -> list[WordPlaces]:
    return [WordPlaces(place, place) for place, word in enumerate(old) if word.pieces != new[place].pieces]


def _shown(words: list[Word], place: int | None) -> str | None:
    if place is None:
        return None
    word = words[place]
    if any(piece.kind is Kind.WRAP for piece in word.pieces):
        return "".join(piece.text for piece in word.pieces)
    return word.text.removesuffix("\n") or "\n"
