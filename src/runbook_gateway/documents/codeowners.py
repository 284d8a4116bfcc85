"""CODEOWNERS, in GitHub's form and in GitLab's, which adds sections."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from glob import escape as glob_escape

# The first that exists counts. GitHub looks in the first three, and GitLab in the last three.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
MAX_BYTES = 3 * 1024 * 1024
_SECTION = re.compile(r"\^?\[(?P<name>[^\]]+)\](?:\[\d+\])?(?P<owners>\s.*)?")
_WORD = re.compile(r"(?:\\.|\S)+")
_ANY_FOLDERS = "**"

# A pattern from the repository's root, cut at its slashes. It names files, and never the folders above them.
_Glob = tuple[str, ...]


@dataclass(frozen=True)
class _Rule:
    globs: tuple[_Glob, ...]
    owners: tuple[str, ...]
    # Every path that it matches holds this, and looking for it first rules out nearly every rule.
    plain_run: str
    is_exception: bool

    def matches(self, path: str) -> bool:
        return self.plain_run in path and any(_fits(glob, path.split("/")) for glob in self.globs)


@dataclass(frozen=True)
class CodeOwners:
    # Each section's rules, in the order of the file.
    sections: tuple[tuple[_Rule, ...], ...]

    @classmethod
    def parse(cls, text: str, is_gitlab: bool | None) -> "CodeOwners":
        """Where the forge is unknown, `is_gitlab` is None, and a file with sections is taken for GitLab's."""
        lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
        if is_gitlab is None:
            is_gitlab = any(map(_SECTION.fullmatch, lines))
        return cls(_gitlab_sections(lines) if is_gitlab else (_github_rules(lines),))

    def of(self, path: str) -> tuple[str, ...]:
        """In each section the last rule that matches decides, and the sections add up."""
        owners: list[str] = []
        for rules in self.sections:
            matching = [rule for rule in rules if rule.matches(path)]
            if matching and not any(rule.is_exception for rule in matching):
                owners += matching[-1].owners
        return tuple(dict.fromkeys(owners))


def _github_rules(lines: list[str]) -> tuple[_Rule, ...]:
    rules = []
    for line in lines:
        pattern = _WORD.findall(line)[0]
        # GitHub skips a line that has .gitignore's exceptions or ranges.
        if not pattern.startswith("!") and "[" not in re.sub(r"\\.", "", pattern):
            owners = _owners(line[len(pattern) :].partition("#")[0])
            rules.append(_Rule(_github_globs(pattern), owners, _plain_run(pattern), is_exception=False))
    return tuple(rules)


def _github_globs(pattern: str) -> tuple[_Glob, ...]:
    """As in .gitignore, except that docs/* does not reach into the folders of docs."""
    glob = _parts(pattern)
    if "/" not in pattern.removesuffix("/"):
        glob = (_ANY_FOLDERS, *glob)
    below = (*glob, _ANY_FOLDERS, "*")
    if pattern.endswith(("/", _ANY_FOLDERS)):
        return (below,)
    return (glob,) if pattern.endswith("/*") else (glob, below)


def _gitlab_sections(lines: list[str]) -> tuple[tuple[_Rule, ...], ...]:
    sections: dict[str, list[_Rule]] = {"": []}
    rules = sections[""]
    defaults: tuple[str, ...] = ()
    for line in lines:
        section = _SECTION.fullmatch(line)
        if section:
            rules = sections.setdefault(section["name"].lower(), [])
            defaults = _owners(section["owners"] or "")
            continue
        written = _WORD.findall(line)[0]
        pattern = written.removeprefix("!")
        # GitLab has no comments at the end of a line, so an owner who is named there counts.
        owners = _owners(line[len(written) :]) or defaults
        rules.append(_Rule((_gitlab_glob(pattern),), owners, _plain_run(pattern), is_exception=written != pattern))
    return tuple(map(tuple, sections.values()))


def _gitlab_glob(pattern: str) -> _Glob:
    """It matches at any depth unless a slash leads it, and names a folder only if a slash ends it."""
    glob = _parts(pattern)
    if not pattern.startswith("/"):
        glob = (_ANY_FOLDERS, *glob)
    return (*glob, _ANY_FOLDERS, "*") if pattern.endswith("/") else glob


def _parts(pattern: str) -> _Glob:
    """Gives them as `fnmatch` spells them, which has no backslash and no [^…]."""
    pattern = re.sub(r"\\(.)", lambda escape: glob_escape(escape[1]), pattern.replace("[^", "[!"))
    return tuple(part for part in pattern.split("/") if part)


def _plain_run(pattern: str) -> str:
    return max(re.split(r"\[.*\]|[*?\\/]", pattern), key=len)


def _fits(glob: _Glob, names: list[str]) -> bool:
    # How many of the names the parts so far can have used up.
    used = {0}
    for position, part in enumerate(glob):
        if part == _ANY_FOLDERS and position < len(glob) - 1:
            used = set(range(min(used), len(names)))
        else:
            used = {count + 1 for count in used if count < len(names) and fnmatchcase(names[count], part)}
        if not used:
            return False
    return len(names) in used


def _owners(text: str) -> tuple[str, ...]:
    return tuple(word for word in text.split() if "@" in word)
