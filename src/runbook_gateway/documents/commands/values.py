"""What may stand in a placeholder's place. A value must never change what kind of thing a command does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

MAX_VALUE_CHARS = 1000
# No glob, brace, quote or escape. A percent sign only as in a URL, or after a number.
_PLAIN = re.compile(r"(?:[\w@+=:,./~-]|%[0-9A-Fa-f]{2}|(?<=\d)%)+")
_WINDOWS_PLAIN = re.compile(r"\w[\w@+=:./~\\-]*|[./\\][\w./~\\-]*")
# A name or a number, and not `1=1` or `1--`.
_QUERY_PLAIN = re.compile(r"\w+(?:[.:-]\w+)*")
# Quotes do not make these safe, since a quoted string is often handed on to another shell, to SQL or to jq.
# PowerShell takes typographic quotes for real ones.
_NEVER_IN_STRING = re.compile(r"""[;|&<>$`'"‘’‚‛“”„]|![^\s=~]|\\(?!\w)""")
_OPTION = re.compile(r"^[-+–—]|\s[-–—]\S")
# A step up, or a path such as `.` that stays in place.
_NOT_INSIDE_FOLDER = re.compile(r"(?:^|[/\\])\.\.(?:[/\\]|$)|^[./\\]+$")


class Plain(Enum):
    """What counts as a plain word."""

    SHELL = auto()
    WINDOWS = auto()
    QUERY = auto()


_PLAIN_WORDS = {Plain.SHELL: _PLAIN, Plain.WINDOWS: _WINDOWS_PLAIN, Plain.QUERY: _QUERY_PLAIN}


class Filling(NamedTuple):
    # None where the placeholder was left as it is.
    value: str | None
    end: int


@dataclass(frozen=True)
class Slot:
    """One place where a placeholder stands."""

    # As written, such as `<pod>`.
    placeholder: str
    # What its other places have in common: `$NS` and `${NS}` are one.
    name: str
    # How the command reads here if nothing is filled in.
    unfilled: str
    plain: Plain
    # The quote marks that a value may bring along.
    quotes: str
    # Whether the runbook has quote marks around it and nothing else.
    is_whole_string: bool
    # Even in quotes, as when another shell will split the value again.
    needs_plain_word: bool
    # Whether it goes on from a path, which `..` would leave.
    follows_path: bool
    # The only values allowed, if there is such a list.
    choices: frozenset[str] | None
    # Names that would turn `WHERE id = <id>` into something that is always true.
    forbidden: frozenset[str]

    def fillings(self, command: str, start: int, followed_by: str) -> Iterator[Filling]:
        """Each way to read `command`, from `start`, as a value for this slot. `followed_by` must come after it."""
        if command.startswith(self.unfilled, start):
            yield Filling(None, start + len(self.unfilled))
        ahead = command[start : start + MAX_VALUE_CHARS]
        if not ahead:
            return
        if ahead[0] in self.quotes:
            value, closing, _ = ahead[1:].partition(ahead[0])
            if closing and self._allows_string(value):
                yield Filling(value, start + len(value) + 2)
        elif self.is_whole_string:
            value = re.split(r"""\\?["']""", ahead, maxsplit=1)[0]
            if self._allows_string(value):
                yield Filling(value, start + len(value))
        elif longest := _PLAIN_WORDS[self.plain].match(ahead):
            # Shorter ones too, since text may be glued to the placeholder.
            end = command.rfind(followed_by, start, start + longest.end() + len(followed_by))
            while end > start:
                if self._allows_word(command[start:end]):
                    yield Filling(command[start:end], end)
                end = command.rfind(followed_by, start, end - 1 + len(followed_by))

    def _allows_word(self, value: str) -> bool:
        is_plain = _PLAIN_WORDS[self.plain].fullmatch(value) is not None
        is_forbidden = value.lower().rpartition(".")[2] in self.forbidden
        return is_plain and not is_forbidden and self._allows(value)

    def _allows_string(self, value: str) -> bool:
        if not value.strip() or not value.isprintable() or _NEVER_IN_STRING.search(value):
            return False
        if self.needs_plain_word and not _PLAIN.fullmatch(value):
            return False
        return self._allows(value)

    def _allows(self, value: str) -> bool:
        if self.choices is not None:
            return value.lower() in self.choices
        if self.follows_path and _NOT_INSIDE_FOLDER.search(value):
            return False
        return not _OPTION.search(value)
