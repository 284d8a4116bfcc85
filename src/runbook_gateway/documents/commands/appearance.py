"""What a line of code looks like: which dialect, and whether a command or what a command printed.

Nothing here decides whether a proposal is found. It decides how a line is read, and what is worth listing.
"""

import re

from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.commands.grammar import Dialect

# These patterns are slow on long text, and its start is enough to judge by.
_CHARS_JUDGED = 300
_SQL = re.compile(
    r"""(?:SELECT|INSERT|UPDATE|DELETE|DROP|TRUNCATE|ALTER|CREATE|GRANT|REVOKE|VACUUM|REINDEX|SHOW|KILL|WITH|EXPLAIN)
        (?:\ +[^\s/]|$)
      | (?i: (?:drop|truncate|alter|create)\ (?:table|index|user|role)\  | delete\ from\  | insert\ into\  | select$
           | select\ .*(?:\ from\ |[,;(*]) | update\ \S+(?:\ set\ |$) | with\ \w+\ as\b )""",
    re.VERBOSE,
)
_SQL_PROMPT = re.compile(r"(?i)(?:mysql|sqlite|mariadb .*)> |\w=[*!]?[#>] ")
_WINDOWS_PROMPT = re.compile(r"\bPS[ >]|[A-Za-z]:\\")
_POWERSHELL = re.compile(
    r"""\(*[A-Z][a-z]+(?:To|From)?-[A-Z]\w+(?:[\s)]|$) | \$[\w:]+(?:\ [+]?=\ |\ ?=\ ?[@(\[]|\.[A-Z]) | \[[\w.]+\]::
      | (?i:foreach\ ?\(\$ | (?:if|while|switch)\ ?\(\ ?(?:\$[a-z]|-not|!\(|Test-) | param\ ?\()
      | \.\\\w | [A-Z]:\\""",
    re.VERBOSE,
)
# A call with brackets, an assignment with spaces, a method of a class, PromQL, or the head of a Ruby or Python block.
_PROGRAM_CODE = re.compile(
    r"""[\w.:@]++(?:\((?!\)\ ?\{)|\{\w+[=!]) | \w++\.[\w.]++!?\( | (?:(?:var|let|const)\ )?[\w.:@\[\]]++\ [-+|]?=[ ]
      | [A-Z]\w*+(?:::[A-Z]|\.(?!exe|sh|ps1|py)[a-z]) | (?!for\ |while\ |until\ )[\w.:]+\.\w+.*\ (?:do|\{)(?:\ ?\|.*|$)
      | \w++\ (?:by|without)\ ?\( | \(+\w+[({] | (?:for|if|while|def|class|with|try)\b.*:$""",
    re.VERBOSE,
)
_PROGRAM = re.compile(r"""(?:[a-z_./~$][\w./~${}()+\\-]*+|[A-Z][a-z]+-[A-Z]\w++)(?:\s|$)|\w++=\S""")
_SHELL_START = re.compile(r"""[\w./~$<("'\\!:-]|\[\[? |\{ |> """)
_SIGN_OF_A_COMMAND = re.compile(r" --?[a-zA-Z]| \| | && |^\w+=|^\S*(?:\./|bin/)|^\S+(?:ctl|-cli|adm|\.sh|\.py) ")
# No command is made of these, while few messages do without them.
_ENGLISH = re.compile(
    r"\b(?<![-/.])(?:a|an|the|is|are|was|were|be|been|has|have|no|not|of|on|to|for|from|with|this|that|it|if|or|and|"
    r"you|your|too|cannot|failed|refused|denied)(?: |$)"
)
_TABLE_HEADER = re.compile(r"[A-Z][A-Z()%_-]++(?: [A-Z]++)? {2,}[A-Z][A-Z()%_ -]++$|[-=+| ]{5,}$")
_COLUMNS = re.compile(r"\S(?: {2,}|\t)[^\s#|\\-][^#]*?\S(?: {2,}|\t)[^\s#\\`|]")
_DATA = re.compile(r"""(?:- )?["']?[\w./-]++["']?:(?: |$)|[{\[]$|\{ ?"|\[ ?[{"]|<[\w?!][^>]*+>(?:<|$)""")
_MESSAGE = re.compile(
    r"""[A-Z][a-z]++,?\ [A-Za-z'(] | [A-Z][\w ()/-]{0,40}?\ *:(?:\s|$) | [A-Z]{4,}\[ | [^\w\s./~$<(\\&@\[{!:>] | \.\.\.
      | \d(?![\w.-]*[a-z]\ -) | \[(?![\[ ]|[\w.]+\][:$@]) | \(\d+\ rows?\) | [-dl][-r][-w][-xs][-r]""",
    re.VERBOSE,
)
_GOES_ON = re.compile(r"^[^|].* [\\`|]$|(?:[({]|@['\"])$")


def dialect_of(line: str, prompt: str, labelled: Dialect | None) -> Dialect:
    """`labelled` is the dialect that the block's language names, if it names one."""
    start = line[:_CHARS_JUDGED]
    if _WINDOWS_PROMPT.search(prompt):
        return Dialect.WINDOWS
    if _SQL_PROMPT.search(prompt):
        return Dialect.SQL
    if labelled and labelled.is_query:
        runs_client = prompt.rstrip().endswith("$") or re.match(r"[a-z][\w-]*+ (?:\w+ )?--?[a-zA-Z]", start)
        return Dialect.SHELL if runs_client and not _SQL.match(start) else labelled
    if _POWERSHELL.match(start):
        return Dialect.WINDOWS
    if labelled is Dialect.WINDOWS:
        return Dialect.SHELL if line.endswith(" \\") else labelled
    if _SQL.match(start):
        return Dialect.SQL
    is_shell_group = labelled is Dialect.SHELL and start == "{"
    if _PROGRAM_CODE.match(start) or (is_data(start) and not is_shell_group):
        return Dialect.OTHER
    return Dialect.SHELL if labelled or _SHELL_START.match(start) else Dialect.OTHER


def is_powershell(line: str) -> bool:
    return _POWERSHELL.match(line[:_CHARS_JUDGED].lstrip()) is not None


def is_data(line: str) -> bool:
    """Whether it starts some JSON, YAML or XML."""
    return _DATA.match(line[:_CHARS_JUDGED]) is not None


def starts_table(line: str) -> bool:
    return _TABLE_HEADER.match(line[:_CHARS_JUDGED]) is not None


def is_like_output(line: str) -> bool:
    """Whether it is a sentence, a line of a log or a row of a table."""
    start = line[:_CHARS_JUDGED]
    has_columns = _COLUMNS.search(start)
    if (_SQL.match(start) and not has_columns) or _POWERSHELL.match(start):
        return False
    if _GOES_ON.search(line[-_CHARS_JUDGED:]) or is_surely_command(start):
        return False
    return bool(_MESSAGE.match(start) or has_columns or starts_table(start))


def is_surely_command(line: str) -> bool:
    """Whether it starts like a program's name, and has an option, a pipe or the like."""
    start = line[:_CHARS_JUDGED]
    return bool(_PROGRAM.match(start) and _SIGN_OF_A_COMMAND.search(start))


def is_like_command(line: str) -> bool:
    """For places that hold names and messages as well, such as inline code."""
    start = line[:_CHARS_JUDGED]
    program, _, arguments = start.partition(" ")
    if not arguments:
        is_script = program.startswith("./") and program.endswith(".sh")
        return is_script or (program.isalpha() and is_destructive(program))
    if is_surely_command(start) or _SQL.match(start):
        return True
    is_expression = arguments.startswith(("=", "!=", "> ", "< ", ">=", "<=", "+=", "-->"))
    return bool(_PROGRAM.match(start)) and not is_expression and not _ENGLISH.search(start)
