"""The commands of one code block, script or piece of inline code."""

import re
from typing import NamedTuple

from runbook_gateway.documents.commands import appearance
from runbook_gateway.documents.commands.grammar import Dialect, Kind
from runbook_gateway.documents.commands.lines import MORE_ARGUMENTS, Lines, is_stray_closer, statements
from runbook_gateway.documents.commands.prompts import PromptedLine, is_a_shells, prompt_of, without_prompts
from runbook_gateway.documents.commands.syntax import Command, scan

# A language that is not here is read line by line, as a block with no language is.
DIALECTS = {
    **dict.fromkeys("bash sh shell zsh fish ksh shellscript".split(), Dialect.SHELL),
    **dict.fromkeys("powershell pwsh ps ps1 posh cmd bat batch azurepowershell".split(), Dialect.WINDOWS),
    **dict.fromkeys("sql mysql psql pgsql plsql tsql postgres postgresql cql".split(), Dialect.SQL),
    **dict.fromkeys(["promql", "logql"], Dialect.METRICS),
}
SESSIONS = frozenset("console terminal shell-session sh-session shellsession".split())
PLAIN_TEXT = frozenset("text txt plain plaintext none".split())
_COMMENT = re.compile(r"#|//(?: |$)|--(?: |$)|(?i:rem) |:: ")
_BLOCK_COMMENT_ENDS = {"<#": "#>", "/*": "*/"}


class Cut(NamedTuple):
    """A command that was cut out of some code."""

    command: Command
    # The code's lines that it takes, from 0.
    lines: range
    # Whether it may as well be output or data, which the page did not mark as such.
    is_doubtful: bool


def language_name(info: str) -> str:
    """`bash` for a fence's `Bash title="a"`, `bash:line-numbers` or `{.bash}`."""
    found = re.match(r"[\s{.]*+(?:language-)?([\w+#-]*+)(?!=)", info.lower())
    return found[1].removesuffix("-interactive") if found else ""


def commands_in_code(code: str, language: str, *, is_output: bool = False) -> list[Cut]:
    """`language` is a `language_name`. In a block that the page calls output, only a line with a prompt counts."""
    # Text that was copied from a web page has no-break spaces.
    texts = [line.rstrip() for line in code.replace("\xa0", " ").split("\n")]
    prompts = [prompt_of(text) for text in texts]
    has_root_prompts = language not in DIALECTS and _has_root_prompts(texts, prompts, language)
    if has_root_prompts:
        prompts = [prompt or _root_prompt(text) for text, prompt in zip(texts, prompts, strict=True)]
    reader = CodeReader(texts, prompts, language)

    cuts: list[Cut] = []
    has_prompts = False
    in_table = False
    number = 0
    while number < len(texts):
        line = texts[number].lstrip()
        if prompts[number] and not has_prompts:
            has_prompts = True
            reader.strip_prompts()
            if is_a_shells(prompts[number]):
                cuts = []
        in_table = bool(line) and (in_table or appearance.starts_table(line))
        if not prompts[number] and (has_prompts or is_output):
            number += 1
        elif comment_end := reader.end_of_comment(number):
            number = comment_end
        elif not prompts[number] and reader.is_like_output(number, in_table):
            cuts.append(Cut(Command(line, reader.dialect_at(number)), range(number, number + 1), is_doubtful=True))
            number += 1
        else:
            number = _cut_command(reader, number, cuts)
    return [cut._replace(command=part) for cut in cuts for part in statements(_as_meant(cut.command))]


def _cut_command(reader: "CodeReader", first: int, cuts: list[Cut]) -> int:
    """Adds the command that starts in the line `first`, and gives the line after it."""
    command, end = reader.command_at(first)
    if is_stray_closer(command.source) and cuts and not reader.has_prompt(first):
        # Its block was not indented, so all of the paragraph may be inside it.
        end = reader.end_of_closers(end)
        while cuts and cuts[-1].lines.stop == first:
            first = cuts.pop().lines.start
        command = Command(reader.lines.text(first, end), reader.dialect_at(first))
    is_data = command.dialect is Dialect.OTHER and appearance.is_data(command.source)
    is_english = reader.has_root_prompt(first) and not appearance.is_surely_command(command.source)
    cuts.append(Cut(command, range(first, end), is_doubtful=is_data or (is_english and reader.has_other_prompts)))
    return end


class CodeReader:
    """Reads one command at a time, for a runbook's code and for a proposal alike."""

    def __init__(self, texts: list[str], prompts: list[str], language: str) -> None:
        self._texts = texts
        self._prompts = prompts
        self._labelled = DIALECTS.get(language)
        self._is_session = language in SESSIONS
        self._is_foreign = bool(language) and not self._labelled and language not in SESSIONS | PLAIN_TEXT
        if not self._labelled and not self._is_foreign and any(map(appearance.is_powershell, texts)):
            self._labelled = Dialect.WINDOWS
        self.has_other_prompts = any(prompt.strip() not in ("", "#") for prompt in prompts)
        self._stripped = [PromptedLine("", text) for text in texts]
        self.lines = Lines(self._stripped)

    def strip_prompts(self) -> None:
        """Until the first prompt is met, a line that looks like one is inside a string or a here-document."""
        self._stripped = without_prompts(self._texts, self._prompts)
        self.lines = Lines(self._stripped)

    def has_prompt(self, number: int) -> bool:
        return bool(self._prompts[number])

    def has_root_prompt(self, number: int) -> bool:
        return self._prompts[number].strip() == "#"

    def dialect_at(self, number: int) -> Dialect:
        prompt, text = self._stripped[number]
        dialect = appearance.dialect_of(text.lstrip(), prompt, self._labelled)
        if self._is_foreign and dialect is Dialect.SHELL and not prompt and not text.endswith("\\"):
            return dialect if appearance.is_like_command(text.lstrip()) else Dialect.OTHER
        return dialect

    def end_of_comment(self, first: int) -> int | None:
        """The line after a comment or a blank line. None if the line has code."""
        text = self._stripped[first].text.lstrip()
        if not text or _COMMENT.match(text) or (text.startswith("--") and self._labelled is Dialect.SQL):
            return first + 1
        ending = _BLOCK_COMMENT_ENDS.get(text[:2])
        if ending is None:
            return None
        for number in range(first, len(self._texts)):
            if ending in self._texts[number]:
                return number + 1 if self._texts[number].endswith(ending) else None
        return len(self._texts)

    def end_of_closers(self, first: int) -> int:
        """The line after the paragraph's last `end` or closing bracket, from `first` on."""
        end = number = first
        while number < len(self._texts) and self._texts[number]:
            number += 1
            if is_stray_closer(self._texts[number - 1].lstrip()):
                end = number
        return end

    def is_like_output(self, number: int, in_table: bool) -> bool:
        text = self._texts[number].lstrip()
        following = "".join(self._texts[number + 1 : number + 2])
        goes_on = following.strip() == "{" or MORE_ARGUMENTS.match(following)
        if self._is_foreign or is_stray_closer(text) or goes_on:
            return False
        if in_table:
            return not appearance.is_surely_command(text) and not text.endswith((";", "\\"))
        is_code = self._labelled is not None and (self._labelled.is_query or text.startswith(("'", '"')))
        return not is_code and appearance.is_like_output(text)

    def command_at(self, first: int) -> tuple[Command, int]:
        """The command that starts in a line, and the line after it."""
        dialect = self.dialect_at(first)
        if dialect is Dialect.SQL and (self._labelled is not Dialect.SQL or self.has_prompt(first)):
            end = self.lines.end_of_unlabelled_sql(first)
        else:
            # In a script or at a terminal, indentation is only for the eye.
            is_unknown = dialect is Dialect.OTHER or not (self._labelled or self._is_session)
            end = self.lines.end_of_command(first, dialect, by_indentation=is_unknown and not self.has_prompt(first))
        return Command(self.lines.text(first, end), dialect), end


def _root_prompt(text: str) -> str:
    margin, prompt, command = text.partition("# ")
    return margin + prompt if not margin.strip() and appearance.is_like_command(command) else ""


def _has_root_prompts(texts: list[str], prompts: list[str], language: str) -> bool:
    """`# ` starts a comment in a script, but is root's prompt in a session, where the other lines are output."""
    commands = [text.lstrip()[2:] for text in texts if _root_prompt(text)]
    if not commands:
        return False
    if any(prompts) or (language in SESSIONS and _root_prompt(texts[0]) and appearance.is_surely_command(commands[0])):
        return True
    others = [text.lstrip() for text in texts if text and not text.lstrip().startswith("#")]
    if not others:
        return True
    return appearance.is_like_output(others[0]) and not any(map(appearance.is_surely_command, others))


def _as_meant(command: Command) -> Command:
    """With the backslashes that the author left out, and without one that leads nowhere."""
    source, dialect = command
    if not dialect.is_shell:
        return command
    escape = "`" if dialect is Dialect.WINDOWS else "\\"
    source = source.removesuffix(" " + escape)
    if "\n" not in source:
        return Command(source, dialect)
    if dialect is Dialect.WINDOWS:
        source = source.replace(" \\\n", " `\n")
    mended = []
    position = 0
    for piece in scan(source, dialect):
        position += len(piece.text)
        lacks_escape = piece.kind is Kind.NEWLINE and piece.depth == 0 and MORE_ARGUMENTS.match(source, position)
        mended.append(f" {escape}\n" if lacks_escape else piece.text)
    return Command("".join(mended), dialect)
