"""Whether a command that is about to be run is one of a runbook's, with at most its placeholders filled in."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from runbook_gateway.documents.commands.finding import Command, commands_by_block, is_destructive
from runbook_gateway.documents.commands.lines import PROMPT
from runbook_gateway.documents.commands.syntax import Kind, scan
from runbook_gateway.documents.commands.templates import Template
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section

# With one of these in it, what looks like a prompt is a command: `[ x; reboot; ]$ ls`.
_NEVER_IN_PROMPT = re.compile(r"[;|&`\n]|\$\(")
# How alike two commands must be, out of 100, for one to be offered as the nearest.
_NEAR = 65
_NEAR_FOR_SAME_PROGRAM = 35


class WrittenCommand(NamedTuple):
    command: Command
    # The anchor of the innermost section that holds it.
    section: str | None


@dataclass(frozen=True)
class CommandCheck:
    found: bool
    # What was asked about, without its prompt: as it will be run.
    proposed: str
    # The runbook's command. Where none was found, the nearest, if any is near.
    written: str | None
    section: str | None
    # By placeholder as written, such as `<pod>`, and without quote marks.
    values: dict[str, str]
    destructive: bool


def written_commands(document: Document, section: Section | None = None) -> list[WrittenCommand]:
    """The commands of a section and its subsections, or of the whole document."""
    markdown = document.markdown()
    found = []
    for block, command in commands_by_block(markdown):
        if section and not section.start <= block.start < section.end:
            continue
        holder = document.outline.section_at(block.start)
        anchor = holder.anchor if holder else None
        found.append(WrittenCommand(command, anchor or None))
    return found


def check_command(proposed: str, commands: Iterable[WrittenCommand]) -> CommandCheck:
    proposed = _as_it_will_run(proposed)
    commands = list(commands)
    matches = []
    for written in commands:
        if not _may_match(written.command, proposed):
            continue
        values = Template(written.command).values_in(proposed)
        if values is not None:
            shown = _shown(written.command)
            destructive = is_destructive(shown) or is_destructive(proposed)
            matches.append(CommandCheck(True, proposed, shown, written.section, values, destructive))
    if matches:
        # `get pod web` says more about `get pod web` than `get pod <pod>` does.
        return min(matches, key=lambda match: len(match.values))

    nearest = _nearest(proposed, commands)
    if nearest is None:
        return CommandCheck(False, proposed, None, None, {}, is_destructive(proposed))
    return CommandCheck(False, proposed, _shown(nearest.command), nearest.section, {}, is_destructive(proposed))


def _as_it_will_run(proposed: str) -> str:
    proposed = proposed.replace("\r\n", "\n").strip(" \t\n")
    prompt = PROMPT.match(proposed) or re.match(r"[#>] +", proposed)
    if prompt is None or _NEVER_IN_PROMPT.search(prompt[0]):
        return proposed
    # A session shows `> ` before each further line. Without a first prompt, that would be a redirection.
    return proposed[prompt.end() :].replace("\\\n> ", "\\\n")


def _may_match(command: Command, proposed: str) -> bool:
    """A quick way to pass over most commands: their first word is missing."""
    first_word = re.match(r"\w*", command.source)
    return first_word is None or proposed.startswith(first_word[0])


def _shown(command: Command) -> str:
    """On one line, unless a quoted string has several: they may be a script's."""
    has_wrapped_string = any(piece.kind is Kind.WRAP for piece in scan(command.source, command.dialect))
    return command.source if has_wrapped_string else command.text


def _nearest(proposed: str, commands: list[WrittenCommand]) -> WrittenCommand | None:
    from rapidfuzz import fuzz  # only a miss pays for the import

    program = proposed.split()[:1]
    nearest = None
    best = 0.0
    for written in commands:
        source = written.command.source
        likeness = fuzz.ratio(proposed, " ".join(source.split()))
        needed = _NEAR_FOR_SAME_PROGRAM if source.split()[:1] == program else _NEAR
        if likeness >= needed and likeness > best:
            nearest = written
            best = likeness
    return nearest
