"""Whether a program, with these arguments, only reads. In doubt it does not, and the runbooks are consulted."""

import re
from collections.abc import Sequence
from itertools import pairwise

from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.commands.verbs import verbs_in

# These only read, or only change the shell's own state, whatever their arguments are.
_READERS = frozenset(
    """: [ [[ base64 basename break cat cd cmp column comm continue cut df diff dig dirname du echo egrep env exit expr
    false fgrep file fold free getent grep head hexdump host id iostat join jq less ls lsblk lscpu lsof man md5sum more
    netstat nl nproc nslookup od paste pgrep ping popd printenv printf ps pushd pwd read readlink realpath rev rg seq
    set sha1sum sha256sum sleep stat strings tac tail test top tr traceroute tree true type uname uniq uptime vmstat
    wait wc whereis which whoami zcat zgrep""".split()
)
# These only read, unless one of their arguments fits the pattern.
_READERS_UNLESS = {
    "awk": r"(?s).*(system *\(|[|>] *\"|\| *getline|print[^;}]{0,1000}>)|-[if]",
    "curl": r"-[a-zA-Z]*[dFKoOTX]|--(config|data|form|json|output|remote-name|request|upload-file)",
    "date": r"-s|--set|\d{8}",
    "dmesg": r"-[a-zA-Z]*[cCDEn]|--(clear|read-clear|console)",
    "find": r"-(delete|fls|fprint)",
    "hostname": r"[^-]|-[bF]|--(boot|file)",
    "journalctl": r"--(flush|relinquish|rotate|setup|sync|update|vacuum)",
    "mount": r".",
    "sed": r"-[a-zA-Z]*[iIf]|--(in-place|file)|(?s:.*)(^|[;{\d$]|/[gpI]*) *([wW] |e$|e )",
    "sort": r"-[a-zA-Z]*o|--output",
    "ss": r"-[a-zA-Z]*K|--kill",
    "sysctl": r".*=|-[a-z]*[wp]|--(load|system|write)",
    "yq": r"-[a-zA-Z]*[is]|--(in-?place|split)",
}
# With these, curl still only reads.
_HARMLESS_IN_CURL = re.compile(r"(?<!\S)(-[fikLsS]*X ?|--request[ =])(GET|HEAD)\b|(-[fikLsS]*o ?|--output )/dev/null\b")

# Any other program is judged by its verb. Nothing is likely to be named like one of these, so they may follow a
# noun: `gcloud compute instances list`.
_READING_VERB = re.compile(r"(describe|get|inspect|list|ls|show|view)(?!-or-)([-_][\w-]+)?")
# A service may well be called `logs` or `status`, so these count only as the first word.
_READING_FIRST_WORDS = frozenset(
    """api-resources api-versions blame can-i cat check cluster-info current-context df diff events explain grep health
    help history images info is-active is-enabled is-failed kustomize lint log logs node-logs ping plan ps query
    rev-list rev-parse search shortlog stats status top tree validate version whoami why""".split()
)
# These only group subcommands, so what follows is still the first word: `kubectl rollout status`.
_GROUPS = frozenset("adm alert auth cluster compose config container endpoint fs node osd pr rollout system".split())
# An action before the verb makes the verb a mere name: `systemctl restart list`.
_HARMLESS_VERBS = frozenset("describe get inspect list ls show view".split()) | _READING_FIRST_WORDS
_ACTING_OPTIONS = ("--apply", "--clear", "--fix", "--repair", "--reset", "--set", "--update", "--write")
_MAX_NOUNS_BEFORE_VERB = 3
# The next word is surely not the value of `--no-pager`, `--context=prod` or `-j4`.
_WHOLE_OPTION = re.compile(r"--no-|.*=|-\w\d+$")

_SQL_OPTIONS = {"psql": ("-c", "--command"), "mysql": ("-e", "--execute")}
_READING_SQL = re.compile(r"(?i)\s*(select|show|table|describe|explain select)\b[^;]*;?\s*|\\[dl]\w*\+?( \S+)?")
# Any other function may act, as pg_promote() does.
_ACTING_SQL = re.compile(r"(?i)\binto\b|\b(?!(count|sum|min|max|avg|now|in|from|and|or|pg_\w*size\w*)\b)\w+\s*\(")


def is_standard_reader(words: Sequence[str]) -> bool:
    """Tells whether this is one of the shell's everyday tools, such as `cat` or `echo`, used only to read."""
    program, *arguments = words
    if program == "curl":
        arguments = _HARMLESS_IN_CURL.sub("", " ".join(arguments)).split()
    if program in _READERS_UNLESS:
        return not any(re.match(_READERS_UNLESS[program], argument) for argument in arguments)
    return program in _READERS


def only_reads(words: Sequence[str]) -> bool:
    """`words` start with the program's name, without its folder. Redirections are for the caller to judge."""
    program, *arguments = words
    if _asks_for_help(arguments):
        return True
    if program in _READERS or program in _READERS_UNLESS:
        return is_standard_reader(words)
    if program in _SQL_OPTIONS:
        return _only_queries(arguments, _SQL_OPTIONS[program])
    if program == "service":
        return arguments[1:] == ["status"]
    return _has_reading_verb(words)


def _asks_for_help(arguments: Sequence[str]) -> bool:
    if arguments == ["--version"]:
        return True
    are_subcommands = all(re.fullmatch(r"[a-z][a-z-]*", word) for word in arguments[:-1])
    return arguments[-1:] == ["--help"] and are_subcommands


def _only_queries(arguments: Sequence[str], options: Sequence[str]) -> bool:
    if any(word.startswith(("-f", "-o", "--file", "--output")) for word in arguments):
        return False
    queries = [word for option, word in pairwise(arguments) if option in options]
    return bool(queries) and all(_READING_SQL.fullmatch(query) and not _ACTING_SQL.search(query) for query in queries)


def _has_reading_verb(words: Sequence[str]) -> bool:
    verb = _place_of_reading_verb(words)
    if verb is None:
        return False
    # After the verb come names, which may be anything. But an option there can still act: `status --fix`.
    options = [word for word in words[verb:] if word.startswith("--")]
    has_acting_option = any(word in _ACTING_OPTIONS or is_destructive(word) for word in options)
    return not has_acting_option and not any(map(is_action, words[:verb]))


def _place_of_reading_verb(words: Sequence[str]) -> int | None:
    is_first = True
    for place in operand_places(words)[: _MAX_NOUNS_BEFORE_VERB + 1]:
        word = words[place]
        if _READING_VERB.fullmatch(word) or (is_first and word in _READING_FIRST_WORDS):
            return place
        if not re.fullmatch(r"[a-z][a-z\d-]*", word):
            return None
        is_first = is_first and word in _GROUPS
    return None


def operand_places(words: Sequence[str]) -> list[int]:
    """Gives the places of the words that are neither options nor, perhaps, their values: `get` in `oc -n logs get`."""
    places = []
    may_be_value = False
    for place, word in enumerate(words[1:], start=1):
        if word == "--":
            break
        is_option = word.startswith("-")
        if not is_option and not may_be_value:
            places.append(place)
        may_be_value = is_option and not _WHOLE_OPTION.match(word)
    return places


def is_action(word: str) -> bool:
    """Tells whether a word is a verb that may change something, or holds one, as `restart-service` does."""
    return not word.startswith("-") and (is_destructive(word) or bool(verbs_in(word) - _HARMLESS_VERBS))
