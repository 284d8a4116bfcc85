"""A runbook's command as a template, and whether another command is that template filled in.

Both are first spelled in one way, in which a mark stands between words and around placeholders. No value can hold a
mark, so a match has the same words, operators and quotes as the template, in the same order.
"""

import re
from collections.abc import Iterator
from itertools import islice

from runbook_gateway.documents.commands.finding import Command
from runbook_gateway.documents.commands.syntax import IN_HEREDOC, Dialect, Kind, Piece, carries_on, scan, unwrapped
from runbook_gateway.documents.commands.values import Filling, Slot, Words

_GAP = "\0"
_AROUND_PLACEHOLDER = "\1"
# Placeholders that are glued together can be split in very many ways.
_MAX_ATTEMPTS = 20_000
_CONTEXT_PIECES = 8

# Programs that hand their arguments to a shell or an interpreter.
_RUNS_CODE = re.compile(r"(?<![\w.-])(?:(?:ba|z|da|k|s)?sh|su|eval|watch|pwsh|powershell|python3?|perl)(?![\w./-])")
_COMMENT_MARK = re.compile(r"#|-- ")
_HOLDS_SQL = re.compile(r"(?i)\b(?:select|delete|update|insert|alter|drop|truncate|kill)\b")
_SQL_CLIENT = re.compile(r"\b(?:psql|mysql|mariadb|sqlite3|sqlcmd|cqlsh|clickhouse-client)\b")
# At the start, after an operator, in a substitution, or after a program that runs its argument.
_WHERE_PROGRAM_STANDS = re.compile(r"""(?:^|[|;&\n]\0|(?:\$\(|`|\bsudo|\bxargs|\beval|sh\0-\w*c)\0)["']?\Z""")
_NAMES_PROGRAM = re.compile(r"(?i)(?:(?:your|the|some|remote|shell)[ _-])?(?:command|cmd)(?:[ _-]to[ _-]run)?")
_LOOP_VARIABLE = re.compile(r"(?:\bfor +(?=\w+ in )|\bread +(?:-\w+ +)*|\bforeach *\(\$)(\w+)")
# Not the PATH of `PATH=$PATH:/opt`, whose old value is the reader's.
_ASSIGNED_VARIABLE = re.compile(r"(?:^|[;&\n]|\b(?:export|local|do|then) ) *+(\w++)=(?!\S{0,200}\$\{?\1\b)")
_PLACEHOLDER_NAME = re.compile(r"[^\W\d][^>}]*?(?=:[-?=]| *[>}]|$)")


class Template:
    def __init__(self, command: Command) -> None:
        self._command = command
        self._pieces = list(scan(command.source, command.dialect))
        self._is_split_again = _RUNS_CODE.search(command.source) is not None
        has_wrapped_string = any(piece.kind is Kind.WRAP for piece in self._pieces)
        # JSON or jq may be wrapped in any way. In a script, or after a comment, a line break has a meaning.
        has_comment = _COMMENT_MARK.search(command.source.rpartition("\n")[0]) is not None
        self._may_rewrap = has_wrapped_string and not self._is_split_again and not has_comment

    def values_in(self, proposed: str) -> dict[str, str] | None:
        """What each placeholder was filled in with. None if `proposed` differs in any other way."""
        if _GAP in proposed or _AROUND_PLACEHOLDER in proposed:
            return None
        spelled = "".join(piece.text for piece in self._spelled(list(scan(proposed, self._command.dialect))))
        values = _match(self._parts(self._pieces), spelled)
        # The runbook's comment may be left out. One may not be added: an interactive zsh would run it.
        uncommented = [piece for piece in self._pieces if piece.kind is not Kind.COMMENT]
        if values is None and len(uncommented) < len(self._pieces):
            values = _match(self._parts(uncommented), spelled)
        return values

    def _spelled(self, pieces: list[Piece]) -> list[Piece]:
        """The pieces with one gap between words, and none at either end."""
        gap = Piece(Kind.SPACE, _GAP, "", 0)
        spelled: list[Piece] = []
        has_gap = False
        for piece in _meaningful(pieces, self._command.dialect):
            stands_apart = piece.kind in (Kind.OPERATOR, Kind.HEREDOC, Kind.NEWLINE)
            if piece.kind is Kind.SPACE:
                has_gap = True
                continue
            if spelled and (has_gap or stands_apart or piece.kind is Kind.CLOSING):
                spelled.append(gap)
            spelled.append(piece._replace(text=self._spelling(piece)))
            has_gap = stands_apart or piece.kind is Kind.OPENING
        # A final semicolon, and the gap before it, change nothing.
        if len(spelled) > 2 and spelled[-1].kind is Kind.OPERATOR and spelled[-1].text == ";":
            del spelled[-2:]
        return spelled

    def _spelling(self, piece: Piece) -> str:
        if piece.kind is Kind.PLACEHOLDER:
            return _AROUND_PLACEHOLDER + piece.text + _AROUND_PLACEHOLDER
        if piece.kind is Kind.HEREDOC:
            return piece.text.replace(" ", "")
        if piece.kind is Kind.WRAP and self._may_rewrap:
            return unwrapped(piece)
        if piece.kind is Kind.WRAP and piece.quote == '"':
            return re.sub(r"[\\`]\n", "", piece.text)
        return piece.text

    def _parts(self, pieces: list[Piece]) -> list[str | Slot]:
        """Text that must be there as it is, and slots that may be filled."""
        spelled = self._spelled(pieces)
        own_variables = self._own_variables()
        parts: list[str | Slot] = []
        slot_has_closing_quote = False
        for index, piece in enumerate(spelled):
            if slot_has_closing_quote:
                slot_has_closing_quote = False
            elif piece.kind is not Kind.PLACEHOLDER or self._is_fixed(piece, own_variables):
                parts.append(piece.text)
            elif self._is_quoted_word(spelled, index):
                # `"$NS"` may become `prod` as well as `"prod"`, so the quote marks go into the slot.
                parts[-1] = self._slot(spelled, index - 1, index + 2, "")
                slot_has_closing_quote = True
            else:
                parts.append(self._slot(spelled, index, index + 1, piece.quote))
        return parts

    def _own_variables(self) -> set[str]:
        """Those that the command sets itself, such as a loop's. They are not the reader's to fill in."""
        source = self._command.source
        return {*_LOOP_VARIABLE.findall(source), *_ASSIGNED_VARIABLE.findall(source)}

    def _is_fixed(self, placeholder: Piece, own_variables: set[str]) -> bool:
        written = placeholder.text.strip(_AROUND_PLACEHOLDER)
        if written.startswith("$"):
            return _name_of(written) in own_variables
        # `<a>` is an XML tag if `</a>` follows.
        return "</" + written[1:] in self._command.source

    def _is_quoted_word(self, spelled: list[Piece], index: int) -> bool:
        if self._command.dialect.is_query or not spelled[index].quote:
            return False
        around = spelled[index - 1 : index + 3]
        is_alone_in_quotes = len(around) > 2 and around[0].kind is Kind.QUOTE and around[2].kind is Kind.QUOTE
        return is_alone_in_quotes and (len(around) == 3 or around[3].kind is Kind.SPACE)

    def _slot(self, spelled: list[Piece], start: int, end: int, quote: str) -> Slot:
        unfilled = "".join(piece.text for piece in spelled[start:end])
        placeholder = unfilled.split(_AROUND_PLACEHOLDER)[1]
        name = _name_of(placeholder)
        before = "".join(piece.text for piece in spelled[max(0, start - _CONTEXT_PIECES) : start])
        after = "".join(piece.text for piece in spelled[end : end + _CONTEXT_PIECES])
        is_whole_string = bool(quote) and before[-1:] in ("'", '"') and after.lstrip("\\")[:1] == before[-1:]
        words = self._words(quote)
        forbidden: frozenset[str] = frozenset()
        if words is Words.QUERY:
            forbidden = frozenset(re.findall(r"[a-z_]\w*", before.lower()))
        return Slot(
            placeholder=placeholder,
            name=placeholder[0] + name,
            unfilled=unfilled,
            words=words,
            quotes="" if is_whole_string else self._quotes_allowed(quote),
            is_whole_string=is_whole_string,
            # Where a line break counts as a space, a value with a space could hide one.
            needs_plain_word=self._is_split_again or self._may_rewrap,
            follows_path=before.rstrip("\"'").endswith(("/", "\\")),
            choices=self._choices(name, before, after),
            forbidden=forbidden,
        )

    def _words(self, quote: str) -> Words:
        source, dialect = self._command
        if dialect.is_query:
            return Words.SHELL if quote else Words.QUERY
        if quote and _SQL_CLIENT.search(source) and _HOLDS_SQL.search(source):
            return Words.QUERY
        return Words.WINDOWS if dialect is Dialect.WINDOWS else Words.SHELL

    def _quotes_allowed(self, quote: str) -> str:
        """Inside quotes, only the other kind, as for SQL in double quotes or JSON in single ones."""
        if self._command.dialect is Dialect.SQL:
            # In SQL, double quotes name a column.
            return "" if quote else "'"
        if not quote or quote == IN_HEREDOC:
            return "'\""
        return "'" if quote == '"' else '"'

    def _choices(self, name: str, before: str, after: str) -> frozenset[str] | None:
        if "|" in name:
            return frozenset(choice.strip() for choice in name.lower().split("|"))
        is_whole_word = after.lstrip("\"'")[:1] in ("", _GAP)
        is_program = is_whole_word and _WHERE_PROGRAM_STANDS.search(before) and not self._command.dialect.is_query
        if is_program or _NAMES_PROGRAM.fullmatch(name):
            # `$KUBECTL` may become kubectl, but `$EDITOR` not rm.
            return frozenset([name.lower()])
        return None


def _name_of(placeholder: str) -> str:
    found = _PLACEHOLDER_NAME.search(placeholder)
    return found[0] if found else placeholder


def _meaningful(pieces: list[Piece], dialect: Dialect) -> Iterator[Piece]:
    """Line breaks that only wrap become spaces. One that is left starts another command."""
    previous: Piece | None = None
    line_break: Piece | None = None
    for piece in pieces:
        if piece.kind is Kind.CONTINUATION:
            continue
        if piece.kind is Kind.NEWLINE:
            line_break = piece
            continue
        if piece.kind is Kind.SPACE:
            yield piece
            continue
        if line_break and previous:
            only_wraps = dialect.is_query or carries_on(previous) or piece.kind is Kind.CLOSING
            if only_wraps and previous.kind is not Kind.COMMENT and piece.quote != IN_HEREDOC:
                line_break = line_break._replace(kind=Kind.SPACE)
            yield line_break
        yield piece
        previous = piece
        line_break = None


def _match(parts: list[str | Slot], command: str) -> dict[str, str] | None:
    for values in islice(_attempts(parts, command), _MAX_ATTEMPTS):
        if values is not None:
            return values
    return None


def _attempts(parts: list[str | Slot], command: str) -> Iterator[dict[str, str] | None]:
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
            for filling in slot.fillings(command, position):
                if _agrees(slot, filling, values):
                    waiting.append((index + 1, filling.end, values | {slot.name: filling.value}))
                yield None


def _agrees(slot: Slot, filling: Filling, values: dict[str, str | None]) -> bool:
    return slot.name not in values or values[slot.name] == filling.value


def _as_written(parts: list[str | Slot], values: dict[str, str | None]) -> dict[str, str]:
    filled = {}
    for part in parts:
        if isinstance(part, Slot):
            value = values[part.name]
            if value is not None:
                filled[part.placeholder] = value
    return filled
