"""Cutting a proposal into its commands. All of it may be run, so none of it is ever taken for output."""

import re
from functools import lru_cache

from runbook_gateway.documents.commands.code_blocks import CodeReader
from runbook_gateway.documents.commands.lines import statements
from runbook_gateway.documents.commands.prompts import is_unmistakable, prompt_of, without_prompts
from runbook_gateway.documents.commands.syntax import Command

# An interactive zsh has no comments, and would act on these.
_ACTS_IN_COMMENT = re.compile(r"[;|&<>`]|\$\(")
# After a backslash or a backtick, a space stops the line from being continued.
_TRAILING_SPACE = re.compile(r"(?<![\\` \t])[ \t]++$", re.MULTILINE)


def as_it_will_run(proposed: str, cited: str = "") -> str:
    """Without prompts. `reboot> ls` only looks as if it had one, so a doubtful one counts only if `cited` has it."""
    lines = _TRAILING_SPACE.sub("", proposed.replace("\r\n", "\n")).strip("\n").split("\n")
    prompts = [_prompt(line, cited) for line in lines]
    if len(lines) == 1 and not prompts[0]:
        line = lines[0].lstrip(" \t")
        return re.sub(r"^[#>] +", "", line) if line.startswith("#") or prompt_of(line) else line
    # Without a first prompt, what looks like one is a redirection, or part of a here-document.
    first = next((number for number, line in enumerate(lines) if not line.lstrip().startswith("#")), 0)
    if prompts[first]:
        lines = [line.text for line in without_prompts(lines, prompts)]
    margin = len(lines[0]) - len(lines[0].lstrip(" \t"))
    return "\n".join(line[:margin].lstrip(" \t") + line[margin:] for line in lines)


def _prompt(line: str, cited: str) -> str:
    prompt = prompt_of(line)
    return prompt if prompt and (is_unmistakable(prompt) or prompt.strip() + " " in cited) else ""


def split_proposal(proposed: str, language: str = "sh", cited: str = "") -> list[Command]:
    """Its commands, told apart as in a block of that language. A comment goes if it is harmless, or in `cited`."""
    lines = as_it_will_run(proposed, cited).split("\n")
    reader = CodeReader(lines, [""] * len(lines), language)
    commands = []
    number = 0
    while number < len(lines):
        end = reader.end_of_comment(number)
        if end is None or not _may_go(lines[number:end], cited):
            command, end = reader.command_at(number)
            commands += statements(command)
        number = end
    return commands


def _may_go(comment: list[str], cited: str) -> bool:
    """To a shell, the lines between `/*` and `*/` are commands."""
    first = comment[0].strip()
    if first.startswith(("/*", "<#")):
        return "".join("".join(comment).split()) in _without_spaces(cited)
    return not _ACTS_IN_COMMENT.search(first) or first in cited


@lru_cache(maxsize=1)
def _without_spaces(text: str) -> str:
    return "".join(text.split())
