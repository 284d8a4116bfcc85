"""Which of many commands does the same thing as another: the program and the verbs count, and values hardly."""

import heapq
import re
from typing import NamedTuple

from runbook_gateway.documents.commands.calls import invocations, main_program, program_name
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.verbs import verbs_in
from runbook_gateway.documents.commands.words import Word

# A subcommand, a task, or a method with its bracket.
_ACTION = re.compile(r"[A-Za-z][A-Za-z:._-]*+(?=[(\[]|$)")
_SHORTLISTED = 6


class Profile(NamedTuple):
    """What a command is made of."""

    programs: frozenset[str]
    # Its programs, its verbs and the other plain words that are no option's argument.
    actions: frozenset[str]
    verbs: frozenset[str]
    # Its words, with each option apart from its argument.
    words: frozenset[str]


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
    return Profile(frozenset(programs), frozenset(actions), frozenset(verbs), frozenset(parts))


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
    return len(one & other) / len(one | other) if one or other else 1


def nearest(wanted: Profile, profiles: list[Profile]) -> list[int]:
    """The places of the few nearest, the nearest first. A rough count narrows them down, since there may be many."""
    rough = [
        3 * len(wanted.actions & profile.actions) - len(profile.actions) + len(wanted.words & profile.words)
        for profile in profiles
    ]
    narrowed = heapq.nlargest(8 * _SHORTLISTED, range(len(profiles)), key=rough.__getitem__)
    near = [place for place in narrowed if is_near(wanted, profiles[place])]
    return heapq.nlargest(_SHORTLISTED, near, key=lambda place: nearness(wanted, profiles[place]))
