"""Comparing a shell command with the runbooks: as a whole first, and then part by part."""

from functools import cache
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.commands.calls import Call, chained
from runbook_gateway.documents.commands.checking import CommandCheck, check_command
from runbook_gateway.documents.commands.grammar import Dialect
from runbook_gateway.documents.commands.proposals import split_proposal
from runbook_gateway.documents.commands.syntax import Command
from runbook_gateway.hooks.command_index import CommandIndex
from runbook_gateway.hooks.exemptions import Exemptions
from runbook_gateway.hooks.guard_scope import GuardScope, is_fed
from runbook_gateway.hooks.nesting import SHELLS, calls_of, carried_by, only_carries

_BETWEEN_PARTS = " \t\n;&|"


class Judgement(NamedTuple):
    check: CommandCheck
    # The page that has the check's written command, if there is one.
    entry: Entry | None

    @property
    def is_verified(self) -> bool:
        """Inline code may only be a mention, so the command must stand in a code block."""
        written = self.check.written
        return self.check.match == "same" and written is not None and not written.inline


class Judge:
    def __init__(self, catalog: Catalog, exemptions: Exemptions) -> None:
        self._index = CommandIndex(catalog)
        self._exemptions = exemptions
        self._scope = GuardScope(self._index, exemptions, is_partial=bool(catalog.outages))
        # A command that has only one part would otherwise be compared twice.
        self._compare = cache(self._compared)

    def judge(self, command: str) -> list[Judgement]:
        """Gives nothing for the parts that are none of the runbooks' business."""
        calls = calls_of(command)
        guarded = [call for call in calls if self._scope.is_guarded(call, command)]
        if not guarded:
            return []
        # A runbook's `a && b` is one command, and neither half counts alone.
        whole = self._compare(command, guarded[0].program)
        if whole.is_verified:
            return [whole]

        parts = _parts_of(command)
        if len(parts) > 1:
            by_part = [judgement for part in parts for judgement in self.judge(part)]
        else:
            by_part = [judgement for call in guarded for judgement in self._judge_call(call, command)]
        if all(judgement.is_verified for judgement in by_part):
            return by_part
        # The differences are clearest between two commands of the same build.
        written = whole.check.written
        is_like_compound = len(calls) > 1 and written and len(calls_of(written.command.source)) > 1
        if not is_like_compound:
            return by_part
        trimmed = (self._compare(text, guarded[0].program) for text in self._without_exempt_ends(command, parts))
        return [next((judgement for judgement in trimmed if judgement.is_verified), whole)]

    def _without_exempt_ends(self, command: str, parts: list[str]) -> list[str]:
        """An assistant often puts something harmless around a step: `cd app && STEP && echo done`."""
        if len(parts) < 3 or not command.startswith(parts[0]) or not command.endswith(parts[-1]):
            return []
        starts = [0]
        ends = [len(command)]
        if self._exemptions.cover_all_of(parts[0]):
            starts.append(len(command) - len(command[len(parts[0]) :].lstrip(_BETWEEN_PARTS)))
        if self._exemptions.cover_all_of(parts[-1]):
            ends.append(len(command[: -len(parts[-1])].rstrip(_BETWEEN_PARTS)))
        return [command[start:end] for start in starts for end in ends][1:]

    def _judge_call(self, call: Call, command: str) -> list[Judgement]:
        if is_fed(call, command):
            # Its input may decide what it does, so it is the runbook's only together with what feeds it.
            return [self._compare(command, call.program)]
        own = self._compare(call.source, call.program)
        if own.is_verified or not only_carries(call):
            return [own]
        carried = [judgement for inner in carried_by(call) for judgement in self.judge(inner)]
        # Where runbooks use `ssh`, the host is a part of the step. Elsewhere they leave it to the reader.
        is_mere_means = call.program in SHELLS or not any(self._index.uses(call.program))
        if carried and is_mere_means and not call.writes:
            return carried
        return [own, *carried] if own.check.match == "absent" else [own]

    def _compared(self, command: str, program: str) -> Judgement:
        pages = self._index.likely_pages(program, command)
        written = [each for entry in pages for each in self._index.commands_of(entry)]
        check = check_command(command, [each for each in written if not each.inline])
        if check.match != "same":
            inline = [each for each in written if each.inline and program in each.command.source]
            mention = check_command(command, inline)
            if mention.match == "same" or check.match == "absent":
                check = mention
        holders = (entry for entry in pages if any(each is check.written for each in self._index.commands_of(entry)))
        return Judgement(check, next(holders, None))


def _parts_of(command: str) -> list[str]:
    """Gives a script's commands, told apart as a runbook's are. Of one such command, gives the links of its chain."""
    steps = [step.source for step in split_proposal(command)]
    # That split also takes prompts off, and nothing that the shell would run may go with them.
    in_steps = [call.words for step in steps for call in calls_of(step)]
    is_faithful = in_steps == [call.words for call in calls_of(command)]
    if len(steps) > 1 and is_faithful:
        return steps
    return [link.source for link in chained(Command(command, Dialect.SHELL))]
