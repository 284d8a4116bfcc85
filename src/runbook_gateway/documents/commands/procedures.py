"""Checking several proposed commands at once: each by itself, and then their order and what they leave out."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from runbook_gateway.documents.commands.checking import MATCHES, Checker, CommandCheck, Outcome
from runbook_gateway.documents.commands.finding import WrittenCommand
from runbook_gateway.documents.commands.grammar import Dialect
from runbook_gateway.documents.commands.proposals import as_it_will_run, split_proposal

MAX_COMMANDS = 1000
# For each dialect, a language of blocks that are cut in that way.
_LANGUAGES = {
    Dialect.SHELL: "sh",
    Dialect.WINDOWS: "powershell",
    Dialect.SQL: "sql",
    Dialect.METRICS: "promql",
    Dialect.OTHER: "other",
}
# A command that a page has more often than this is placed at one of the first.
_MAX_STARTS = 50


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
    outcomes = {part: checker.outcome(part) for part in dict.fromkeys(parts)}
    return _in_runbooks_order([outcomes[part] for part in parts], commands)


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


def _in_runbooks_order(outcomes: list[Outcome], commands: list[WrittenCommand]) -> ProcedureCheck:
    """Where the runbook has a command several times, the place is chosen that suits the others best."""
    wanted = [outcome.positions for outcome in outcomes if outcome.positions]
    if len(wanted) < 2:
        return ProcedureCheck([outcome.best for outcome in outcomes], [], is_in_order=True)
    steps = [position for position, written in enumerate(commands) if not written.inline and not written.is_doubtful]
    routes = [_route(start, wanted) for start in wanted[0][:_MAX_STARTS]]
    route = min(routes, key=lambda route: (_steps_back(route), len(_left_out(route, steps))))

    remaining = iter(route)
    checks = [outcome.at(next(remaining)) if outcome.positions else outcome.best for outcome in outcomes]
    # A step may be repeated for other values, such as for a second pod, but not just as it was.
    placed = [check.proposed for check in checks if check.written]
    repeats = len(set(zip(route, placed, strict=True))) < len(route)
    skipped = [commands[position] for position in _left_out(route, steps)]
    return ProcedureCheck(checks, skipped, is_in_order=not _steps_back(route) and not repeats)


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
    taken = set(route)
    between = steps[bisect_right(steps, min(route)) : bisect_right(steps, max(route))]
    return [position for position in between if position not in taken]
