"""Shell code that will not run as it reads, since a word processor or a stray key has been at it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.documents.commands.finding import WrittenCommand, commands_by_block
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.syntax import scan
from runbook_gateway.documents.document import Document
from runbook_gateway.problems import Problem

_DASHES = "‐‑‒–—−"
_QUOTES = "‘’‚‛“”„"
_HINT = re.compile(rf"[{_DASHES}{_QUOTES}\xa0\u202f]|[\\`][ \t]++$|&(?:nbsp|[nm]dash|[lr][sd]quo);", re.MULTILINE)
_CMDLET = re.compile(r"\b[A-Za-z]+-[A-Z]\w+")


class Fault(NamedTuple):
    # Of the command's own lines, from 0.
    line: int
    what: str
    fix: str


def suspicious_commands(document: Document) -> Iterator[Problem]:
    if not _HINT.search(document.body):
        return
    for block, written in commands_by_block(document.markdown()):
        lines = written.raw.split("\n")
        position = max(block.start, document.body.find(lines[0].strip(), block.start, block.end))
        for fault in faults_of(written):
            message = f"A command has {fault.what}, so it will not run as it reads. {fault.fix}"
            yield Problem("suspicious-command", document.line_at(position) + fault.line, message)


def faults_of(written: WrittenCommand) -> list[Fault]:
    """The first of each kind. Strings, comments and here-documents may hold anything."""
    code = written.raw
    dialect = written.command.dialect
    if not written.is_listed or not dialect.is_shell or not _HINT.search(code):
        return []
    faults: dict[str, Fault] = {}
    position = line = 0
    is_powershells_own = bool(_CMDLET.search(code)) or code.startswith(("$", "[", "if"))
    for piece in scan(code, dialect):
        if not piece.quote and piece.kind is Kind.TEXT:
            if dialect is Dialect.WINDOWS:
                fault = _in_windows(code, position, is_powershells_own)
            else:
                fault = _in_shell(code, position)
            if fault:
                faults.setdefault(fault.fix, fault._replace(line=line))
        position += len(piece.text)
        line += piece.text.count("\n")
    return list(faults.values())


def _in_shell(code: str, position: int) -> Fault | None:
    character = code[position]
    if character in _QUOTES and not _is_inside_word(code, position):
        return Fault(0, f"a typographic quote ({character})", "Type a straight one.")
    if character in "\xa0\u202f":
        return Fault(0, "a no-break space", "Type an ordinary space.")
    return _dash(code, position) or _space_after(code, position, "\\", "backslash")


def _in_windows(code: str, position: int, is_powershells_own: bool) -> Fault | None:
    """PowerShell reads typographic quotes and no-break spaces as plain ones, and so it does a cmdlet's dashes."""
    dash = None if is_powershells_own else _dash(code, position)
    return dash or _space_after(code, position, "`", "backtick")


def _is_inside_word(code: str, position: int) -> bool:
    return code[position - 1 : position].isalpha() and code[position + 1 : position + 2].isalpha()


def _dash(code: str, position: int) -> Fault | None:
    starts_option = code[position - 1 : position] in (" ", "\t", "\n", "\xa0", "-")
    if code[position] in _DASHES and starts_option and code[position + 1 : position + 2].strip():
        return Fault(0, f"a typographic dash ({code[position]})", "Type - or --.")
    return None


def _space_after(code: str, position: int, escape: str, name: str) -> Fault | None:
    if code[position] == escape and re.compile(r"[ \t\xa0]++\n").match(code, position + 1):
        return Fault(0, f"a space after its final {name}", "Delete the space, or the next line runs by itself.")
    return None
