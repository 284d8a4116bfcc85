"""The part of `verify_citation`'s answer that is about a proposed command."""

from typing import TYPE_CHECKING, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict

from runbook_gateway.errors import Refusal
from runbook_gateway.text import counted, shorten

if TYPE_CHECKING:
    from runbook_gateway.documents.commands.checking import CommandCheck
    from runbook_gateway.documents.commands.finding import WrittenCommand
    from runbook_gateway.documents.commands.procedures import ProcedureCheck

_Match = Literal["same", "adapted", "changed", "absent"]
_LISTED = 50
_LISTED_CHARS = 500
_VERDICTS = {
    "adapted": "has other values. This is no approval: show the operator the differences.",
    "changed": "is not in the cited text. Tell the operator so, and how it differs from the nearest.",
    "absent": "is not in the cited text. Nothing there is like it. Tell the operator so.",
}


class WordDifference(TypedDict):
    written: str | None
    proposed: str | None


class CheckedCommand(TypedDict):
    match: _Match
    # As the runbook has it. If the command was not found, the nearest one.
    written: str | None
    section: str | None
    inline: bool
    values: dict[str, str]
    differences: list[WordDifference]
    destructive: bool


class OneOfCommands(TypedDict):
    """The only one of a proposal has just its `match`, since `command` says the rest."""

    match: _Match
    proposed: NotRequired[str]
    written: NotRequired[str | None]
    section: NotRequired[str | None]
    inline: NotRequired[bool]
    values: NotRequired[dict[str, str]]
    differences: NotRequired[list[WordDifference]]
    destructive: NotRequired[bool]


class CommandAnswer(NamedTuple):
    found: bool
    command: CheckedCommand
    commands: list[OneOfCommands]
    skipped: list[str]
    in_order: bool
    # Sentences for the reply's message.
    remarks: list[str]
    warnings: list[str]


def command_answer(proposed: str, commands: list["WrittenCommand"], cited: str) -> CommandAnswer:
    """`cited` is the text that `commands` come from. Raises Refusal."""
    from runbook_gateway.documents.commands.procedures import MAX_COMMANDS, TooManyCommands, check_procedure

    try:
        procedure = check_procedure(proposed, commands, cited)
    except TooManyCommands:
        message = f"`command` holds more than {MAX_COMMANDS:,} commands. Check them a section at a time."
        raise Refusal("invalid_arguments", message) from None
    entries: list[OneOfCommands] = [{"match": procedure.worst.match}]
    if len(procedure.checks) > 1:
        entries = [{"proposed": check.proposed, **_checked(check)} for check in procedure.checks]
    return CommandAnswer(
        found=procedure.is_found,
        command=_checked(procedure.worst),
        commands=entries,
        skipped=[shorten(written.command.text, _LISTED_CHARS) for written in procedure.skipped[:_LISTED]],
        in_order=procedure.is_in_order,
        remarks=_remarks(procedure),
        warnings=_warnings(procedure),
    )


def _checked(check: "CommandCheck") -> CheckedCommand:
    written = check.written
    return {
        "match": check.match,
        "written": written.command.shown if written else None,
        "section": written.section if written else None,
        "inline": written is not None and written.inline,
        "values": check.values,
        "differences": [{"written": old, "proposed": new} for old, new in check.differences[:_LISTED]],
        "destructive": check.destructive,
    }


def _remarks(procedure: "ProcedureCheck") -> list[str]:
    checks = procedure.checks
    remarks = []
    for match, verdict in _VERDICTS.items():
        numbers = [number for number, check in enumerate(checks, start=1) if check.match == match]
        if numbers:
            subject = "The command" if len(checks) == 1 else f"Command {numbers[0]}"
            others = f" So it is with {len(numbers) - 1} more." if len(numbers) > 1 else ""
            remarks.append(f"{subject} {verdict}{others}")
    if not procedure.is_in_order:
        remarks.append("The commands are not in the runbook's order.")
    if procedure.skipped:
        remarks.append(
            f"They leave out {counted(len(procedure.skipped), 'command')} that the runbook has between them."
        )
    return remarks


def _warnings(procedure: "ProcedureCheck") -> list[str]:
    from runbook_gateway.documents.commands.suspicious import faults_of

    warnings = []
    values: dict[str, str] = {}
    for check in procedure.checks:
        for placeholder, value in check.values.items():
            if values.setdefault(placeholder, value) != value:
                warnings.append(f"{placeholder} does not have the same value in every command.")
        for fault in faults_of(check.written) if check.written else []:
            warnings.append(f"The runbook's command will not run as it reads: it has {fault.what}.")
        if len(check.differences) > _LISTED:
            warnings.append(f"Only the first {_LISTED} differences of a command are listed.")
    return warnings
