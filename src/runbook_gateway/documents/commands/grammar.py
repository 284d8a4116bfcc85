"""The patterns that tell one piece of a command from the next, for each dialect."""

import re
from enum import Enum, IntEnum, auto
from functools import cache


class Dialect(Enum):
    SHELL = auto()
    # PowerShell and cmd, where a backslash is part of a path.
    WINDOWS = auto()
    SQL = auto()
    # PromQL and LogQL.
    METRICS = auto()
    # Any other language. Only its brackets, strings and comments are known.
    OTHER = auto()

    @property
    def is_query(self) -> bool:
        return self in (Dialect.SQL, Dialect.METRICS)

    @property
    def is_shell(self) -> bool:
        return self in (Dialect.SHELL, Dialect.WINDOWS)


class Kind(IntEnum):
    """Most are also the name of a group in the patterns below."""

    TEXT = auto()
    # A shell's `if`, `do`, `done` and the like, where they have that meaning.
    KEYWORD = auto()
    PLACEHOLDER = auto()
    SPACE = auto()
    # A line break that ends a statement.
    NEWLINE = auto()
    # A line break that ends nothing, such as one after a pipe.
    LINE_WRAP = auto()
    # An escaped line break, which the shell deletes.
    CONTINUATION = auto()
    # A line break inside quotes, with the spaces around it.
    WRAP = auto()
    OPERATOR = auto()
    # The `<<EOF` that announces a here-document.
    HEREDOC = auto()
    # The two ends of `$(…)`, `(…)`, a script block or a pair of backticks.
    OPENING = auto()
    CLOSING = auto()
    QUOTE = auto()
    COMMENT = auto()


IN_HEREDOC = "<<"

# `<pod>` or `<name of the pod>`, but not the redirections of `sort <in.txt 2>err`.
_ANGLED = r"""
    <<\w[\w-]*+>>
  | <(?:(?=e\.g\.)|(?![\w-]*+[./][^\s>]*+\ ))
    [^\W\d] (?: [\w.,:/\\|'\ @-] | \([\w\ ]{1,40}\) ){0,160}+
    (?<![\ |]) (?!(?<=\ 2)>\S) >"""
_BRACED = r"\$\{[A-Za-z_][\w.-]*+(?::[-?=][\w./-]*+)?\}"
# `{{.Name}}` and `{{end}}` are the template language of `docker --format` and `kubectl -o template`.
_TEMPLATED = r"\{\{\ *+(?!(?:end|else)\b)(?:\$labels\.|\.Labels\.)?[A-Za-z_][\w.-]*+\ *+\}\}"
_VARIABLE = r"\$(?!(?i:true|false|null)\b)(?:env:)?[A-Za-z]\w*+"
# In single quotes, `$x` belongs to jq or sed, and `$NF` to awk. Other capitals are meant to be filled in by hand.
_CAPITAL_VARIABLE = r"\$(?!NF\b)[A-Z][A-Z0-9_]++\b"
_PLACEHOLDER = f"(?P<PLACEHOLDER>{_ANGLED}|{_BRACED}|{_TEMPLATED}|{_VARIABLE})"
_LITERAL_PLACEHOLDER = f"(?P<PLACEHOLDER>{_ANGLED}|{_BRACED}|{_TEMPLATED}|{_CAPITAL_VARIABLE})"
# `$disk.Name` and `$disks[0]` are PowerShell's own expressions.
_WINDOWS_PLACEHOLDER = rf"(?P<PLACEHOLDER>{_ANGLED}|{_BRACED}|{_TEMPLATED}|{_VARIABLE}(?![.\[]))"
_ORDINARY = r"[\w./:=,@-]++|[\ \t]++|."
_SPACE = r"(?P<SPACE>[\ \t]++)"
_NEWLINE = r"(?P<NEWLINE>\n)"
_AT_WORD_START = r"(?<![^\s|;&(])"
# The 2 of `2>` is part of the operator.
_SHELL_OPERATOR = rf"(?:{_AT_WORD_START}\d++)?(?:<<<|>>|[<>]&|>\||[<>])|&>>?|\|[|&]?|&&?|;;?"

_IN_SHELL = [
    _PLACEHOLDER,
    _SPACE,
    _NEWLINE,
    r"(?P<CONTINUATION>\\\n)",
    rf"(?P<COMMENT>{_AT_WORD_START}\#[^\n]*+)",
    r"""(?P<HEREDOC><<-?\ ?(?P<mark>["']?)\\?[A-Za-z_][\w-]*+(?P=mark))""",
    r"(?P<OPENING>[$<>]?\(|`)",
    r"(?P<CLOSING>\))",
    f"(?P<OPERATOR>{_SHELL_OPERATOR})",
    r"""(?P<QUOTE>\$?'|")""",
    rf"(?P<TEXT>\\.|{_ORDINARY})",
]
_IN_WINDOWS = [
    r"(?P<COMMENT><\#.*?(?:\#>|\Z)|(?<![^\s|;&(){}])\#[^\n]*+)",
    _WINDOWS_PLACEHOLDER,
    _SPACE,
    _NEWLINE,
    r"(?P<CONTINUATION>[`^]\n)",
    r"(?P<OPENING>[$@]?[({])",
    r"(?P<CLOSING>[)}])",
    f"(?P<OPERATOR>,|{_SHELL_OPERATOR})",
    r"""(?P<QUOTE>@["'](?=\n)|["'])""",
    r"(?P<TEXT>`.|[\w./:=-]++|.)",
]
_IN_OTHER = [
    _PLACEHOLDER,
    _SPACE,
    _NEWLINE,
    r"(?P<CONTINUATION>\\\n)",
    r"(?P<COMMENT>(?<!\S)(?:\#|//)[^\n]*+)",
    r"""(?P<HEREDOC><<[-~]?(?P<mark>["']?)[A-Z_]++(?P=mark))""",
    r"(?P<OPENING>[(\[{])",
    r"(?P<CLOSING>[)\]}])",
    r"(?P<OPERATOR>[,;])",
    # A single mark that is not closed on its line is an apostrophe.
    r"""(?P<QUOTE>"{3}|'{3}|`|"(?=[^"\n]*+")|'(?=[^'\n]*+'))""",
    r"(?P<TEXT>\\.|\|\||=>|[\w./:=@-]++|.)",
]


def _in_query(comment: str) -> list[str]:
    return [
        r"""(?P<QUOTE>['"]|\$[a-z_]*+\$)""",
        _PLACEHOLDER,
        _SPACE,
        _NEWLINE,
        f"(?P<COMMENT>{comment})",
        r"(?P<OPERATOR>[(),;\[\]{}]|[<>!=]?[=~]|<>|[<>*+])",
        r"(?P<TEXT>\w++|.)",
    ]


_OUTSIDE_QUOTES = {
    Dialect.SHELL: _IN_SHELL,
    Dialect.WINDOWS: _IN_WINDOWS,
    Dialect.SQL: _in_query(r"--[^\n]*+|/\*.*?(?:\*/|\Z)|(?<!\S)\#(?![>-])[^\n]*+"),
    Dialect.METRICS: _in_query(r"\#[^\n]*+"),
    Dialect.OTHER: _IN_OTHER,
}


def closing_mark(opening: str, dialect: Dialect) -> str:
    """What ends the quote that `opening` starts. Empty if it starts none."""
    if opening.endswith(("(", "[", "{")) or (opening == "`" and dialect is Dialect.SHELL):
        return ""
    if opening.startswith("@"):
        # PowerShell's here-string.
        return opening[1] + "@"
    return "'" if opening == "$'" else opening


def pattern_for(dialect: Dialect, quote: str) -> re.Pattern[str]:
    """What can come next inside `quote`. Every character matches one of the choices."""
    # PostgreSQL's `$body$` can have any name, and a pattern for each would fill the cache.
    return _pattern_for(dialect, "$$" if quote.endswith("$") else quote)


@cache
def _pattern_for(dialect: Dialect, quote: str) -> re.Pattern[str]:
    if quote == IN_HEREDOC:
        choices = [_PLACEHOLDER, rf"(?P<TEXT>\\\$|{_ORDINARY})"]
    elif quote:
        choices = _inside_quotes(dialect, quote)
    else:
        choices = _OUTSIDE_QUOTES[dialect]
    return re.compile("|".join(choices), re.VERBOSE | re.DOTALL)


def _inside_quotes(dialect: Dialect, quote: str) -> list[str]:
    mark = r"\$[a-z_]*+\$" if quote == "$$" else re.escape(closing_mark(quote, dialect))
    if quote.startswith("@"):
        return [rf"(?P<QUOTE>\n[\ \t]*+{mark})", _LITERAL_PLACEHOLDER, f"(?P<TEXT>{_ORDINARY})"]
    closing = f"(?P<QUOTE>{mark})"
    escape = "`" if dialect is Dialect.WINDOWS else r"\\"
    wrap = rf"(?P<WRAP>[\ \t]*+(?:{escape}?\n[\ \t]*+)++)"
    if not dialect.is_shell or quote == "$'":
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
