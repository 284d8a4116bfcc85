"""Cutting a command into pieces, far enough to know what is quoted, what is an operator and what is a placeholder."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple


class Dialect(Enum):
    SHELL = auto()
    # PowerShell and cmd, where a backslash is part of a path.
    WINDOWS = auto()
    SQL = auto()
    # PromQL and LogQL.
    METRICS = auto()

    @property
    def is_query(self) -> bool:
        return self in (Dialect.SQL, Dialect.METRICS)


class Kind(Enum):
    """Each is also the name of a group in the patterns below."""

    TEXT = auto()
    PLACEHOLDER = auto()
    SPACE = auto()
    NEWLINE = auto()
    # An escaped line break, which the shell deletes.
    CONTINUATION = auto()
    # A line break inside quotes, with the spaces around it.
    WRAP = auto()
    OPERATOR = auto()
    # The `<<EOF` that announces a here-document.
    HEREDOC = auto()
    # The two ends of `$(…)`, `(…)` or a pair of backticks.
    OPENING = auto()
    CLOSING = auto()
    QUOTE = auto()
    COMMENT = auto()


class Piece(NamedTuple):
    kind: Kind
    text: str
    # The quote that it stands in, IN_HEREDOC, or nothing. A quote mark itself stands outside.
    quote: str
    # How many quotes, brackets and here-documents are still open after it.
    depth: int


IN_HEREDOC = "<<"
_QUOTES = ("'", '"', "$'", "$$")

# `<pod>` or `<name of the pod>`, but not the redirections of `sort <in.txt 2>err`.
_ANGLED = r"""
    <<\w[\w-]*+>>
  | <(?![\w-]*+[./][^\s>]*+\ )
    [^\W\d] (?: [\w.,:/\\|'\ -] | \([\w\ ]{1,40}\) ){0,100}+
    (?<![\ |]) (?!(?<=\ 2)>\S) >"""
_BRACED = r"\$\{[A-Za-z_][\w.-]*+(?::[-?=][\w./-]*+)?\}"
# `{{.Name}}` and `{{end}}` are the template language of `docker --format` and `kubectl -o template`.
_TEMPLATED = r"\{\{\ *+(?!(?:end|else)\b)(?:\$labels\.|\.Labels\.)?[A-Za-z_][\w.-]*+\ *+\}\}"
_VARIABLE = r"\$(?!(?i:true|false|null)\b)(?:env:)?[A-Za-z]\w*+"
# In single quotes, `$x` belongs to jq or sed, and `$NF` to awk. Other capitals are meant to be filled in by hand.
_CAPITAL_VARIABLE = r"\$(?!NF\b)[A-Z][A-Z0-9_]++\b"
_PLACEHOLDER = f"(?P<PLACEHOLDER>{_ANGLED}|{_BRACED}|{_TEMPLATED}|{_VARIABLE})"
_LITERAL_PLACEHOLDER = f"(?P<PLACEHOLDER>{_ANGLED}|{_BRACED}|{_TEMPLATED}|{_CAPITAL_VARIABLE})"
_ORDINARY = r"[\w./:=,@-]++|[\ \t]++|."
_AT_WORD_START = r"(?<![^\s|;&(])"


@cache
def _pattern(dialect: Dialect, quote: str) -> re.Pattern[str]:
    """What can come next inside `quote`. Every character matches one of the choices."""
    if quote == IN_HEREDOC:
        choices = [_PLACEHOLDER, rf"(?P<TEXT>\\\$|{_ORDINARY})"]
    elif quote:
        choices = _inside_quotes(dialect, quote)
    elif dialect.is_query:
        choices = _in_query(dialect)
    else:
        choices = _in_shell(dialect)
    return re.compile("|".join(choices), re.VERBOSE | re.DOTALL)


def _escape(dialect: Dialect) -> str:
    return "`" if dialect is Dialect.WINDOWS else r"\\"


def _in_shell(dialect: Dialect) -> list[str]:
    continuation = "[`^]" if dialect is Dialect.WINDOWS else r"\\"
    return [
        _PLACEHOLDER,
        r"(?P<SPACE>[\ \t]++)",
        r"(?P<NEWLINE>\n)",
        rf"(?P<CONTINUATION>{continuation}\n)",
        rf"(?P<COMMENT>{_AT_WORD_START}\#[^\n]*+)",
        r"""(?P<HEREDOC><<-?\ ?(?P<mark>["']?)\\?[A-Za-z_][\w-]*+(?P=mark))""",
        rf"(?P<OPENING>[$<>]?\(|(?!{_escape(dialect)})`)",
        r"(?P<CLOSING>\))",
        # The 2 of `2>` is part of the operator.
        rf"(?P<OPERATOR>(?:{_AT_WORD_START}\d++)?(?:<<<|>>|[<>]&|>\||[<>])|&>>?|\|[|&]?|&&?|;;?)",
        r"""(?P<QUOTE>\$?'|")""",
        rf"(?P<TEXT>{_escape(dialect)}.|{_ORDINARY})",
    ]


def _in_query(dialect: Dialect) -> list[str]:
    comment = r"--[^\n]*+|/\*.*?(?:\*/|\Z)|(?<!\S)\#(?![>-])[^\n]*+" if dialect is Dialect.SQL else r"\#[^\n]*+"
    return [
        _PLACEHOLDER,
        r"(?P<SPACE>[\ \t]++)",
        r"(?P<NEWLINE>\n)",
        f"(?P<COMMENT>{comment})",
        r"(?P<OPERATOR>[(),;\[\]{}]|[<>!=]?[=~]|<>|[<>*+])",
        r"""(?P<QUOTE>['"]|\$\$)""",
        r"(?P<TEXT>\w++|.)",
    ]


def _inside_quotes(dialect: Dialect, quote: str) -> list[str]:
    closing = f"(?P<QUOTE>{re.escape(_closing_mark(quote))})"
    escape = _escape(dialect)
    wrap = rf"(?P<WRAP>[\ \t]*+(?:{escape}?\n[\ \t]*+)++)"
    if dialect.is_query or quote == "$'":
        return [closing, _PLACEHOLDER, wrap, rf"(?P<TEXT>\\.|{_ORDINARY})"]
    if quote == "'":
        return [closing, _LITERAL_PLACEHOLDER, wrap, f"(?P<TEXT>{_ORDINARY})"]
    return [
        closing,
        _PLACEHOLDER,
        wrap,
        rf"(?P<OPENING>\$\(|(?!{escape})`)",
        f"(?P<TEXT>{escape}.|{_ORDINARY})",
    ]


def _closing_mark(quote: str) -> str:
    return "'" if quote == "$'" else quote


def scan(command: str, dialect: Dialect) -> Iterator[Piece]:
    """The pieces' texts join to the command. Never raises."""
    opened: list[str] = []
    # The names that end the here-documents announced on this line.
    heredocs: list[str] = []
    position = 0
    while position < len(command):
        innermost = opened[-1] if opened else ""
        quote = innermost if innermost in _QUOTES else ""
        found = _pattern(dialect, quote).match(command, position)
        assert found and found.lastgroup
        kind = Kind[found.lastgroup]
        text = found[0]
        position = found.end()

        if kind is Kind.QUOTE and quote:
            opened.pop()
            quote = ""
        elif kind is Kind.OPENING and text == innermost == "`":
            opened.pop()
            kind = Kind.CLOSING
        elif kind in (Kind.QUOTE, Kind.OPENING):
            opened.append(text)
        elif kind is Kind.CLOSING and innermost.endswith("("):
            opened.pop()
        elif kind is Kind.HEREDOC:
            heredocs.append(heredoc_name(text))
        yield Piece(kind, text, quote, len(opened) + len(heredocs))

        if kind is Kind.NEWLINE and heredocs:
            end = _end_of_heredocs(command, position, heredocs)
            heredocs = []
            for part in _pattern(dialect, IN_HEREDOC).finditer(command, position, end):
                yield Piece(Kind[part.lastgroup or ""], part[0], IN_HEREDOC, len(opened))
            position = end


def heredoc_name(announcement: str) -> str:
    return announcement.lstrip("<- \\").strip("'\"")


def _end_of_heredocs(command: str, position: int, names: list[str]) -> int:
    for name in names:
        last_line = re.compile(rf"^[ \t]*{re.escape(name)}$", re.MULTILINE).search(command, position)
        if last_line is None:
            return len(command)
        position = last_line.end()
    return position


def without_layout(command: str, dialect: Dialect) -> str:
    """One spelling for a command however it is wrapped and spaced. A here-document keeps its lines."""
    written: list[str] = []
    previous: Piece | None = None
    gap: list[Piece] = []
    for piece in scan(command, dialect):
        if piece.kind in (Kind.SPACE, Kind.NEWLINE, Kind.CONTINUATION):
            gap.append(piece)
            continue
        if previous and gap:
            written.append(_gap_between(previous, gap, piece, dialect))
        written.append(unwrapped(piece) if piece.kind is Kind.WRAP else piece.text)
        previous = piece
        gap = []
    return "".join(written)


def unwrapped(wrap: Piece) -> str:
    """A space, unless the line was continued in the middle of a word."""
    return "" if wrap.text in ("\\\n", "`\n") else " "


def _gap_between(before: Piece, gap: list[Piece], after: Piece, dialect: Dialect) -> str:
    kinds = {piece.kind for piece in gap}
    if kinds == {Kind.CONTINUATION}:
        return ""
    if kinds == {Kind.SPACE} or dialect.is_query:
        return " "
    if after.quote == IN_HEREDOC:
        return "\n"
    if before.quote != IN_HEREDOC and (before.kind is Kind.OPENING or after.kind is Kind.CLOSING):
        return ""
    if Kind.NEWLINE in kinds and not carries_on(before):
        return "\n"
    return " "


def carries_on(piece: Piece) -> bool:
    """Whether a line that ends in this piece goes on in the next."""
    return piece.kind is Kind.OPENING or (piece.kind is Kind.OPERATOR and piece.text in ("|", "|&", "||", "&&"))
