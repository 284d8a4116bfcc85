"""Cutting a command into pieces, far enough to know what is quoted, what is an operator and what is a placeholder."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.documents.commands.grammar import IN_HEREDOC, Dialect, Kind, closing_mark, pattern_for

_KINDS = {kind.name: kind for kind in Kind}
_SHELL_OPENERS = frozenset("if for while until case {".split())
_SHELL_CLOSERS = frozenset("fi done esac }".split())
_SHELL_KEYWORDS = _SHELL_OPENERS | _SHELL_CLOSERS | frozenset("then do else elif !".split())
_ENDS_WORD = re.compile(r"[\s;&|()<>]|\Z")
# `BEGIN;` starts a transaction, and `END IF` closes nothing that is counted.
_SQL_OPENER = re.compile(r"(?i)case\b|begin\b(?!\s*+(?:;|tran|work|isolation|read|\Z))")
_SQL_CLOSER = re.compile(r"(?i)end\b(?!\s++(?:if|loop|while)\b)")
SEPARATORS = frozenset(["|", "|&", "||", "&&", "&", ";", ";;"])
_PIPES = frozenset(["|", "|&", "||", "&&"])
# A PowerShell expression cannot end in one of these.
_WINDOWS_OPERATOR = re.compile(r"(?i)(?:\+|\w*[-+]?=|-(?:and|or|xor|not|f|join|replace|split|eq|ne|match|like))\Z")
_OTHER_OPERATOR = re.compile(r"(?:[+=.&]|\|\||=>)\Z")
_BLANKS_AND_COMMENTS = re.compile(r"(?:\s++|#[^\n]*+)*+")
_NEXT_BRANCH = re.compile(r"(?i)(?:else|elseif|catch|finally|until)\b|while *\(.*\)[ ;]*$", re.MULTILINE)
_BEFORE_BRACE = frozenset(") ] else try catch finally do".split())
_MAX_INDENT = 8
_HUGE_CHARS = 100_000


class Piece(NamedTuple):
    kind: Kind
    text: str
    # The quote that it stands in, IN_HEREDOC, or nothing. A quote mark itself stands outside.
    quote: str
    # How many quotes, brackets, loops and here-documents are still open after it.
    depth: int


class Command(NamedTuple):
    # Its lines as they stand in the runbook, without prompts.
    source: str
    dialect: Dialect

    @property
    def text(self) -> str:
        """One spelling for the command, however it is wrapped and spaced."""
        return self.source if self.is_huge else _without_layout(self)

    @property
    def is_huge(self) -> bool:
        """Far longer than any proposal may be, and so not worth the memory that its pieces take."""
        return len(self.source) > _HUGE_CHARS

    @property
    def shown(self) -> str:
        """As `text`, unless a quoted string has several lines: they may be a script's."""
        has_wrapped_string = any(piece.kind is Kind.WRAP for piece in scan(self.source, self.dialect))
        return self.source if has_wrapped_string else self.text


def scan(code: str, dialect: Dialect, start: int = 0) -> Iterator[Piece]:
    """The pieces' texts join to the code from `start` on. Never raises."""
    return _Scanner(code, dialect).pieces(start)


class _Scanner:
    def __init__(self, code: str, dialect: Dialect) -> None:
        self._code = code
        self._dialect = dialect
        # Quotes and brackets, the innermost last.
        self._opened: list[str] = []
        # How many of `if`, `for` and the like are open.
        self._compounds = 0
        # For each open `case`, how many brackets were open at its start.
        self._cases: list[int] = []
        # The names that end the here-documents announced on this line.
        self._heredocs: list[str] = []
        # The last piece that is neither layout nor a comment.
        self._previous = Piece(Kind.NEWLINE, "", "", 0)
        self._may_start_command = True
        # Up to here, line breaks are already known only to wrap.
        self._wraps_until = 0

    def pieces(self, position: int) -> Iterator[Piece]:
        code = self._code
        quote = ""
        pattern = pattern_for(self._dialect, quote)
        while position < len(code):
            found = pattern.match(code, position)
            assert found and found.lastgroup
            kind = _KINDS[found.lastgroup]
            position = found.end()
            if kind in (Kind.SPACE, Kind.CONTINUATION, Kind.COMMENT):
                yield Piece(kind, found[0], quote, self._depth())
            elif kind is Kind.NEWLINE and self._heredocs:
                yield Piece(kind, "\n", quote, self._depth())
                end = self._end_of_heredocs(position)
                for part in pattern_for(self._dialect, IN_HEREDOC).finditer(code, position, end):
                    yield Piece(_KINDS[part.lastgroup or ""], part[0], IN_HEREDOC, self._depth())
                position = end
            elif kind is Kind.NEWLINE and self._only_wraps(position):
                yield Piece(Kind.LINE_WRAP, "\n", quote, self._depth())
            else:
                yield self._take(kind, found, quote)
                if kind in (Kind.QUOTE, Kind.OPENING, Kind.CLOSING):
                    quote = self._quote()
                    pattern = pattern_for(self._dialect, quote)

    def _depth(self) -> int:
        return len(self._opened) + len(self._heredocs) + self._compounds

    def _quote(self) -> str:
        innermost = self._opened[-1] if self._opened else ""
        return innermost if closing_mark(innermost, self._dialect) else ""

    def _take(self, kind: Kind, found: re.Match[str], quote: str) -> Piece:
        """Notes what a piece opens or closes."""
        text = found[0]
        starts_command = False
        if kind is Kind.TEXT:
            if not quote and self._is_keyword(found):
                kind = Kind.KEYWORD
                starts_command = text not in ("for", "case")
            else:
                # `time` may stand before a keyword.
                starts_command = self._may_start_command and text == "time"
        elif kind is Kind.CLOSING and self._cases[-1:] == [len(self._opened)]:
            # It ends one of the patterns of `case`.
            kind = Kind.OPERATOR
            starts_command = True
        elif kind is Kind.QUOTE and quote:
            self._opened.pop()
            quote = ""
        elif kind is Kind.OPENING and text == "`" and self._opened[-1:] == ["`"]:
            self._opened.pop()
            kind = Kind.CLOSING
        elif kind in (Kind.QUOTE, Kind.OPENING):
            self._opened.append(text)
            starts_command = kind is Kind.OPENING
        elif kind is Kind.CLOSING and self._opened and self._opened[-1] != "`":
            self._opened.pop()
        elif kind is Kind.HEREDOC:
            self._heredocs.append(text.lstrip("<-~ \\").strip("'\""))
        else:
            starts_command = kind is Kind.NEWLINE or text in SEPARATORS
        self._may_start_command = starts_command
        self._previous = Piece(kind, text, quote, self._depth())
        return self._previous

    def _is_keyword(self, found: re.Match[str]) -> bool:
        """Counts the compound commands that are open, too."""
        text = found[0]
        if self._dialect is Dialect.SQL:
            opens = self._previous.text.lower() != "end" and _SQL_OPENER.match(self._code, found.start())
            self._count(bool(opens), bool(_SQL_CLOSER.match(self._code, found.start())))
            return False
        if self._dialect is not Dialect.SHELL or text not in _SHELL_KEYWORDS:
            return False
        opens_function = text == "{" and (self._previous.text == ")" or self._code.startswith("\n", found.end()))
        if not (self._may_start_command or opens_function) or not _ENDS_WORD.match(self._code, found.end()):
            return False
        self._count(text in _SHELL_OPENERS, text in _SHELL_CLOSERS)
        if text == "case":
            self._cases.append(len(self._opened))
        elif text == "esac" and self._cases:
            self._cases.pop()
        return True

    def _count(self, opens: bool, closes: bool) -> None:
        if opens:
            self._compounds += 1
        elif closes and self._compounds:
            self._compounds -= 1

    def _end_of_heredocs(self, position: int) -> int:
        """A here-document with no last line runs to the end of the code."""
        while self._heredocs:
            name = re.escape(self._heredocs.pop(0))
            last_line = re.compile(rf"^[ \t]*{name}$", re.MULTILINE).search(self._code, position)
            position = last_line.end() if last_line else len(self._code)
        return position

    def _only_wraps(self, position: int) -> bool:
        """Whether the statement goes on after the line break that ends at `position`."""
        if self._dialect.is_query or position <= self._wraps_until or self._awaits_more():
            return True
        if self._previous.kind is Kind.NEWLINE:
            return False
        blanks = _BLANKS_AND_COMMENTS.match(self._code, position)
        assert blanks
        if self._is_taken_up_at(blanks.end()):
            self._wraps_until = blanks.end()
            return True
        return False

    def _awaits_more(self) -> bool:
        kind, text, _, _ = self._previous
        if kind is Kind.OPERATOR:
            return text in _PIPES or text in (",", ")")
        if kind is Kind.KEYWORD:
            return text not in _SHELL_CLOSERS
        if kind is Kind.TEXT and self._dialect is Dialect.WINDOWS:
            return _WINDOWS_OPERATOR.match(text) is not None
        if kind is Kind.TEXT and self._dialect is Dialect.OTHER:
            return _OTHER_OPERATOR.search(text[-2:]) is not None
        return kind is Kind.OPENING

    def _is_taken_up_at(self, position: int) -> bool:
        following = self._code[position : position + 1]
        previous = self._previous.text.lower()
        if self._dialect is Dialect.SHELL:
            return (following == ")" and bool(self._opened)) or (following == "{" and previous == ")")
        if following in (")", "}", "]"):
            return bool(self._opened)
        if following == "{":
            return previous in _BEFORE_BRACE
        return following == "|" or (previous == "}" and _NEXT_BRANCH.match(self._code, position) is not None)


def _without_layout(command: Command) -> str:
    """On one line, but for a here-document, and a loop or a script block that has several lines of its own."""
    if command.dialect is Dialect.OTHER and "\n" in command.source:
        # Its indentation may have a meaning.
        return command.source
    pieces = list(scan(command.source, command.dialect))
    has_lines = any(piece.kind is Kind.NEWLINE for piece in pieces)
    written: list[str] = []
    previous: Piece | None = None
    gap: set[Kind] = set()
    for piece in pieces:
        if piece.kind in (Kind.SPACE, Kind.NEWLINE, Kind.LINE_WRAP, Kind.CONTINUATION):
            gap.add(piece.kind)
        elif piece.kind is Kind.COMMENT and command.dialect.is_query:
            # On one line, it would hide the rest of the query.
            gap.add(Kind.SPACE)
        else:
            if previous and gap:
                written.append(_gap_between(previous, gap, piece, has_lines))
            written.append(unwrapped(piece) if piece.kind is Kind.WRAP else piece.text)
            previous = piece
            gap = set()
    return "".join(written)


def unwrapped(wrap: Piece) -> str:
    """A space, unless the line was continued in the middle of a word."""
    return "" if wrap.text in ("\\\n", "`\n") else " "


def _gap_between(before: Piece, gap: set[Kind], after: Piece, has_lines: bool) -> str:
    if gap == {Kind.CONTINUATION}:
        return ""
    if gap == {Kind.SPACE}:
        return " "
    if IN_HEREDOC in (before.quote, after.quote):
        return "\n"
    opens_block = before.kind is Kind.KEYWORD or before.text.endswith("{")
    starts_line = has_lines and Kind.LINE_WRAP in gap and (opens_block or after.text == "}")
    if starts_line or Kind.NEWLINE in gap or before.kind is Kind.COMMENT:
        depth = before.depth - 1 if after.text in ("else", "elif", "do", "then") else min(before.depth, after.depth)
        return "\n" + "  " * min(depth, _MAX_INDENT)
    opens = before.kind is Kind.OPENING and not opens_block
    closes = after.kind is Kind.CLOSING and after.text != "}"
    return "" if opens or closes else " "
