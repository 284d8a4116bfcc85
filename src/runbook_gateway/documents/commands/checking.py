"""How one command that is about to be run stands to the nearest of a runbook's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from runbook_gateway.documents.commands.alignment import Difference, Pair, unequal_pairs
from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.commands.examples import Examples
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.nearness import Profile, nearest, nearness, profile_of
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
    return Checker(commands).checks(as_it_will_run(proposed))[0]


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
        self.places: list[WrittenCommand] = []
        self.literals = frozenset(word.text for word in self.template.words if not word.placeholders)

    @cached_property
    def is_destructive(self) -> bool:
        return _is_destructive(self.template.words)


class Checker:
    """A runbook's commands, each parsed once however many proposals are checked against them."""

    def __init__(self, commands: Iterable["WrittenCommand"]) -> None:
        distinct: dict[Command, _Written] = {}
        self._by_dialect: dict[Dialect, list[_Written]] = {}
        for written in commands:
            if written.command not in distinct:
                distinct[written.command] = _Written(written.command)
                self._by_dialect.setdefault(written.command.dialect, []).append(distinct[written.command])
            distinct[written.command].places.append(written)
        self._profiles: dict[Dialect, list[Profile]] = {}
        self._proposals: dict[str, dict[Dialect, _Proposal]] = {}

    def checks(self, proposed: str) -> list[CommandCheck]:
        """The best first. There are several where the runbook has the command in several places."""
        found = self._same(proposed) or self._nearest(proposed)
        if not found:
            return [CommandCheck("absent", proposed, is_destructive(proposed))]
        checks = [replace(check, written=place) for written, check in found for place in written.places]
        return sorted(checks, key=_preference)

    def has(self, proposed: str) -> bool:
        """Whether it is the same as one of them."""
        return bool(self._same(proposed))

    def _readings(self, proposed: str) -> dict[Dialect, _Proposal]:
        if proposed not in self._proposals:
            self._proposals[proposed] = {dialect: _Proposal(proposed, dialect) for dialect in self._by_dialect}
        return self._proposals[proposed]

    def _same(self, proposed: str) -> list[tuple[_Written, CommandCheck]]:
        found = []
        for dialect, proposal in self._readings(proposed).items():
            for written in self._by_dialect[dialect]:
                if not written.literals <= proposal.texts:
                    continue
                values = written.template.values_in(written.template.without_own_comments(proposal.words))
                if values is not None and not _turns_destructive(written, proposal, values):
                    destructive = written.is_destructive or proposal.is_destructive
                    found.append((written, CommandCheck("same", proposal.text, destructive, values=values)))
        return found

    def _nearest(self, proposed: str) -> list[tuple[_Written, CommandCheck]]:
        candidates = []
        for dialect, proposal in self._readings(proposed).items():
            commands = self._by_dialect[dialect]
            if dialect not in self._profiles:
                self._profiles[dialect] = [profile_of(written.template.words, dialect) for written in commands]
            for place in nearest(proposal.profile, self._profiles[dialect]):
                candidates.append(
                    (commands[place], proposal, nearness(proposal.profile, self._profiles[dialect][place]))
                )
        # A mention of a program, or a line of output, is the nearest only if no step is near.
        candidates.sort(key=lambda each: (all(place.is_doubtful for place in each[0].places), -each[2]))
        adapted = [(written, check) for written, proposal, _ in candidates if (check := _adapted(written, proposal))]
        if adapted:
            return [min(adapted, key=lambda each: len(each[1].differences))]
        return [(written, _changed(written, proposal)) for written, proposal, _ in candidates[:1]]


def _preference(check: CommandCheck) -> tuple[bool, int]:
    """Inline code may be a mere mention, and `get pod web` says more about `get pod web` than `get pod <pod>` does."""
    assert check.written
    return check.written.inline, len(check.values)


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


def _differently_wrapped(old: list[Word], new: list[Word]) -> list[Pair]:
    return [Pair(place, place) for place, word in enumerate(old) if word.pieces != new[place].pieces]


def _shown(words: list[Word], place: int | None) -> str | None:
    if place is None:
        return None
    word = words[place]
    if any(piece.kind is Kind.WRAP for piece in word.pieces):
        return "".join(piece.text for piece in word.pieces)
    return word.text.removesuffix("\n") or "\n"
