"""CODEOWNERS, in GitHub's form and in GitLab's, which adds sections."""

import re
from dataclasses import dataclass

from runbook_gateway.globs import path_matches

# The first that exists counts. GitHub looks in the first three, and GitLab in the last three.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
MAX_BYTES = 3 * 1024 * 1024
_SECTION = re.compile(r"\^?\[(?P<name>[^\]]+)\](?:\[\d+\])?(?P<owners>\s.*)?")
_WORD = re.compile(r"(?:\\.|\S)+")


@dataclass(frozen=True)
class _Rule:
    pattern: str
    owners: tuple[str, ...]

    @property
    def is_exception(self) -> bool:
        return self.pattern.startswith("!")

    def matches(self, path: str, is_gitlab: bool) -> bool:
        pattern = self.pattern.removeprefix("!")
        # On GitLab a pattern with no slash in front matches at any depth, even one with a slash inside.
        if is_gitlab and not pattern.startswith("/"):
            pattern = "**/" + pattern
        # Looking for its longest plain run first spares compiling nearly every pattern.
        if max(re.split(r"\[.*\]|[*?\\/]", pattern), key=len) not in path:
            return False
        try:
            if not path_matches(path, [pattern]):
                return False
            # Unlike in .gitignore, docs/* does not reach into the folders of docs.
            return not (pattern.endswith("/*") and path_matches(path, [pattern + "/*"]))
        except ValueError:
            return False


@dataclass(frozen=True)
class CodeOwners:
    # Each section's rules, in the order of the file.
    sections: tuple[tuple[_Rule, ...], ...]
    is_gitlab: bool

    @classmethod
    def parse(cls, text: str, is_gitlab: bool) -> "CodeOwners":
        sections: dict[str, list[_Rule]] = {"": []}
        rules = sections[""]
        defaults: tuple[str, ...] = ()
        for line in map(str.strip, text.splitlines()):
            section = _SECTION.fullmatch(line)
            if section:
                rules = sections.setdefault(section["name"].lower(), [])
                defaults = _owners(section["owners"] or "")
            elif line and not line.startswith("#"):
                pattern = _WORD.findall(line)[0]
                rules.append(_Rule(pattern, _owners(line[len(pattern) :]) or defaults))
        return cls(tuple(map(tuple, sections.values())), is_gitlab or len(sections) > 1)

    def of(self, path: str) -> tuple[str, ...]:
        """In each section the last rule that matches decides, and the sections add up."""
        owners: list[str] = []
        for rules in self.sections:
            matching = [rule for rule in rules if rule.matches(path, self.is_gitlab)]
            if matching and not any(rule.is_exception for rule in matching):
                owners += matching[-1].owners
        return tuple(dict.fromkeys(owners))


def _owners(text: str) -> tuple[str, ...]:
    return tuple(word for word in text.partition("#")[0].split() if "@" in word)
