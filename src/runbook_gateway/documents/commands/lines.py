"""Where a command ends among the lines of a code block.

Half a command must never count as one: `DELETE FROM t` is not in a runbook that has `WHERE` on the next line.
"""

import re
from itertools import accumulate

from runbook_gateway.documents.commands.appearance import is_data, is_like_output
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.prompts import PromptedLine
from runbook_gateway.documents.commands.syntax import Command, Piece, scan

# A shell's line with none of these is complete, and need not be scanned.
_MAY_GO_ON = re.compile(r"""['"`({\\|&]|<<|\b(?:if|for|while|until|case)\b""")
# No command starts with an option or a pipe, so the author left a backslash out. A table's row also ends in `|`.
MORE_ARGUMENTS = re.compile(r"[ \t]*+(?:--[A-Za-z]|-[A-Za-z]\w*+(?![-:])|&& |\|\|? (?!.*\|$))")
_CLOSER = re.compile(r"(?:end|done|fi|esac)\b(?![-.])|[)\]}]")
_NEXT_PART = re.compile(r"(?:else|elif|elsif|then|do|rescue|ensure|when|except|catch|finally)\b(?![-.])|\{$")
_MORE_OF_EXPRESSION = re.compile(r"&?\.[A-Za-z]|[-+*/>?](?: |$)|\||(?i:and|or|unless|where|by|on)\b(?![-.])")
_AWAITS_OPERAND = re.compile(r"(?:^|[)}\]]) *+(?:[-*/<>]|and|or|unless)$")
_SQL_CLAUSE = re.compile(
    r"(?i)\s|[(),]|(?:where|and|or|from|set|limit|using|values|on|join|left|inner|order|group|having|union|returning)\b"
)
_NEXT_STATEMENT = re.compile(r"(?:DELETE|DROP|TRUNCATE|CREATE|GRANT|REVOKE|VACUUM|SHOW|KILL|FLUSH\w*)\b")
_READS = re.compile(r"(?i)(?:select|show)\b")
_STARTS_QUERY = re.compile(r"(?i)(?:select|show|update|delete|insert)\b")
_BEFORE_SUBQUERY = ("(", "union", "all", "except", "intersect", "for")
_LAYOUT = (Kind.SPACE, Kind.COMMENT, Kind.LINE_WRAP)
# How far past the last line that looks like SQL a statement's semicolon is looked for.
_MAX_DOUBTFUL_LINES = 20
# A quote that is never closed is followed to the end of the block. So much of that is allowed, to keep the time linear.
_SPARE_CHARS = 50_000


class Lines:
    def __init__(self, lines: list[PromptedLine]) -> None:
        self._lines = lines
        self._code = "\n".join(line.text for line in lines) + "\n"
        self._starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
        self._spare_chars = len(self._code) + _SPARE_CHARS

    def text(self, first: int, end: int) -> str:
        """Those lines, without the indentation of the first."""
        margin = self._indent(first)
        texts = [line.text[:margin].lstrip() + line.text[margin:] for line in self._lines[first:end]]
        return "\n".join(texts).rstrip("\n")

    def end_of_command(self, first: int, dialect: Dialect, *, by_indentation: bool) -> int:
        """The line after the command that starts at `first`. With `by_indentation`, indented lines belong to it."""
        end = first
        while True:
            closed = self._end_of_syntax(end, dialect)
            by_indentation = by_indentation or closed is None
            end = closed or self._end_of_continuations(end, dialect)
            following = self._next_code(end)
            if following is None or not self._belongs(following, end, first, dialect, by_indentation):
                return end
            end = following

    def end_of_unlabelled_sql(self, first: int) -> int:
        """SQL that may stand among other lines runs to its semicolon, or as far as it looks like SQL."""
        end = first + 1
        brackets = 0
        for number in range(first, len(self._lines)):
            prompt, text = self._lines[number]
            starts_another = prompt or (_NEXT_STATEMENT.match(text) and not self._lines[number - 1].text.endswith(")"))
            if number > first and (starts_another or number - end >= _MAX_DOUBTFUL_LINES):
                break
            if text.partition(" --")[0].rstrip().endswith((";", "\\G")) or (text.startswith("\\") and number == first):
                return max(number + 1, self._end_of_syntax(first, Dialect.SQL) or 0) if text[-1] == ";" else number + 1
            is_result = bool(self._lines[first].prompt) and re.match(r"[-+]{3}", text)
            if is_result:
                # The line above is the result's header.
                return min(end, max(first + 1, number - 1))
            if brackets > 0 or _SQL_CLAUSE.match(text):
                end = number + 1
            brackets += text.count("(") - text.count(")")
        return end

    def _indent(self, number: int) -> int:
        text = self._lines[number].text
        return len(text) - len(text.lstrip())

    def _end_of_syntax(self, first: int, dialect: Dialect) -> int | None:
        """None if a quote, a bracket or a loop is never closed."""
        if dialect is Dialect.SHELL and not _MAY_GO_ON.search(self._lines[first].text):
            return first + 1
        if self._spare_chars < 0:
            return len(self._lines)
        end = first
        last = Piece(Kind.SPACE, "", "", 0)
        for piece in scan(self._code, dialect, self._starts[first]):
            end += piece.text.count("\n")
            if piece.kind not in _LAYOUT:
                last = piece
            is_line_end = piece.kind in (Kind.NEWLINE, Kind.LINE_WRAP, Kind.CONTINUATION)
            if is_line_end and piece.depth == 0 and self._stops_at(end, first, last, dialect):
                return end
        if last.depth == 0:
            return len(self._lines)
        self._spare_chars -= len(self._code) - self._starts[first]
        return None

    def _stops_at(self, end: int, first: int, last: Piece, dialect: Dialect) -> bool:
        if end == len(self._lines) or last.kind is Kind.NEWLINE:
            return True
        prompt, text = self._lines[end]
        # `>` also stands before the rest of a command, and irb numbers every line.
        if prompt and not prompt.rstrip().endswith((">", "*")):
            return True
        if dialect is Dialect.METRICS:
            return not text
        if dialect is Dialect.SQL:
            return self._ends_statement(end, first, last)
        return False

    def _ends_statement(self, end: int, first: int, last: Piece) -> bool:
        opening = self._lines[first].text.lstrip()
        if last.text == ";" or opening.startswith("\\") or self._lines[end - 1].text.endswith("\\G"):
            return True
        # Queries that only read are often listed without semicolons, with a blank line after each.
        follows_blank = not self._lines[end - 1].text and _STARTS_QUERY.match(self._lines[end].text)
        return bool(follows_blank and _READS.match(opening)) and last.text.lower() not in _BEFORE_SUBQUERY

    def _end_of_continuations(self, first: int, dialect: Dialect) -> int:
        escape = "`" if dialect is Dialect.WINDOWS else "\\"
        end = first + 1
        while end < len(self._lines) and self._lines[end - 1].text.endswith((escape, "|")):
            end += 1
        return end

    def _next_code(self, number: int) -> int | None:
        """The first line from `number` on that is neither blank nor a comment."""
        for following in range(number, len(self._lines)):
            text = self._lines[following].text.lstrip()
            if text and not text.startswith("#"):
                return following
        return None

    def _belongs(self, following: int, end: int, first: int, dialect: Dialect, by_indentation: bool) -> bool:
        """Whether a line is more of the command above it, though that one's syntax was complete."""
        prompt, text = self._lines[following]
        if prompt or dialect.is_query:
            return False
        is_adjacent = all(line.text for line in self._lines[end:following])
        if is_adjacent and MORE_ARGUMENTS.match(text):
            return True
        if dialect is Dialect.WINDOWS and self._lines[end - 1].text.endswith(" \\"):
            return True
        if self._lines[first].prompt and not by_indentation:
            return False
        text = text.lstrip()
        awaits_body = dialect is Dialect.WINDOWS or self._lines[first].text.lstrip().startswith("function ")
        if awaits_body and text.startswith("{") and not self._lines[end - 1].text.endswith("}"):
            return True
        if not by_indentation:
            return False
        if (_CLOSER.match(text) and end > first + 1) or _NEXT_PART.match(text):
            return True
        if self._indent(following) > self._indent(first):
            may_be_output = is_like_output(text) or is_data(text) or self._lines[first].text.endswith(";")
            return dialect is Dialect.OTHER or end > first + 1 or (is_adjacent and not may_be_output)
        goes_on = _MORE_OF_EXPRESSION.match(text) or _AWAITS_OPERAND.search(self._lines[end - 1].text[-20:])
        return is_adjacent and dialect is Dialect.OTHER and bool(goes_on)


def is_stray_closer(line: str) -> bool:
    """Whether it is an `end` or a bracket that closes something which was not seen to open."""
    return _CLOSER.match(line) is not None


def statements(command: Command) -> list[Command]:
    """SQL has a command for each semicolon, even on one line."""
    if not command.dialect.is_query:
        return [command]
    parts: list[list[str]] = [[]]
    is_ended = False
    for piece in scan(command.source, command.dialect):
        is_semicolon = piece.kind is Kind.OPERATOR and piece.text == ";" and piece.depth == 0
        if is_ended and not is_semicolon and piece.kind not in _LAYOUT:
            parts.append([])
            is_ended = False
        parts[-1].append(piece.text)
        is_ended = is_ended or is_semicolon
    return [Command("".join(part).strip(), command.dialect) for part in parts]
