"""A runbook's command as a template, and whether another command is that template filled in.

Both are first spelled in one way, in which a mark stands after each word and around placeholders. No value can hold a
mark, so a match has the same words, operators and quotes as the template, in the same order.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from runbook_gateway.documents.commands.calls import invocations
from runbook_gateway.documents.commands.grammar import IN_HEREDOC, Dialect, Kind
from runbook_gateway.documents.commands.syntax import Command, Piece, unwrapped
from runbook_gateway.documents.commands.values import Filling, Plain, Slot
from runbook_gateway.documents.commands.words import Word, words_of

_GAP = "\0"
_AROUND_PLACEHOLDER = "\1"
# Placeholders that are glued together can be split in very many ways.
_MAX_ATTEMPTS = 2_000
_CONTEXT_WORDS = 4
_CONTEXT_PIECES = 8
# How deep a script may lie in the strings of others, as in `ssh db "sh -c '…'"`.
_MAX_NESTED_SCRIPTS = 3

# Programs that hand their arguments to a shell or an interpreter.
RUNS_CODE = re.compile(r"(?<![\w.-])(?:(?:ba|z|da|k|s)?sh|su|eval|watch|pwsh|powershell|python3?|perl)(?![\w./-])")
_COMMENT_MARK = re.compile(r"#|-- ")
_HOLDS_SQL = re.compile(r"(?i)\b(?:select|delete|update|insert|alter|drop|truncate|kill)\b")
_SQL_CLIENT = re.compile(r"\b(?:psql|mysql|mariadb|sqlite3|sqlcmd|cqlsh|clickhouse-client)\b")
_NAMES_PROGRAM = re.compile(
    r"(?i)(?:(?:your|the|some|remote|shell)[ _-])?(?:command|cmd|program|executable|editor|pager)(?:[ _-]to[ _-]run)?"
)
_LOOP_VARIABLE = re.compile(r"(?:\bfor +(?=\w+ in )|\bread +(?:-\w+ +)*|\b(?i:foreach) *\(\$)(\w+)")
# Not the PATH of `PATH=$PATH:/opt`, whose old value is the reader's.
_ASSIGNED_VARIABLE = re.compile(r"(?:^|[;&\n]|\b(?:export|local|do|then) ) *+(\w++)=(?!\S{0,200}\$\{?\1\b)")
_WINDOWS_VARIABLE = re.compile(r"\$((?:env:)?\w++) *+\+?=")
_PLACEHOLDER_NAME = re.compile(r"[^\W\d][^>}]*?(?=:[-?=]| *[>}]|$)")

_Parts = list[str | Slot]


class Template:
    def __init__(self, command: Command) -> None:
        self.command = command
        everything = words_of(command)
        self.words = [word for word in everything if word.kind is not Kind.COMMENT]
        self._comments = {word.text for word in everything if word.kind is Kind.COMMENT}
        self._parts_of_words: dict[int, _Parts] = {}

    def without_own_comments(self, proposed: list[Word]) -> list[Word]:
        """The runbook's comments may be kept or left out. No shell's may be added: an interactive zsh would run it."""
        if not self._comments and self.command.dialect is not Dialect.SQL:
            return proposed
        return [word for word in proposed if word.kind is not Kind.COMMENT or not self._may_go(word.text)]

    def _may_go(self, comment: str) -> bool:
        return comment in self._comments or (comment.startswith("-- ") and self.command.dialect is Dialect.SQL)

    def values_in(self, proposed: list[Word]) -> dict[str, str] | None:
        """What each placeholder was filled in with. None if `proposed` differs in any other way."""
        if len(proposed) != len(self.words) or any(map(_holds_mark, proposed)):
            return None
        parts = [part for place in range(len(self.words)) for part in self._parts(place)]
        return _match(parts, "".join(map(self._spelled, proposed)))

    def values_in_word(self, place: int, proposed: Word) -> dict[str, str] | None:
        """The same for one word, whatever the others are."""
        return None if _holds_mark(proposed) else _match(self._parts(place), self._spelled(proposed))

    @cached_property
    def _is_split_again(self) -> bool:
        return RUNS_CODE.search(self.command.source) is not None

    @cached_property
    def _may_rewrap(self) -> bool:
        """JSON or jq may be wrapped in any way. In a script, or after a comment, a line break has a meaning."""
        has_wrapped_string = any(piece.kind is Kind.WRAP for word in self.words for piece in word.pieces)
        has_comment = _COMMENT_MARK.search(self.command.source.rpartition("\n")[0]) is not None
        return has_wrapped_string and not self._is_split_again and not has_comment

    def _spelled(self, word: Word) -> str:
        if word.kind in (Kind.NEWLINE, Kind.HEREDOC, Kind.OPERATOR):
            return word.text + _GAP
        return "".join(map(self._spelling, word.pieces)) + _GAP

    def _spelling(self, piece: Piece) -> str:
        if piece.kind is Kind.PLACEHOLDER:
            return _AROUND_PLACEHOLDER + piece.text + _AROUND_PLACEHOLDER
        if piece.kind is Kind.WRAP and self._may_rewrap:
            return unwrapped(piece)
        if piece.kind is Kind.WRAP and piece.quote == '"':
            return re.sub(r"[\\`]\n", "", piece.text)
        return piece.text

    def _parts(self, place: int) -> _Parts:
        """A word as text that must be there as it is, and slots that may be filled."""
        if place not in self._parts_of_words:
            has_slots = bool(self.words[place].placeholders)
            self._parts_of_words[place] = self._with_slots(place) if has_slots else [self._spelled(self.words[place])]
        return self._parts_of_words[place]

    def _with_slots(self, place: int) -> _Parts:
        pieces = self.words[place].pieces
        parts: _Parts = []
        for index, piece in enumerate(pieces):
            if piece.kind is not Kind.PLACEHOLDER or self._is_fixed(piece.text):
                parts.append(self._spelling(piece))
            elif self._is_alone_in_quotes(pieces, index):
                # `"$NS"` may become `prod` as well as `"prod"`, so the quote marks go into the slot.
                parts[-1] = self._slot(place, index - 1, index + 2, "")
                break
            else:
                parts.append(self._slot(place, index, index + 1, piece.quote))
        return [*parts, _GAP]

    @cached_property
    def _own_variables(self) -> set[str]:
        """Those that the command sets itself, such as a loop's. They are not the reader's to fill in."""
        source, dialect = self.command
        assigned = _WINDOWS_VARIABLE if dialect is Dialect.WINDOWS else _ASSIGNED_VARIABLE
        return {*_LOOP_VARIABLE.findall(source), *assigned.findall(source)}

    def _is_fixed(self, placeholder: str) -> bool:
        if placeholder.startswith("$"):
            return _name_of(placeholder) in self._own_variables
        # `<a>` is an XML tag if `</a>` follows.
        return "</" + placeholder[1:] in self.command.source

    def _is_alone_in_quotes(self, pieces: tuple[Piece, ...], index: int) -> bool:
        if not self.command.dialect.is_shell or not pieces[index].quote or index != len(pieces) - 2:
            return False
        return index > 0 and pieces[index - 1].kind is Kind.QUOTE and pieces[-1].kind is Kind.QUOTE

    def _slot(self, place: int, start: int, end: int, quote: str) -> Slot:
        pieces = self.words[place].pieces
        unfilled = "".join(map(self._spelling, pieces[start:end]))
        placeholder = unfilled.split(_AROUND_PLACEHOLDER)[1]
        name = _name_of(placeholder)
        before = "".join(piece.text for piece in pieces[max(0, start - _CONTEXT_PIECES) : start])
        after = "".join(piece.text for piece in pieces[end : end + _CONTEXT_PIECES])
        is_whole_string = bool(quote) and before[-1:] in ("'", '"') and after.lstrip("\\")[:1] == before[-1:]
        plain = self._plain(quote)
        forbidden: frozenset[str] = frozenset()
        if plain is Plain.QUERY:
            earlier = [word.text for word in self.words[max(0, place - _CONTEXT_WORDS) : place]]
            forbidden = frozenset(re.findall(r"[a-z_]\w*", " ".join([*earlier, before]).lower()))
        return Slot(
            placeholder=placeholder,
            name=placeholder[0] + name,
            unfilled=unfilled,
            plain=plain,
            quotes="" if is_whole_string else self._quotes_allowed(quote),
            is_whole_string=is_whole_string,
            # Where a line break counts as a space, a value with a space could hide one.
            needs_plain_word=self._is_split_again or self._may_rewrap,
            follows_path=before.rstrip("\"'").endswith(("/", "\\")),
            choices=self._choices(placeholder),
            forbidden=forbidden,
        )

    def _plain(self, quote: str) -> Plain:
        source, dialect = self.command
        if not dialect.is_shell:
            return Plain.SHELL if quote else Plain.QUERY
        if quote and _SQL_CLIENT.search(source) and _HOLDS_SQL.search(source):
            return Plain.QUERY
        return Plain.WINDOWS if dialect is Dialect.WINDOWS else Plain.SHELL

    def _quotes_allowed(self, quote: str) -> str:
        """Inside quotes, only the other kind, as for SQL in double quotes or JSON in single ones."""
        if self.command.dialect is Dialect.SQL:
            # In SQL, double quotes name a column.
            return "" if quote else "'"
        if not quote or quote == IN_HEREDOC:
            return "'\""
        return "'" if quote == '"' else '"'

    def _choices(self, placeholder: str) -> frozenset[str] | None:
        name = _name_of(placeholder).lower()
        if "|" in name:
            return frozenset(choice.strip() for choice in name.split("|"))
        if placeholder in self._programs or _NAMES_PROGRAM.fullmatch(name):
            # `$KUBECTL` may become kubectl, but `$EDITOR` not rm.
            return frozenset([name])
        return None

    @cached_property
    def _programs(self) -> set[str]:
        return set(_placeholders_for_programs(self.words, self.command.dialect, _MAX_NESTED_SCRIPTS))


def _placeholders_for_programs(words: list[Word], dialect: Dialect, nested_scripts: int) -> Iterator[str]:
    """Those whose value would say which program runs. `$HOME` in `$HOME/bin/tool` says only where it is."""
    for invocation in invocations(words, dialect):
        for place in invocation.programs:
            word = words[place]
            if word.is_quoted and " " in word.text and nested_scripts:
                script = words_of(Command(word.unquoted, Dialect.SHELL))
                yield from _placeholders_for_programs(script, Dialect.SHELL, nested_scripts - 1)
            elif dialect is not Dialect.METRICS or len(word.pieces) == 1:
                file_name = word.text.replace("\\", "/").rpartition("/")[2]
                yield from [name for name in word.placeholders if name in file_name or "/" in name]


def _holds_mark(word: Word) -> bool:
    return _GAP in word.text or _AROUND_PLACEHOLDER in word.text


def _name_of(placeholder: str) -> str:
    found = _PLACEHOLDER_NAME.search(placeholder)
    return found[0] if found else placeholder


def _match(parts: _Parts, command: str) -> dict[str, str] | None:
    for values in islice(_attempts(parts, command), _MAX_ATTEMPTS + len(parts)):
        if values is not None:
            return values
    return None


def _attempts(parts: _Parts, command: str) -> Iterator[dict[str, str] | None]:
    """A depth-first search, which gives None for each dead end."""
    waiting: list[tuple[int, int, dict[str, str | None]]] = [(0, 0, {})]
    while waiting:
        index, position, values = waiting.pop()
        while index < len(parts) and isinstance(text := parts[index], str) and command.startswith(text, position):
            index += 1
            position += len(text)
        if index == len(parts) and position == len(command):
            yield _as_written(parts, values)
        slot = parts[index] if index < len(parts) else None
        if isinstance(slot, Slot):
            following = parts[index + 1]
            for filling in slot.fillings(command, position, following if isinstance(following, str) else ""):
                if _agrees(slot, filling, values):
                    waiting.append((index + 1, filling.end, values | {slot.name: filling.value}))
                yield None


def _agrees(slot: Slot, filling: Filling, values: dict[str, str | None]) -> bool:
    return slot.name not in values or values[slot.name] == filling.value


def _as_written(parts: _Parts, values: dict[str, str | None]) -> dict[str, str]:
    filled = {}
    for part in parts:
        if isinstance(part, Slot):
            value = values[part.name]
            if value is not None:
                filled[part.placeholder] = value
    return filled
