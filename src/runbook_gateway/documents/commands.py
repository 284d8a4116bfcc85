"""Finding the commands in a runbook, spelled so that layout makes no difference."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, islice, takewhile

from runbook_gateway.documents.blocks import Markdown

_PROMPT = re.compile(
    r"""(?:\(\S+\)\ )?
    (?: [$%❯] | \[[^\]]{1,80}\][$\#] | [\w.-]+@[\w.-]+(?::\S*?)?\ ?[$\#] | (?:ba)?sh-[\d.]+[$\#]
      | PS(?:\ [^>]{1,80})?> | [A-Z]:\\[^>]{0,80}> | (?:mysql|sqlite|redis|mongo)> | \w+=[\#>] | [\d.]+:\d+> )
    \s+""",
    re.VERBOSE,
)
_SHELLS = frozenset("bash sh shell zsh fish ksh powershell pwsh ps1 cmd bat".split())
_SESSIONS = frozenset(["", *"console terminal shell-session sh-session shellsession text txt plain".split()])
_QUERIES = frozenset("sql mysql psql pgsql postgresql cql promql logql".split())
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
_BALANCED = re.compile(r"""(?:\\.|'[^']*+'|"(?:\\.|[^"\\])*+"|\s\#.*|[^'"])*+""")
_MAX_QUOTED_LINES = 40
_HEREDOC = re.compile(r"""(?<!<)<<-? ?["']?([A-Za-z_]\w*)""")
_QUOTED_OR_SPACE = re.compile(r"""("[^"\n]*"|'[^'\n]*')|[ \t]+""")
_DESTRUCTIVE = re.compile(
    r"""(?ix) (?<![\w./=-]) (?:
        rm | rmi | rmdir | shred | dd | mkfs\S* | wipefs | kill | pkill | killall | reboot | shutdown | poweroff
      | dropdb | delete(?:-\S+)? | del | destroy | drain | drop | truncate | purge | prune | uninstall
      | terminate(?:-\S+)? | remove(?:-\S+)? | flush(?:all|db) | pg_terminate_backend | --force\S* | --hard
      | --delete | -delete | -XDELETE | --replicas[=\ ]0 | systemctl\ (?:stop|disable|mask) | iptables\ -F
    ) (?![\w./-])"""
)


def is_destructive(command: str) -> bool:
    return bool(_DESTRUCTIVE.search(command))


def commands_in(markdown: Markdown) -> Iterator[str]:
    """Each command in code blocks and inline code."""
    introduction = ""
    for block in markdown.blocks:
        found: list[str] = []
        if block.kind == "code":
            language = re.split(r"[\s{,]", block.info.strip().lower())[0]
            found = _in_block(block.text, language, bool(_INTRODUCES_OUTPUT.search(introduction[-80:])))
            introduction = ""
        elif block.kind in ("heading", "prose"):
            introduction = block.text.rstrip(".")
            if "`" in block.text:
                spans = (span.text.strip() for span in markdown.spans(block) if span.kind == "code")
                found = [_without_prompt(span) for span in spans if _PROMPT.match(span) or _is_surely_command(span)]
        for command in filter(None, found):
            yield _QUOTED_OR_SPACE.sub(lambda match: match[1] or " ", command)


def _without_prompt(line: str) -> str:
    prompt = _PROMPT.match(line)
    return line[prompt.end() :] if prompt else line


def _is_surely_command(text: str) -> bool:
    """Stricter than for a shell block, since inline code and plain blocks also hold names and messages."""
    words = text.split()
    if len(words) < 2:
        return text in ("reboot", "FLUSHALL", "FLUSHDB") or (text.startswith("./") and text.endswith(".sh"))
    if _SQL.match(text):
        return True
    program = next((word for word in words if not re.match(r"\w+=", word)), "")
    if program in _PROGRAMS:
        return True
    has_option = any(re.match(r"--?[a-zA-Z]", word) for word in words[1:])
    named_like_tool = _TOOL_NAME.search(program) and not _COLUMNS.search(text[:300])
    return bool(_PROGRAM_LIKE.match(text) and (has_option or named_like_tool))


def _in_block(content: str, language: str, announced_as_output: bool) -> list[str]:
    lines = deque(line.strip() for line in content.split("\n"))
    if language in _QUERIES:
        # A SQL statement ends at its semicolon, and a metrics query at a blank line.
        blank = "" if language.endswith("sql") or language == "cql" else ";"
        code = " ".join(_without_prompt(line) or blank for line in lines if not line.startswith(("--", "#")))
        return [statement.strip().removesuffix(" ;") for statement in re.findall(r"[^;]+;?", code)]
    has_prompts = any(_PROMPT.match(line) for line in lines)
    if language not in _SHELLS | _SESSIONS and not has_prompts:
        return []
    found = []
    in_table = False
    while lines:
        line = lines.popleft()
        # "# " is a comment, or a root prompt when a sure command follows.
        if line.startswith(("# ", "> ")) and language not in _SHELLS and line[2:].partition(" ")[0] in _PROGRAMS:
            line = line[2:]
        in_table = bool(line) and (in_table or bool(_TABLE_HEADER.match(line[:300])))
        if _PROMPT.match(line):
            is_command = not _without_prompt(line).startswith("#")
        elif has_prompts or announced_as_output or in_table or _COLUMNS.search(line[:300]):
            is_command = (line.partition(" ")[0] in _PROGRAMS and " " in line) or bool(
                _SQL.match(line) and line.endswith(";")
            )
        elif language in _SHELLS:
            is_command = bool(_PROGRAM_LIKE.match(line) or _SQL.match(line))
        else:
            is_command = _is_surely_command(line) or bool(re.match(r"\w+=[\"$]", line))
        if is_command:
            found.append(_completed(_without_prompt(line), lines))
    return found


def _completed(first: str, lines: deque[str]) -> str:
    """Take the rest of a command from `lines`: continuations, and a here-document, which is part of it."""
    parts = [first]
    while lines and parts[-1].endswith(("\\", "|", "&&")) and not _PROMPT.match(lines[0]):
        parts[-1] = parts[-1].removesuffix("\\")
        parts.append(lines.popleft().removeprefix("> "))
    command = " ".join(parts).strip()
    if not _BALANCED.fullmatch(command):
        # A quoted argument, such as a JSON patch, goes on to the line that closes it.
        following = list(takewhile(lambda line: not _PROMPT.match(line), islice(lines, _MAX_QUOTED_LINES)))
        for count, longer in enumerate(accumulate(following, "{} {}".format, initial=command)):
            if _BALANCED.fullmatch(longer):
                command = longer
                for _ in range(count):
                    lines.popleft()
                break
    parts = [command]
    if heredoc := _HEREDOC.search(parts[0]):
        while lines and parts[-1] != heredoc[1]:
            parts.append(lines.popleft())
    return "\n".join(parts).strip()
