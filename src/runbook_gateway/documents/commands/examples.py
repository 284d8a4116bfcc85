"""Telling an example's value, which the reader replaces, from the words that say what a command does.

In `catalogctl purge DATASET_NAME -n shop`, the examples are `DATASET_NAME` and `shop`. In doubt, a word is none.
"""

import re
from functools import cached_property
from typing import NamedTuple

from runbook_gateway.documents.commands.calls import Invocation, invocations, program_name
from runbook_gateway.documents.commands.destructive import is_destructive
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.syntax import Command
from runbook_gateway.documents.commands.templates import RUNS_CODE, Template
from runbook_gateway.documents.commands.verbs import VERBS, verbs_in
from runbook_gateway.documents.commands.words import Word

# One word can hold several values, as `task[a,b]` and `--set=size=3` do.
_BETWEEN_VALUES = re.compile(r"""([=,\[\]'"?&]++|\.$)""")
_KEY = re.compile(r"[\w.:/-]++=")
_HAS_PLACEHOLDER = re.compile(r"[<$]|\{\{")
_BOOLEAN = re.compile(r"(?i)\$?(?:true|false|yes|no|on|off|null|nil|none|enabled?|disabled?)")
_HTTP_METHOD = re.compile(r"(?i)get|head|post|put|patch|delete|options|purge")
_TASK = re.compile(r"[A-Za-z][\w-]*+(?::{1,2}(?!v\d)[A-Za-z][\w-]*+)++")
_TASK_WITH_ARGUMENTS = re.compile(r"\w\[")
_RUNS_TASKS = re.compile(r"rake|rails|make|just|task|invoke|fab|run|run-script|ansible-playbook|(?:.*/)?manage\.py")
# After these verbs, the next word may still say what is done, as in `show running-config`.
_TAKE_SUBCOMMANDS = frozenset("call check debug query run set show".split())
_GUARD_OPTION = re.compile(r"(?i)dry.?run|what.?if|confirm|force|approve|noop|simulate|assume|^-*(?:yes|really|check)")
_CODE_OPTION = re.compile(
    r"-[A-Za-z]{0,3}c|-[a-z]?e|(?i:--?(?:command|cmd|eval|exec(?:ute)?|query|sql|script(?:block)?|expr\w*))"
)
_TAKES_CODE = re.compile(r"[gm]?awk|sed|jq|yq|eval|runner|Invoke-Expression")
_LOOKS_LIKE_CODE = re.compile(r"[;|&<>`{}]|\$\(|\w\(['\"]|\(\)| --?[A-Za-z]|^\S++ .*(?:=|\b(?i:from|where|table)\b)")
_HOLDS_STATEMENT = re.compile(r"(?i)\b(?:delete from|update \S+ set|drop|truncate)\b|;")
# Options that take no argument, or several letters of which only the last could.
_FLAG = re.compile(r"-[a-z]{2,4}|--(?:no-.*|verbose|quiet|silent|debug|all|recursive|insecure|global|system|now|wait)")
# The long options that are surely followed by their argument, and not by a subcommand.
_NAMES_A_THING = re.compile(
    r"(?i)(?:name|host|user|space|project|context|cluster|profile|region|zone|group|env|db|id)$"
)
_PLACEHOLDER_WORD = re.compile(r"(?i)(?:^|[_-])(?:name|id|my|your|some|example|sample|foo|xx+)(?:[_-]|$)|^(?:my|your)")
_BRACKETED_NAME = re.compile(r"\[[A-Za-z][\w-]*+\]|\{[A-Za-z][\w-]*+\}")
_NAME_OR_NUMBER = re.compile(r"[\d/\\@~]|\w\.\w")
_PLAIN_WORD = re.compile(r"[a-z]++")
_CAPITALS = re.compile(r"[A-Z]++")
_COMPOUND = re.compile(r"[A-Za-z]++(?:[_-]++[A-Za-z]++)++|[A-Za-z][a-z]++(?:[A-Z][a-z]*+)++")
_COMPARISONS = frozenset(["=", "!=", "<>", "<", ">", "<=", ">=", "=~", "!~", "=="])
_NUMBER = re.compile(r"\d[\w.]*+")
# Judging a word takes a look at the others, and no command is adapted in so many places.
_MAX_EXAMPLES = 50


class _Setting(NamedTuple):
    """What stands around a word in its simple command."""

    program: str
    # From after the program up to the word, and after the word.
    before: list[str]
    after: list[str]

    @property
    def option(self) -> str:
        """The option whose argument the word may be."""
        previous = self.before[-1] if self.before else ""
        return previous if re.fullmatch(r"--?[A-Za-z][\w.-]*+", previous) else ""

    @property
    def follows_verb(self) -> bool:
        """Whether what the command does has been said, so that what it does it to comes next."""
        words = [word for word in [self.program, *self.before] if re.fullmatch(r"[A-Za-z][\w-]*+", word)]
        # Some programs take their verb as an option, as in `kafka-topics --describe --topic orders`.
        words += [word[2:] for word in self.before[:-1] if word.startswith("--") and word[2:] in VERBS]
        return any(verbs_in(word) for word in words if word not in _TAKE_SUBCOMMANDS)

    @property
    def has_operand_next(self) -> bool:
        return bool(self.after) and not self.after[0].startswith("-")

    @property
    def may_be_subcommand(self) -> bool:
        """Whether only options and their arguments come before it."""
        pairs = zip(["", *self.before], self.before, strict=False)
        return all(word.startswith("-") or previous.startswith("-") for previous, word in pairs)


class Examples:
    def __init__(self, template: Template) -> None:
        self._template = template
        self._words = template.words
        self._dialect = template.command.dialect
        self._marks: dict[str, str] = {}

    def marked(self, replacements: dict[int, Word]) -> Template | None:
        """The template with a placeholder for each example that is replaced. None if some other word is."""
        if len(replacements) > _MAX_EXAMPLES:
            return None
        source = self._template.command.source
        for place in sorted(replacements, reverse=True):
            word = self._words[place]
            marked = self._marked_word(place, replacements[place])
            if marked is None:
                return None
            source = source[: word.start] + marked + source[word.end :]
        return Template(Command(source, self._dialect))

    @cached_property
    def _invocations(self) -> dict[int, Invocation]:
        found = invocations(self._words, self._dialect)
        return {place: invocation for invocation in found for place in invocation.places + invocation.writes}

    def _setting(self, place: int) -> _Setting | None:
        """None for a word that names a program, or is no word of a simple command at all."""
        invocation = self._invocations.get(place)
        if invocation is None or place in invocation.programs:
            return None
        program = max((other for other in invocation.programs if other < place), default=-1)
        before = [self._words[other].text for other in invocation.places if program < other < place]
        after = [self._words[other].text for other in invocation.places if other > place]
        return _Setting(program_name(self._words[program]) if program >= 0 else "", before, after)

    def _marked_word(self, place: int, proposed: Word) -> str | None:
        word = self._words[place]
        setting = self._setting(place)
        if setting is None or word.kind in (Kind.OPERATOR, Kind.KEYWORD) or _is_code(word, setting, self._template):
            return None
        old_parts = _BETWEEN_VALUES.split(word.text)
        new_parts = _BETWEEN_VALUES.split(proposed.text)
        if old_parts[1::2] != new_parts[1::2]:
            if _TASK_WITH_ARGUMENTS.search(word.text):
                return None
            old_parts = _as_one_value(word.text)
            new_parts = _as_one_value(proposed.text)
        parts = old_parts[:]
        for index in range(0, len(parts), 2):
            old = old_parts[index]
            if old == new_parts[index] or _HAS_PLACEHOLDER.search(old):
                continue
            lead = "".join(old_parts[:index])
            names_something = "".join(old_parts[index + 1 :]).startswith(("=", "["))
            if names_something or not self._is_example(old, new_parts[index], lead, setting):
                return None
            parts[index] = self._mark(old, f"{place} {index}")
        return "".join(parts)

    def _mark(self, example: str, where: str) -> str:
        """A name that recurs must be replaced in the same way each time. Two equal numbers may be chance."""
        key = where if _NUMBER.fullmatch(example) else example
        return self._marks.setdefault(key, f"<example {len(self._marks)}>")

    def _is_example(self, old: str, new: str, lead: str, setting: _Setting) -> bool:
        """`lead` is what comes before it in its word, such as `--batch=` or a quote mark."""
        if not old or old.startswith(("-", "+")) or _is_never_a_value(old, new) or _is_guard(old, lead, setting):
            return False
        if self._dialect.is_shell and _TASK.fullmatch(old):
            return False
        if "=" in lead or "[" in lead:
            return True
        if self._dialect.is_shell:
            return _is_shell_example(old, new, bool(lead), setting)
        return bool(lead) or _is_example_in_code(old, new, setting, self._dialect)


def _as_one_value(word: str) -> list[str]:
    """In the form that `_BETWEEN_VALUES.split` gives: a key, what follows it, the value, what follows that."""
    key = _KEY.match(word)
    name = key[0][:-1] if key else ""
    value = word[key.end() :] if key else word
    quote = value[0] if len(value) > 1 and value[0] in "'\"" and value[-1] == value[0] else ""
    return [name, ("=" if key else "") + quote, value.removeprefix(quote).removesuffix(quote), quote, ""]


def _is_code(word: Word, setting: _Setting, template: Template) -> bool:
    """Whether it is a string that something will run."""
    if not template.command.dialect.is_shell:
        return word.is_quoted and _HOLDS_STATEMENT.search(word.text) is not None
    if not any(piece.kind is Kind.QUOTE for piece in word.pieces):
        return _TAKES_CODE.fullmatch(setting.program) is not None and setting.may_be_subcommand
    key = _KEY.match(word.text)
    content = word.unquoted[key.end() :] if key else word.unquoted
    if _CODE_OPTION.fullmatch(key[0][:-1] if key else setting.option):
        return True
    if any(_TAKES_CODE.fullmatch(name) for name in [setting.program, *setting.before[-1:]]):
        return True
    # What follows a URL's `?`, and a task's arguments, are values.
    content = re.sub(r"^https?://\S*+$|(?<=\w)\[.*\]$|<[\w -]++>", "", content)
    words = content.split()
    reads_as_command = len(words) > 1 and (words[0].islower() or words[0].isupper()) and verbs_in(" ".join(words[:3]))
    is_handed_on = len(words) > 1 and RUNS_CODE.search(template.command.source)
    return bool(reads_as_command or is_handed_on or _LOOKS_LIKE_CODE.search(content) or is_destructive(content))


def _is_guard(word: str, lead: str, setting: _Setting) -> bool:
    """Whether it is the argument of a dry-run or confirmation option. In `--force QUEUE_NAME`, the name is not."""
    if "=" in lead:
        return _GUARD_OPTION.search(lead) is not None
    if not _GUARD_OPTION.search(setting.option):
        return False
    return "confirm" in setting.option.lower() or re.fullmatch(r"[a-z]++|\d", word, re.IGNORECASE) is not None


def _is_never_a_value(old: str, new: str) -> bool:
    if _BOOLEAN.fullmatch(old) or _HTTP_METHOD.fullmatch(old):
        return True
    # `stop_app` for `start_app`, or `/api/pause` for `/api/resume`.
    if verbs_in(old) - verbs_in(new) and verbs_in(new) - verbs_in(old):
        return True
    # The last part of a URL may be its verb, as in /-/reload.
    last_part = old.rpartition("/")[2]
    if "/" in old and last_part in VERBS and last_part != new.rpartition("/")[2]:
        return True
    # A folder above the runbook's path holds much more than that does.
    folder = new.replace("\\", "/").rstrip("/*") + "/"
    is_above = old.replace("\\", "/").rstrip("/").startswith(folder) or ".." in re.split(r"[/\\]", new)
    return is_above or not new.strip("~./\\")


def _is_shell_example(old: str, new: str, is_quoted: bool, setting: _Setting) -> bool:
    runner = setting.before[-1] if setting.before else setting.program
    is_task = _RUNS_TASKS.fullmatch(runner) or (_RUNS_TASKS.fullmatch(setting.program) and not setting.option)
    # After a verb, capitals are a placeholder even if they spell one, as in `helm rollback RELEASE`.
    is_verb = old.lower() in VERBS and not (old.isupper() and setting.follows_verb and not new.isupper())
    if is_verb or (is_task and not _NAME_OR_NUMBER.search(old.removesuffix(".yml").removesuffix(".yaml"))):
        return False
    if new.lower() in VERBS and (new.isupper() or not setting.follows_verb):
        return False
    if is_quoted or _is_options_argument(old, setting):
        return True
    if _PLACEHOLDER_WORD.search(old) or _BRACKETED_NAME.fullmatch(old):
        return not verbs_in(old) or setting.follows_verb
    if _CAPITALS.fullmatch(old):
        # One keyword for another, as in `redis-cli DBSIZE`.
        return not _CAPITALS.fullmatch(new)
    if _NAME_OR_NUMBER.search(old):
        # `aws ec2` and `openssl x509`.
        is_subcommand = re.fullmatch(r"[a-z][a-z\d-]*+", old) and setting.may_be_subcommand and setting.after
        return not is_subcommand or setting.program == "ssh"
    if not _COMPOUND.fullmatch(old):
        return False
    # `list_queues` and `current-context` are subcommands, and `orders_sub` comes after one.
    starts_with_verb = re.split(r"[_-]|(?<=[a-z])(?=[A-Z])", old)[0].lower() in VERBS
    # In `create cluster-role admin`, it says what kind of thing is made.
    may_be_kind = re.fullmatch(r"[a-z-]++", old) and setting.has_operand_next
    is_name = setting.program == "ssh" or (setting.follows_verb and not may_be_kind)
    return old.isupper() or (is_name and not starts_with_verb)


def _is_options_argument(word: str, setting: _Setting) -> bool:
    """After an option that takes no argument, a word is a subcommand, as in `systemctl --user restart`."""
    option = setting.option
    if not option or _FLAG.fullmatch(option):
        return False
    if not re.fullmatch(r"[a-z][a-z_-]*+", word) or setting.follows_verb or _NAMES_A_THING.search(option):
        return not (verbs_in(word) and _COMPOUND.fullmatch(word) and not setting.follows_verb)
    subcommand_follows = any(verbs_in(later) for later in setting.after if _PLAIN_WORD.fullmatch(later))
    # In `fooctl -x rehash store`, nothing says that `-x` takes an argument, so `rehash` may be what is done.
    may_be_verb = verbs_in(word) or (setting.may_be_subcommand and setting.has_operand_next)
    return subcommand_follows or (len(option) == 2 and option[1] not in "vqy" and not may_be_verb)


def _is_example_in_code(word: str, new: str, setting: _Setting, dialect: Dialect) -> bool:
    """For an unquoted word of a query or a program."""
    previous = setting.before[-1] if setting.before else setting.program
    following = setting.after[0] if setting.after else ""
    if following == "(" or word.endswith(("(", ":")) or (following in _COMPARISONS and not _NUMBER.fullmatch(word)):
        return False
    if _NUMBER.fullmatch(word) or (previous in _COMPARISONS and re.fullmatch(r"\w++", word)):
        return True
    is_argument = previous.endswith(("(", "[", ",", ":")) and following[:1] in (")", "]", ",")
    if is_argument and word.isidentifier() and (_NUMBER.fullmatch(new) or "_" in word):
        return True
    if dialect is Dialect.SQL:
        is_name = bool(re.search(r"[_.\d]", word)) and not word.lower().startswith(("pg_", "current_"))
        return is_name or _PLACEHOLDER_WORD.search(word) is not None
    return is_argument and _CAPITALS.fullmatch(word) is not None
