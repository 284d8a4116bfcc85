"""Checking several proposed commands at once: each by itself, and then their order and what they leave out."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from runbook_gateway.documents.commands.checking import MATCHES, Checker, CommandCheck
from runbook_gateway.documents.commands.finding import WrittenCommand
from runbook_gateway.documents.commands.grammar import Dialect
from runbook_gateway.documents.commands.proposals import as_it_will_run, split_proposal

MAX_COMMANDS = 200
# For each dialect, a language of blocks that are cut in that way.
_LANGUAGES = {
    Dialect.SHELL: "sh",
    Dialect.WINDOWS: "powershell",
    Dialect.SQL: "sql",
    Dialect.METRICS: "promql",
    Dialect.OTHER: "other",
}
# A command that a page has more often than this is placed at one of the first.
_MAX_STARTS = 100


class TooManyCommands(Exception):
    pass


@dataclass(frozen=True)
class ProcedureCheck:
    checks: list[CommandCheck]
    # The commands of code blocks that lie between two proposed ones, and were left out.
    skipped: list[WrittenCommand]
    is_in_order: bool

    @property
    def worst(self) -> CommandCheck:
        return max(self.checks, key=lambda check: (MATCHES.index(check.match), check.destructive))

    @property
    def is_complete(self) -> bool:
        return self.is_in_order and not self.skipped

    @property
    def is_found(self) -> bool:
        return self.worst.match == "same" and self.is_complete


def check_procedure(proposed: str, commands: list[WrittenCommand], cited: str = "") -> ProcedureCheck:
    """`cited` is the text that `commands` come from. Raises TooManyCommands."""
    checker = Checker(commands)
    whole = as_it_will_run(proposed, cited)
    parts = _parts(proposed, commands, cited, checker)
    if len(parts) > MAX_COMMANDS:
        raise TooManyCommands
    # The runbook may have `a; b` on one line.
    if parts != [whole] and (not parts or checker.has(whole)):
        parts = [whole]
    checked = {part: checker.checks(part) for part in dict.fromkeys(parts)}
    return _in_runbooks_order([checked[part] for part in parts], commands)


def _parts(proposed: str, commands: list[WrittenCommand], cited: str, checker: Checker) -> list[str]:
    """A proposal names no language, so it is cut in the way that gives the most of the runbook's own commands."""
    dialects = dict.fromkeys(written.command.dialect for written in commands if not written.is_doubtful)
    ways = []
    for language in ["", *(_LANGUAGES[dialect] for dialect in dialects)]:
        parts = [command.source for command in split_proposal(proposed, language, cited)]
        if parts not in ways:
            ways.append(parts)
    within_limit = [parts for parts in ways if len(parts) <= MAX_COMMANDS]
    if len(within_limit) < 2:
        return (within_limit or ways)[0]
    return min(within_limit, key=lambda parts: sum(len(part.split()) for part in parts if not checker.has(part)))


def _in_runbooks_order(alternatives: list[list[CommandCheck]], commands: list[WrittenCommand]) -> ProcedureCheck:
    """Where the runbook has a command several times, the place is chosen that suits the others best."""
    if len(alternatives) == 1:
        return ProcedureCheck(alternatives[0][:1], [], is_in_order=True)
    # Two places can be equal in every field, so they are told apart by identity.
    positions = {id(written): position for position, written in enumerate(commands)}
    placed = [_by_position(checks, positions) for checks in alternatives]
    wanted = [sorted(places) for places in placed if places]
    steps = [position for position, written in enumerate(commands) if not written.inline and not written.is_doubtful]
    routes = [_route(start, wanted) for start in wanted[0][:_MAX_STARTS]] if wanted else [[]]
    route = min(routes, key=lambda route: (_steps_back(route), len(_left_out(route, steps))))

    remaining = iter(route)
    checks = [
        places[next(remaining)] if places else others[0] for places, others in zip(placed, alternatives, strict=True)
    ]
    # One step may be repeated for other values, such as for a second pod.
    repeats = len(route) > len({(id(check.written), check.proposed) for check in checks if check.written})
    skipped = [commands[position] for position in _left_out(route, steps)]
    return ProcedureCheck(checks, skipped, is_in_order=not _steps_back(route) and not repeats)


def _by_position(checks: list[CommandCheck], positions: dict[int, int]) -> dict[int, CommandCheck]:
    """Inline code counts only for a command that no block has."""
    best = checks[0].written
    if best is None:
        return {}
    return {
        positions[id(check.written)]: check for check in checks if check.written and check.written.inline == best.inline
    }


def _route(start: int, wanted: list[list[int]]) -> list[int]:
    """For each command, its first place after that of the one before, or else its last."""
    route = [start]
    for positions in wanted[1:]:
        later = bisect_right(positions, route[-1])
        route.append(positions[min(later, len(positions) - 1)])
    return route


def _steps_back(route: list[int]) -> int:
    return sum(later < earlier for earlier, later in pairwise(route))


def _left_out(route: list[int], steps: list[int]) -> list[int]:
    if not route:
        return []
    taken = set(route)
    between = steps[bisect_right(steps, min(route)) : bisect_right(steps, max(route))]
    return [position for position in between if position not in taken]
