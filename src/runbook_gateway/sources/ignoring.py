"""Which files of a working tree Git ignores: by asking Git or, where it cannot run, by reading its rules."""

import os
import posixpath
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol

from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.sources.git import YES_OR_NO, Repository, pathspec, split_at_nul
from runbook_gateway.sources.probes import Probes
from runbook_gateway.sources.trees import lies_in

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreRules(Protocol):
    def ignores(self, path: str) -> bool:
        """`path` is from the tree's root. A folder's ends in a slash."""


def folders_above(path: str) -> Iterator[str]:
    """Outermost first, each with a slash at the end: "", "a/" and "a/b/" for a/b/c."""
    yield ""
    for position, letter in enumerate(path[:-1]):
        if letter == "/":
            yield path[: position + 1]


def is_ignored_folder(repository: Repository, folder: str) -> bool:
    return bool(folder and repository.run("check-ignore", "--", "./" + folder, accepted=YES_OR_NO))


class WorkingTreeRules:
    """Git is asked once for each place, so a file must have been found before its place is first asked about."""

    def __init__(self, repository: Repository, home: str, probes: Probes) -> None:
        """Most paths will lie in the folder `home`."""
        self._repository = repository
        self._home = home
        self._probes = probes
        self._listings: dict[str, frozenset[str]] = {}
        self._nested: dict[str, WorkingTreeRules] = {}
        self._judges: dict[str, Callable[[str], bool]] = {}

    def ignores(self, path: str) -> bool:
        """Raises GitError."""
        folder = path[: path.rfind("/", 0, -1) + 1]
        if folder not in self._judges:
            self._judges[folder] = self._judge_for(folder, path)
        return self._judges[folder](path)

    def _judge_for(self, folder: str, path: str) -> Callable[[str], bool]:
        """Who decides about the names in the folder that holds `path`."""
        root = self._repository.root
        self._probes.look_at(os.path.join(root, folder, ".gitignore"))
        # The home folder and those above it are known not to be ignored, and need no listing.
        if not (self._home + "/").startswith(folder) and self.ignores(folder):
            return lambda _: True
        for above in folders_above(path):
            nested = Repository.at(os.path.join(root, above[:-1])) if above else None
            if nested:
                return self._judge_in(nested, above)
        return lambda name: name in self._listing_around(name)

    def _judge_in(self, nested: Repository, place: str) -> Callable[[str], bool]:
        """A submodule has rules of its own, and the outer ones stop at its door."""
        if place not in self._nested:
            self._nested[place] = WorkingTreeRules(nested, "", self._probes)
        return lambda name: self._nested[place].ignores(name[len(place) :])

    def _listing_around(self, path: str) -> frozenset[str]:
        """Ignored files, and ignored folders with a slash at the end."""
        place = self._home if lies_in(self._home, path) else path.partition("/")[0]
        if place not in self._listings:
            options = "-z", "--others", "--ignored", "--exclude-standard", "--directory"
            listing = self._repository.run("ls-files", *options, "--", pathspec(place))
            self._listings[place] = frozenset(split_at_nul(listing))
        return self._listings[place]


class ReadingRules:
    """Without Git's index, a file that was added in spite of a rule counts as ignored."""

    def __init__(self, root: str, probes: Probes, prefix: str = "") -> None:
        """Paths will be given from the folder `prefix` under `root`."""
        self._root = root
        self._prefix = prefix
        self._probes = probes
        self._rules: dict[str, GitIgnoreSpec | None] = {}
        self._verdicts = {"": False}

    @classmethod
    def for_folder(cls, folder: str, probes: Probes) -> "ReadingRules":
        """With the rules of the repository around `folder`, unless they ignore the whole of it."""
        repository = Repository.around(folder)
        if repository and repository.root != folder:
            prefix = path_from(repository.root, folder) + "/"
            rules = cls(repository.root, probes, prefix)
            if not rules._ignores(prefix):
                return rules
        return cls(folder, probes)

    def ignores(self, path: str) -> bool:
        """Raises OSError."""
        return self._ignores(self._prefix + path)

    def _ignores(self, path: str) -> bool:
        if path not in self._verdicts:
            folders = list(folders_above(path))
            # Git does not look inside an ignored folder, so no rule there can make an exception.
            self._verdicts[path] = self._ignores(folders[-1]) or self._matches(path, folders)
        return self._verdicts[path]

    def _matches(self, path: str, folders: list[str]) -> bool:
        # The rules nearest to the file decide.
        for folder in reversed(folders):
            rules = self._rules_in(folder)
            verdict = rules.check_file(path[len(folder) :]).include if rules else None
            if verdict is not None:
                return verdict
        return False

    def _rules_in(self, folder: str) -> "GitIgnoreSpec | None":
        if folder not in self._rules:
            files = [posixpath.join(self._root, folder, ".gitignore")]
            if not folder and Repository.at(self._root):
                settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
                files = [f"{settings}/git/ignore", f"{self._root}/.git/info/exclude", *files]
            self._rules[folder] = _compiled([line for file in files for line in self._lines_of(file)])
        return self._rules[folder]

    def _lines_of(self, path: str) -> list[str]:
        if self._probes.look_at(path) is None:
            return []
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            return file.read().splitlines()


def _compiled(lines: list[str]) -> "GitIgnoreSpec | None":
    if not lines:
        return None
    from pathspec import GitIgnoreSpec  # most folders have no rules, and need not pay for the import

    usable = []
    for line in lines:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            continue  # for Git, a malformed rule matches nothing
        usable.append(line)
    return GitIgnoreSpec.from_lines(usable)
