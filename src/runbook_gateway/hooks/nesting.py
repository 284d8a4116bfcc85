"""Commands that stand in another's arguments, as in `bash -c '…'`, `ssh host …` and `kubectl exec pod -- …`."""

import shlex
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, takewhile

from runbook_gateway.documents.commands.calls import Call, calls_in
from runbook_gateway.documents.commands.grammar import Dialect
from runbook_gateway.documents.commands.syntax import Command
from runbook_gateway.hooks.read_only import operand_places

MAX_DEPTH = 8
SHELLS = ("bash", "dash", "eval", "ksh", "sh", "zsh")
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


@lru_cache(maxsize=256)
def calls_of(command: str) -> tuple[Call, ...]:
    return tuple(calls_in(Command(command, Dialect.SHELL)))


def all_calls(command: str) -> list[Call]:
    """Gives the command's calls, and then those that they carry."""
    return [call for level in islice(_levels(command), MAX_DEPTH) for call in level]


def is_too_deep(command: str) -> bool:
    return any(islice(_levels(command), MAX_DEPTH, MAX_DEPTH + 1))


def _levels(command: str) -> Iterator[Sequence[Call]]:
    level: Sequence[Call] = calls_of(command)
    while level:
        yield level
        level = [inner for call in level for carried in carried_by(call) for inner in calls_of(carried)]


def carried_by(call: Call) -> list[str]:
    """Gives the commands that this call is told to run."""
    if call.program == "find":
        starts = [place + 1 for place, word in enumerate(call.words) if word in _FIND_ACTIONS]
        return [shlex.join(takewhile(lambda word: word not in (";", "+"), call.words[start:])) for start in starts]
    if not call.handed_on:
        return []
    if call.program in (*SHELLS, "ssh", "su", "trap"):
        # Another shell reads the words again, so the quotes around them are lost.
        return [" ".join(call.handed_on)]
    return [shlex.join(call.handed_on)]


def only_carries(call: Call) -> bool:
    """Tells whether the call does nothing but run another command. `kubectl run x -- ls` also makes a pod."""
    if not call.handed_on:
        return False
    subcommands = [call.words[place] for place in operand_places(call.words)]
    return call.program in (*SHELLS, "ssh", "chroot") or subcommands[:1] == ["exec"]
