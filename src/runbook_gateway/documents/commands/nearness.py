"""Which of many commands does the same thing as another: the program and the verbs count, and values hardly."""

import re
from collections import defaultdict
from typing import NamedTuple

from runbook_gateway.documents.commands.calls import invocations, main_program, program_name
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.verbs import verbs_in
from runbook_gateway.documents.commands.words import Word

# A subcommand, a task, or a method with its bracket.
_ACTION = re.compile(r"[A-Za-z][A-Za-z:._-]*+(?=[(\[]|$)")
_COMPARED = 30
_SHORTLISTED = 6


class Profile(NamedTuple):
    """What a command is made of."""

    programs: frozenset[str]
    # Its programs, its verbs and the other plain words that are no option's argument.
    actions: frozenset[str]
    verbs: frozenset[str]
    # Its words, with each option apart from its argument.
    words: frozenset[str]
    # As text, to be looked up like a word.
    length_in_words: str


def profile_of(words: list[Word], dialect: Dialect) -> Profile:
    programs = set()
    for invocation in invocations(words, dialect):
        main = main_program(invocation, words)
        if main is not None:
            programs.add(program_name(words[main]).lower())
    actions = set(programs)
    verbs: set[str] = set()
    follows_option = False
    for word in words:
        action = _ACTION.match(word.text) if word.kind is not Kind.QUOTE else None
        if action and not (word.text.isupper() and dialect.is_shell and "_" in word.text):
            verbs |= verbs_in(action[0])
            if not follows_option:
                actions.add(action[0].lower())
        follows_option = word.is_option and "=" not in word.text
    parts = {part for word in words if word.kind is not Kind.OPERATOR for part in word.text.lower().split("=", 1)}
    return Profile(frozenset(programs), frozenset(actions), frozenset(verbs), frozenset(parts), f"{len(words)} words")


def is_near(one: Profile, other: Profile) -> bool:
    return bool(one.programs & other.programs) or shares_half(one, other)


def shares_half(one: Profile, other: Profile) -> bool:
    """Whether half of their words are the same, and not just options."""
    shared = one.words & other.words
    has_half = 2 * len(shared) >= max(len(one.words), len(other.words))
    return has_half and any(not word.startswith("-") for word in shared)


def nearness(one: Profile, other: Profile) -> float:
    """Higher for the nearer."""
    return (
        8 * _overlap(one.programs, other.programs)
        + 4 * _overlap(one.verbs, other.verbs)
        + 4 * _overlap(one.actions, other.actions)
        + 2 * _overlap(one.words, other.words)
    )


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if one or other else 1


class Neighbours:
    """Many commands, in which to look for the nearest to another."""

    def __init__(self, profiles: list[Profile]) -> None:
        self._profiles = profiles
        self._places: dict[str, set[int]] = defaultdict(set)
        if len(profiles) > _COMPARED:
            for place, profile in enumerate(profiles):
                for feature in (
                    *profile.programs,
                    *profile.verbs,
                    *profile.actions,
                    profile.length_in_words,
                    *profile.words,
                ):
                    self._places[feature].add(place)

    def nearest(self, wanted: Profile) -> list[tuple[float, int]]:
        """The nearness and the place of the few nearest, the nearest first."""
        near = [place for place in self._narrowed(wanted) if is_near(wanted, self._profiles[place])]
        scored = [(nearness(wanted, self._profiles[place]), place) for place in near]
        return sorted(scored, key=lambda each: -each[0])[:_SHORTLISTED]

    def _narrowed(self, wanted: Profile) -> list[int]:
        """Those with its program, then those of them with its verb, and so on until few enough are left."""
        if len(self._profiles) <= _COMPARED:
            return list(range(len(self._profiles)))
        options = sorted(word for word in wanted.words if word.startswith("-"))
        by_weight = [*sorted(wanted.programs), *sorted(wanted.verbs), *sorted(wanted.actions), *options]
        places: set[int] | None = None
        for feature in (*by_weight, wanted.length_in_words, *sorted(wanted.words)):
            having = self._places.get(feature)
            if having and (places is None or len(places) > _COMPARED):
                places = having if places is None else (places & having or places)
        return sorted(places or [])[:_COMPARED]
