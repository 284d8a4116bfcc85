"""The prompts of a session that was pasted into a page."""

import re
from typing import NamedTuple

# No command starts like one of these.
_UNMISTAKABLE = r"""
    (?: [$%❯➜»] | \$> | >>> | \[[^\]]{1,80}(?<!\ )\](?:\ ?\$|[\#%>])
      | [\w.-]++@[\w.-]++(?::[^\s$\#%>]*+|\ [^\s$\#%>]++)?\ ?[$\#%>]
      | (?:ba|z)?sh-[\d.]++[$\#] | (?:mysql|sqlite|redis|mongo)> | \w++=[*!]?[\#>] | [\d.]++:\d++(?:\[\d+\])?> )\ ++
  | (?: (?:\[[^\]]{1,80}\]:\ )?PS(?:\ [^>]{1,200})?> | [A-Za-z]:\\[^><|]{0,200}(?<!\ )> )\ *+"""
# Any other word that ends in a prompt's sign: `gpg>`, `irb(main):001:0>`, `switch(config)#`, `db-1 $`.
_LIKELY = r"""
    (?: (?!\d++>)[\w/~:][\w@:.~/()\[\]-]{0,120}+(?<!-)[$\#>] | [\w/~][\w@:.~/-]{0,120}+\ ++\$
      | MariaDB\ \[\S{1,80}\]> | irb\(\w+\):[\d:]++\* | \[\d+\]\ pry\(\S{1,80}\)>
      | In\ \[\d+\]: | ~ | >>?(?!\ +[/~$]) )\ ++"""
_ENVIRONMENT = r"(?:\([\w.-]{1,80}\)\ ?)?"
_PROMPT = re.compile(f"{_ENVIRONMENT}(?:{_UNMISTAKABLE}|{_LIKELY})", re.VERBOSE)
_UNMISTAKABLE_PROMPT = re.compile(f"{_ENVIRONMENT}(?:{_UNMISTAKABLE})", re.VERBOSE)
# With one of these in it, what looks like a prompt is a command: `[ x; reboot; ]$ ls`.
_NEVER_IN_PROMPT = re.compile(r"[;|&`]|\$\(")
# What a shell, PowerShell, Python, psql and mysql show while they wait for the rest of a command.
_SECOND_PROMPT = re.compile(r"""(?:>>?|\.\.\.|\w++[-('"][*!]?[#>]| *+->)(?: |$)""")
_SHELL_PROMPT = re.compile(r".*[$%❯➜»] *|.*@.*|.*PS[ >].*|[A-Za-z]:\\.*|\$> *")


class PromptedLine(NamedTuple):
    # Empty if it has none, or only the second prompt that stands before the rest of a command.
    prompt: str
    text: str


def prompt_of(line: str) -> str:
    """The prompt that the line starts with, with the spaces around it, or else nothing."""
    found = _PROMPT.match(line, len(line) - len(line.lstrip()))
    return line[: found.end()] if found and not _NEVER_IN_PROMPT.search(found[0]) else ""


def is_unmistakable(prompt: str) -> bool:
    return _UNMISTAKABLE_PROMPT.fullmatch(prompt.lstrip()) is not None


def is_a_shells(prompt: str) -> bool:
    """Otherwise it is the prompt of a program, which an earlier line may have started."""
    return _SHELL_PROMPT.fullmatch(prompt.lstrip()) is not None


def without_prompts(lines: list[str], prompts: list[str]) -> list[PromptedLine]:
    """`prompts` has each line's own. A second prompt counts only in the lines straight after a first."""
    stripped = []
    margin: int | None = None
    for line, prompt in zip(lines, prompts, strict=True):
        second = None if margin is None else _SECOND_PROMPT.match(line, margin)
        if second:
            stripped.append(PromptedLine(prompt, line[second.end() :]))
            continue
        stripped.append(PromptedLine(prompt, line[len(prompt) :]))
        margin = len(line) - len(line.lstrip()) if prompt else None
    return stripped
