"""Finding the commands in a runbook, and telling them from sample output."""

import re
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.documents.commands.lines import PROMPT, take_command, without_prompt, without_query_prompt
from runbook_gateway.documents.commands.syntax import Dialect, Kind, scan, without_layout
from runbook_gateway.documents.markdown.blocks import Block, Markdown

_WINDOWS_SHELLS = frozenset("powershell pwsh ps1 cmd bat".split())
_SHELLS = frozenset("bash sh shell zsh fish ksh".split()) | _WINDOWS_SHELLS
_SESSIONS = frozenset(["", *"console terminal shell-session sh-session shellsession text txt plain".split()])
_QUERY_DIALECTS = {
    **dict.fromkeys("sql mysql psql pgsql postgresql cql".split(), Dialect.SQL),
    **dict.fromkeys(["promql", "logql"], Dialect.METRICS),
}
_PROGRAMS = frozenset(
    """amtool ansible ansible-playbook apt apt-get argocd awk aws az bash cat cd ceph chmod chown chroot cp crictl
    curl dd df dig dmesg dnf docker dropdb du echo etcdctl export find flux free fsck gcloud gh git grep
    gsutil helm ip iptables istioctl journalctl jq kill killall kubectl ls lsof make mdadm mkdir mongosh
    mount mv mysql nc nomad npm nslookup oc openssl ping pip pkill podman promtool ps psql python python3
    rabbitmqctl rbd reboot rm rsync scp sed service sh shutdown ss ssh sudo sysctl systemctl tail tar
    tcpdump terraform tofu top truncate umount vault virtctl watch wget yum""".split()
)
_SQL = re.compile(
    r"(SELECT|INSERT|UPDATE|DELETE|DROP|TRUNCATE|ALTER|CREATE|GRANT|REVOKE|VACUUM|REINDEX|SHOW|KILL) +\S"
    r"|FLUSH(ALL|DB)\b|(?i:(drop|truncate|alter) table |delete from |select .* from .*;)"
)
_PROGRAM_LIKE = re.compile(r"(?:[a-z_./~$(][\w./~${}()+-]*|[A-Z][a-z]+-[A-Z]\w+)(?:\s|$)|\w+=\S")
_TOOL_NAME = re.compile(r"^\./|bin/|ctl$|-cli$|adm(in)?$|^pg_|\.(sh|py)$")
_TABLE_HEADER = re.compile(r"[A-Z][A-Z()%_-]+ +[A-Z][A-Z()%_ -]+$")
_COLUMNS = re.compile(r"\S {2,}[^\s#|\\-].*\S {2,}\S")
_INTRODUCES_OUTPUT = re.compile(r"(?i)\b(output|result|response|prints|returns|you should see)\b[^.]{0,40}$")
_SQL_PROMPT = re.compile(r"(?:mysql|sqlite)> |\w+=[#>] ")
_LOWER_CASE_SQL = re.compile(r"update \S+ set |insert into ", re.IGNORECASE)
_CMDLET = re.compile(r"PS[ >]|[A-Z]:\\|[A-Z][a-z]+-[A-Z]\w+")
# These patterns are slow on long text, and its start or its end is enough to judge by.
_LINE_CHARS_JUDGED = 300
_INTRODUCTION_CHARS_JUDGED = 80
_DESTRUCTIVE = re.compile(
    r"""(?ix) (?<![\w./=-]) (?:
        rm | rmi | rmdir | shred | dd | mkfs\S* | wipefs | kill | pkill | killall | reboot | shutdown | poweroff
      | dropdb | delete(?:-\S+)? | del | destroy | drain | drop | truncate | purge | prune | uninstall
      | terminate(?:-\S+)? | remove(?:-\S+)? | flush(?:all|db) | pg_terminate_backend | --force\S* | --hard
      | --delete | -delete | -XDELETE | --replicas[=\ ]0 | systemctl\ (?:stop|disable|mask) | iptables\ -F
    ) (?![\w./-])"""
)


class Command(NamedTuple):
    # Its lines as they stand in the runbook, without prompts.
    source: str
    dialect: Dialect

    @property
    def text(self) -> str:
        """Spelled so that layout makes no difference."""
        return without_layout(self.source, self.dialect)


def is_destructive(command: str) -> bool:
    return bool(_DESTRUCTIVE.search(command))


def commands_in(markdown: Markdown) -> Iterator[str]:
    """Each command in code blocks and inline code, spelled so that layout makes no difference."""
    for _, command in commands_by_block(markdown):
        yield command.text


def commands_by_block(markdown: Markdown) -> Iterator[tuple[Block, Command]]:
    introduction = ""
    for block in markdown.blocks:
        found: list[Command] = []
        if block.kind == "code":
            language = re.split(r"[\s{,]", block.info.strip().lower())[0]
            is_output = bool(_INTRODUCES_OUTPUT.search(introduction[-_INTRODUCTION_CHARS_JUDGED:]))
            found = commands_in_code(block.text, language, is_output)
            introduction = ""
        elif block.kind in ("heading", "prose"):
            found = _in_prose(markdown, block)
            introduction = block.text.rstrip(".")
        for command in found:
            yield block, command


def _in_prose(markdown: Markdown, block: Block) -> list[Command]:
    if "`" not in block.text:
        return []
    found = []
    for span in markdown.spans(block):
        code = span.text.strip()
        if span.kind == "code" and (PROMPT.match(code) or _is_surely_command(code)):
            found.append(Command(without_prompt(code), _dialect_of(code, "")))
    return found


def commands_in_code(code: str, language: str, announced_as_output: bool = False) -> list[Command]:
    """The commands of a code block or a script. `language` is as after a fence, such as sh."""
    # Text that was copied from a web page has no-break spaces.
    lines = deque(line.rstrip() for line in code.replace("\xa0", " ").split("\n"))
    if language in _QUERY_DIALECTS:
        return _queries(lines, _QUERY_DIALECTS[language])
    has_prompts = any(PROMPT.match(line.lstrip()) for line in lines)
    if language not in _SHELLS and language not in _SESSIONS and not has_prompts:
        return []

    found = []
    in_table = False
    while lines:
        indented = lines.popleft()
        line = _without_bare_prompt(indented.lstrip(), language)
        if not line:
            in_table = False
            continue
        if _TABLE_HEADER.match(line[:_LINE_CHARS_JUDGED]):
            in_table = True
        if _starts_command(line, language, among_output=has_prompts or announced_as_output or in_table):
            dialect = _dialect_of(line, language)
            indent = len(indented) - len(indented.lstrip())
            found.append(Command(take_command(without_prompt(line), indent, lines, dialect), dialect))
    return found


def _without_bare_prompt(line: str, language: str) -> str:
    """`# ` starts a comment, or outside a script it is a root prompt, if a known program follows."""
    if language not in _SHELLS and line.startswith(("# ", "> ")) and _first_word(line[2:]) in _PROGRAMS:
        return line[2:]
    return line


def _first_word(line: str) -> str:
    return line.partition(" ")[0]


def _starts_command(line: str, language: str, among_output: bool) -> bool:
    if PROMPT.match(line):
        return not without_prompt(line).startswith("#")
    if among_output or _COLUMNS.search(line[:_LINE_CHARS_JUDGED]):
        runs_known_program = _first_word(line) in _PROGRAMS and " " in line
        is_whole_statement = bool(_SQL.match(line)) and line.endswith(";")
        return runs_known_program or is_whole_statement
    if language in _SHELLS:
        return bool(_PROGRAM_LIKE.match(line) or _SQL.match(line))
    sets_variable = bool(re.match(r"\w+=[\"$]", line))
    return sets_variable or _is_surely_command(line)


def _is_surely_command(text: str) -> bool:
    """Stricter than for a shell block, since inline code and plain blocks also hold names and messages."""
    words = text.split()
    if len(words) < 2:
        is_script = text.startswith("./") and text.endswith(".sh")
        return is_script or text in ("reboot", "FLUSHALL", "FLUSHDB")
    if _SQL.match(text):
        return True
    program = next((word for word in words if not re.match(r"\w+=", word)), "")
    if program in _PROGRAMS:
        return True
    if not _PROGRAM_LIKE.match(text):
        return False
    if any(re.match(r"--?[a-zA-Z]", word) for word in words[1:]):
        return True
    return bool(_TOOL_NAME.search(program)) and not _COLUMNS.search(text[:_LINE_CHARS_JUDGED])


def _dialect_of(line: str, language: str) -> Dialect:
    if _SQL_PROMPT.match(line) or _SQL.match(without_prompt(line)) or _LOWER_CASE_SQL.match(line):
        return Dialect.SQL
    if language in _WINDOWS_SHELLS or _CMDLET.match(line):
        return Dialect.WINDOWS
    return Dialect.SHELL


def _queries(lines: deque[str], dialect: Dialect) -> list[Command]:
    """A query ends at its semicolon. A metrics query also ends at a blank line, and psql's `\\x` with its line."""
    code = "\n".join(without_query_prompt(line.strip()) for line in lines)
    statements: list[list[str]] = [[]]
    previous = None
    for piece in scan(code, dialect):
        statement = statements[-1]
        text = " " if piece.kind is Kind.COMMENT else piece.text
        if statement or not text.isspace():
            statement.append(text)
        is_blank_line = piece.kind is Kind.NEWLINE and previous is Kind.NEWLINE
        ends_psql_command = piece.kind is Kind.NEWLINE and statement[:1] == ["\\"]
        is_semicolon = piece.kind is Kind.OPERATOR and piece.text == ";"
        if is_semicolon or ends_psql_command or (is_blank_line and dialect is Dialect.METRICS):
            statements.append([])
        previous = piece.kind
    sources = ["".join(statement).strip() for statement in statements]
    return [Command(source, dialect) for source in sources if source not in ("", ";")]
