"""Which programs a shell command runs, and with which words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.syntax import SEPARATORS, Command, scan
from runbook_gateway.documents.commands.words import Word, words_of


class _Wrapper(NamedTuple):
    """A program that runs another, whose name is among its arguments."""

    # The letters of its options that take an argument.
    options: str = ""
    # How many of its own arguments come before the other program's name.
    arguments: int = 0


# These change only how the other program runs, so it is that one which counts.
_PREFIXES = {
    "sudo": _Wrapper("ughpCDRTU"),
    "doas": _Wrapper("uC"),
    "env": _Wrapper("uC"),
    "nice": _Wrapper("n"),
    "ionice": _Wrapper("cn"),
    "timeout": _Wrapper("sk", arguments=1),
    "watch": _Wrapper("n"),
    "xargs": _Wrapper("adEILnPs"),
    "stdbuf": _Wrapper("ioe"),
    **dict.fromkeys(["nohup", "time", "exec", "command", "setsid"], _Wrapper()),
}
# These run it somewhere else, or as a script.
_RUNNERS = {
    "ssh": _Wrapper("bcDEeFIiJLlmOoPpRSWw", arguments=1),
    "chroot": _Wrapper(arguments=1),
    "flock": _Wrapper("wE", arguments=1),
    "taskset": _Wrapper(arguments=1),
    "nsenter": _Wrapper("t"),
    "runuser": _Wrapper("ug"),
    "strace": _Wrapper("eops"),
    **dict.fromkeys("eval trap source . sh bash zsh dash ksh python python3 perl ruby node".split(), _Wrapper()),
}
_CONTAINER_EXEC = _Wrapper("cenuw", arguments=1)
_LONG_OPTION_WITH_ARGUMENT = re.compile(r"--(?:user|group|signal|interval|target|namespace|container|env|workdir)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*+\+?=")
_SUBSTITUTION = re.compile(r"(?<!\\)(?:\$\(|`)")
# In PowerShell a string, a number or a type starts an expression, and not a call.
_WINDOWS_EXPRESSION = re.compile(r"""["'@\[\d(-]""")


class Call(NamedTuple):
    # As written, with its prefixes and redirections, but for a final `2>&1`.
    source: str
    # Without quote marks, from the program on: `sudo -u git ls "/a b" >out` has `ls` and `/a b`.
    words: tuple[str, ...]
    # The first word, without its folder.
    program: str
    # Where `>` and `>>` send its output.
    writes: tuple[str, ...]
    # Whether a pipe leads into it.
    is_fed: bool
    # The words from the program that it is told to run: `ls /` in `ssh db ls /`, and the script of `sh -c`.
    handed_on: tuple[str, ...]


@dataclass(slots=True)
class Invocation:
    """One simple command, as places in a list of words."""

    # Without its redirections.
    places: list[int] = field(default_factory=list)
    # Those that name a program: both `sudo` and `ls` in `sudo ls`.
    programs: list[int] = field(default_factory=list)
    # The targets of its redirections of output.
    writes: list[int] = field(default_factory=list)
    # With its redirections and closing brackets.
    all_places: list[int] = field(default_factory=list)


def chained(command: Command) -> list[Command]:
    """The parts between `&&`, `||`, `;`, `&` and line breaks. A pipeline, a loop and a here-document stay whole."""
    parts = [""]
    for piece in scan(command.source, command.dialect):
        separates = piece.kind is Kind.NEWLINE or (piece.kind is Kind.OPERATOR and piece.text in ("&&", "||", ";", "&"))
        if separates and piece.depth == 0:
            parts.append("")
        elif piece.kind is not Kind.COMMENT:
            parts[-1] += piece.text
    return [Command(part.strip(), command.dialect) for part in parts if part.strip()]


def calls_in(command: Command) -> list[Call]:
    """Every simple command that would run, in pipelines, loops and substitutions too."""
    calls = []
    waiting = [command]
    while waiting:
        script = waiting.pop(0)
        words = words_of(script)
        calls += [_call(invocation, words, script) for invocation in invocations(words, script.dialect)]
        for body in _expanded_heredocs(words):
            waiting += [Command(source, script.dialect) for source in _substitutions(body)]
    return [call for call in calls if call.words or call.writes]


def _call(invocation: Invocation, words: list[Word], command: Command) -> Call:
    def words_from(first: int | None) -> tuple[str, ...]:
        return () if first is None else tuple(words[place].unquoted for place in invocation.places if place >= first)

    main = main_program(invocation, words)
    later_programs = [place for place in invocation.programs if place > (main or 0)]
    first = invocation.all_places[0]
    source = command.source[words[first].start : words[invocation.all_places[-1]].end]
    return Call(
        source=source.removesuffix("2>&1").rstrip(),
        words=words_from(main),
        program="" if main is None else program_name(words[main]),
        writes=tuple(words[place].unquoted for place in invocation.writes),
        is_fed=first > 0 and words[first - 1].text in ("|", "|&"),
        handed_on=words_from(later_programs[0] if later_programs else None),
    )


def _expanded_heredocs(words: list[Word]) -> list[str]:
    """The texts in which the shell runs substitutions, since their here-document's name is not quoted."""
    bodies: list[list[str]] = []
    is_expanded = False
    for word in words:
        if word.kind is Kind.HEREDOC:
            is_expanded = not re.search(r"""['"\\]""", word.text)
            bodies.append([])
        elif word.is_in_heredoc and is_expanded:
            bodies[-1].append(word.text)
    return ["".join(lines) for lines in bodies]


def _substitutions(text: str) -> Iterator[str]:
    """What stands inside each `$(…)` or pair of backticks."""
    position = 0
    while found := _SUBSTITUTION.search(text, position):
        pieces = takewhile(lambda piece: piece.depth > 0, scan(text, Dialect.SHELL, found.start()))
        opened = "".join(piece.text for piece in pieces)
        yield opened[len(found[0]) :]
        position = found.start() + len(opened) + 1


def main_program(invocation: Invocation, words: list[Word]) -> int | None:
    """The place of the first program that is no mere prefix, such as `sudo`."""
    for place in invocation.programs:
        if program_name(words[place]) not in _PREFIXES:
            return place
    return invocation.programs[-1] if invocation.programs else None


def program_name(word: Word) -> str:
    return word.unquoted.replace("\\", "/").rpartition("/")[2]


def invocations(words: list[Word], dialect: Dialect) -> list[Invocation]:
    """In the order in which they start. A statement of another language is one, and its first word is its program."""
    if not dialect.is_shell:
        places = [place for place, word in enumerate(words) if word.kind is not Kind.COMMENT]
        return [Invocation(places, places[:1], all_places=places)] if places else []
    found = [Invocation()]
    # The one that is being read, after those whose brackets it stands in.
    nested = found[:]
    redirection = ""
    for place, word in enumerate(words):
        if word.kind is Kind.COMMENT or word.is_in_heredoc or word.kind is Kind.HEREDOC:
            continue
        if word.kind is Kind.CLOSING and len(nested) > 1:
            nested.pop()
        elif _ends_invocation(word):
            found.append(Invocation())
            nested[-1] = found[-1]
            continue
        elif word.kind is Kind.OPERATOR and word.text != ",":
            redirection = word.text
        elif redirection:
            is_descriptor = redirection.endswith("&") and word.text.strip("0123456789-") == ""
            if ">" in redirection and not is_descriptor:
                nested[-1].writes.append(place)
            redirection = ""
        else:
            nested[-1].places.append(place)
        nested[-1].all_places.append(place)
        if word.pieces[-1].kind is Kind.OPENING:
            found.append(Invocation())
            nested.append(found[-1])
    for invocation in found:
        invocation.programs = list(_programs(invocation.places, words, dialect))
    return [invocation for invocation in found if invocation.places or invocation.writes]


def _ends_invocation(word: Word) -> bool:
    if word.kind is Kind.KEYWORD:
        return word.text not in ("for", "case")
    if word.kind is Kind.OPERATOR:
        return word.text in SEPARATORS or word.text == ")"
    return word.kind in (Kind.NEWLINE, Kind.CLOSING)


def _programs(places: list[int], words: list[Word], dialect: Dialect) -> Iterator[int]:
    own = [words[place] for place in places]
    if dialect is Dialect.WINDOWS:
        is_called = bool(places) and places[0] > 0 and words[places[0] - 1].text == "&"
        index = 0 if is_called else _first_in_windows(own)
    else:
        index = _first_in_shell(own)
    while index < len(own):
        yield places[index]
        index = _next_program(own, index)


def _first_in_shell(words: list[Word]) -> int:
    index = 0
    while index < len(words) and _ASSIGNMENT.match(words[index].text):
        index += 1
    # `for x in a b` and `case $x in` run nothing, and nor does the bracket of a subshell.
    runs_nothing = index < len(words) and (words[index].kind is Kind.KEYWORD or words[index].text == "(")
    return len(words) if runs_nothing else index


def _first_in_windows(words: list[Word]) -> int:
    if len(words) > 2 and words[1].text in ("=", "+="):
        return 2 if words[2].text[0].isalpha() else len(words)
    return len(words) if words and _WINDOWS_EXPRESSION.match(words[0].text) else 0


def _next_program(words: list[Word], program: int) -> int:
    """The index of the program that the one at `program` is told to run, or else the end of the words."""
    name = program_name(words[program])
    wrapper = _PREFIXES.get(name) or _RUNNERS.get(name)
    if wrapper:
        return _after_own_arguments(words, program + 1, wrapper)
    exec_at = None
    has_argument = False
    for index in range(program + 1, len(words)):
        text = words[index].text
        # In `rm -- FILE` and `git checkout -- FILE`, the dashes only end the options.
        if text in ("-exec", "-execdir") or (text == "--" and has_argument and name != "git"):
            return index + 1
        if text == "-c" and name == "su":
            return index + 1
        if text == "exec" and exec_at is None:
            exec_at = index
        has_argument = has_argument or not words[index].is_option
    if exec_at is None:
        return len(words)
    # `docker exec CONTAINER PROGRAM`, but `bundle exec PROGRAM`.
    has_container = name.endswith(("docker", "podman", "compose", "ctl", "oc")) or name == "k"
    return _after_own_arguments(words, exec_at + 1, _CONTAINER_EXEC if has_container else _Wrapper())


def _after_own_arguments(words: list[Word], index: int, wrapper: _Wrapper) -> int:
    arguments = wrapper.arguments
    while index < len(words):
        text = words[index].text
        if text.startswith("--"):
            index += 2 if _LONG_OPTION_WITH_ARGUMENT.fullmatch(text) else 1
        elif text.startswith("-"):
            # The argument of `-u` is the next word, but not that of `-ugit`.
            letters = [letter in wrapper.options for letter in text[1:]]
            index += 2 if letters and letters[-1] and not any(letters[:-1]) else 1
        elif _ASSIGNMENT.match(text):
            index += 1
        elif arguments:
            arguments -= 1
            index += 1
        else:
            break
    return index
