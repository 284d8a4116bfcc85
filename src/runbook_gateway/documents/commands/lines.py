"""Where a command starts and ends among the lines of a code block.

Half a command must never count as one: `DELETE FROM t` is not in a runbook that has `WHERE` on the next line.
"""

import re
from collections import deque
from itertools import islice

from runbook_gateway.documents.commands.syntax import Dialect, Kind, carries_on, heredoc_name, scan

PROMPT = re.compile(
    r"""(?:\(\S+\)\ )?
    (?: [$%❯] | \[[^\]]{1,80}\][$\#] | [\w.-]+@[\w.-]+(?::\S*?)?\ ?[$\#] | (?:ba)?sh-[\d.]+[$\#]
      | PS(?:\ [^>]{1,80})?> | [A-Z]:\\[^>]{0,80}> | (?:mysql|sqlite|redis|mongo)> | \w+=[\#>] | [\d.]+:\d+> )
    \s+""",
    re.VERBOSE,
)
# What psql and mysql show while they wait for the rest of a statement.
_SECOND_QUERY_PROMPT = re.compile(r"(?:\w+[-(][#>]|->)\s+")
_SQL_CLAUSE = re.compile(r"(?i)\s*(?:where|and|or|from|set|limit|using|values|on|join|order|group|having)\b")
_NEXT_STATEMENT = re.compile(r"(?:DELETE|DROP|TRUNCATE|CREATE|GRANT|REVOKE|VACUUM|SHOW|KILL|FLUSH\w*)\b")
_MORE_ARGUMENTS = re.compile(r"--?[A-Za-z]|\|\|? |&& ")
_MAY_BE_OPEN = re.compile(r"""['"`(]|<<""")
# A quote or a bracket that is not closed within these limits is taken for a stray one.
_MAX_OPEN_LINES = 200
_MAX_DEPTH = 8
# How far past the last line that looks like SQL a statement's semicolon is looked for.
_MAX_DOUBTFUL_LINES = 20


def without_prompt(line: str) -> str:
    prompt = PROMPT.match(line)
    return line[prompt.end() :] if prompt else line


def without_query_prompt(line: str) -> str:
    prompt = PROMPT.match(line) or _SECOND_QUERY_PROMPT.match(line)
    return line[prompt.end() :] if prompt else line


def take_command(first: str, indent: int, lines: deque[str], dialect: Dialect) -> str:
    """The command that starts with `first`. Its other lines are taken off `lines`, and lose `indent`."""
    if dialect.is_query:
        return _take_statement(first, lines)
    taken = [first]
    _take_continuations(taken, indent, lines, dialect)
    for _ in range(_lines_that_close("\n".join(taken), lines, dialect)):
        taken.append(_dedented(lines.popleft(), indent))
    return "\n".join(taken).rstrip()


def _dedented(line: str, indent: int) -> str:
    return line[:indent].lstrip() + line[indent:]


def _has_prompt(line: str) -> bool:
    return PROMPT.match(line.lstrip()) is not None


def _take_continuations(taken: list[str], indent: int, lines: deque[str], dialect: Dialect) -> None:
    escape = "`" if dialect is Dialect.WINDOWS else "\\"
    while lines and not _has_prompt(lines[0]):
        following = _dedented(lines[0], indent)
        if dialect is Dialect.WINDOWS and taken[-1].endswith((" \\", " ^")):
            taken[-1] = taken[-1][:-1] + escape
        if not taken[-1].endswith((escape, "|", "&&")):
            if not (following.startswith((" ", "\t")) and _MORE_ARGUMENTS.match(following.lstrip())):
                break
            # The author left the backslash out.
            taken[-1] += " " + escape
        taken.append(following.removeprefix("> "))
        lines.popleft()
    taken[-1] = taken[-1].removesuffix(" " + escape)


def _lines_that_close(command: str, lines: deque[str], dialect: Dialect) -> int:
    """How many of `lines` belong to a quote, a `$(…)` or a here-document that `command` leaves open."""
    if not _MAY_BE_OPEN.search(command):
        return 0
    pieces = list(scan(command, dialect))
    if pieces[-1].depth == 0:
        return 0
    heredocs = [heredoc_name(piece.text) for piece in pieces if piece.kind is Kind.HEREDOC]
    following: list[str] = []
    for line in lines:
        if line.strip() in heredocs:
            heredocs.remove(line.strip())
            if not heredocs and pieces[-1].depth == 1:
                return len(following) + 1
        elif not heredocs and (_has_prompt(line) or len(following) >= _MAX_OPEN_LINES):
            break
        following.append(line)
    if heredocs:
        # A here-document with no last line runs to the end of the block.
        return len(following)

    text = "\n".join([command, *following]) + "\n"
    position = 0
    previous = pieces[-1]
    for piece in scan(text, dialect):
        if piece.depth > _MAX_DEPTH:
            break
        is_end = piece.kind is Kind.NEWLINE and piece.depth == 0 and not carries_on(previous)
        if is_end and position > len(command):
            return text.count("\n", len(command), position)
        position += len(piece.text)
        previous = piece
    return 0


def _take_statement(first: str, lines: deque[str]) -> str:
    """SQL in a block that is not marked as SQL. It runs to its semicolon, or as far as it looks like SQL."""
    taken = [first]
    if not _is_ended(first):
        for _ in range(_statement_length(lines)):
            taken.append(without_query_prompt(lines.popleft().strip()))
    pieces = scan("\n".join(taken), Dialect.SQL)
    return "".join(" " if piece.kind is Kind.COMMENT else piece.text for piece in pieces).strip()


def _is_ended(line: str) -> bool:
    return line.partition(" --")[0].rstrip().endswith((";", "\\G"))


def _statement_length(lines: deque[str]) -> int:
    length = 0
    for count, line in enumerate(islice(lines, _MAX_OPEN_LINES), start=1):
        if _has_prompt(line) or _NEXT_STATEMENT.match(line) or count - length > _MAX_DOUBTFUL_LINES:
            break
        if _is_ended(line):
            return count
        if line.startswith((" ", "\t")) or _SQL_CLAUSE.match(without_query_prompt(line)):
            length = count
    return length
