"""Which files of a working tree Git ignores: by asking Git or, where it cannot run, by reading its rules."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from runbook_gateway.paths import folders_above
from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.sources.git import YES_OR_NO, Repository, split_at_nul
from runbook_gateway.sources.probes import Probes
from runbook_gateway.sources.tracking import TrackedFiles

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class IgnoreRules(ABC):
    """Paths are from the tree's root, and a folder's ends in a slash. Methods raise GitError and OSError."""

    @abstractmethod
    def ignored_among(self, paths: Iterable[str]) -> set[str]: ...

    @abstractmethod
    def have_changed(self) -> bool:
        """Whether any answer so far may be out of date."""

    @abstractmethod
    def afresh(self) -> "IgnoreRules":
        """Gives the rules as they are now."""

    def ignores(self, path: str) -> bool:
        return bool(self.ignored_among([path]))

    def tracks(self, path: str) -> bool:
        return False

    def leaves_out(self, path: str) -> bool:
        """Whether a sparse checkout keeps this file, or files of this folder, off the disk."""
        return False


class WorkingTreeRules(IgnoreRules):
    """Git never ignores a tracked file, so it is asked only about the others, and about each of those once."""

    def __init__(self, repository: Repository, homes: tuple[str, ...]) -> None:
        self.tracked = TrackedFiles(repository, homes)
        self._repository = repository
        self._homes = homes
        self._rule_files = Probes()
        self._has_asked = False
        self._verdicts: dict[str, bool] = {}
        # By folder: the outermost symbolic link or nested repository on the way to it, if there is one.
        self._doors: dict[str, str | None] = {"": None}
        self._nested: dict[str, WorkingTreeRules] = {}

    def have_changed(self) -> bool:
        if self._rule_files.have_changed() or self.tracked.have_changed():
            return True
        return any(rules.have_changed() for rules in self._nested.copy().values())

    def afresh(self) -> "WorkingTreeRules":
        return WorkingTreeRules(self._repository, self._homes)

    def tracks(self, path: str) -> bool:
        door = self._door_before(path)
        if door is None:
            return self.tracked.has(path)
        if not self.tracked.has(door.removesuffix("/")):
            return False
        return door not in self._nested or self._nested[door].tracks(path.removeprefix(door))

    def leaves_out(self, path: str) -> bool:
        return self.tracked.leaves_out(path)

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        paths = list(paths)
        by_door = defaultdict(list)
        for path in paths:
            if path not in self._verdicts:
                by_door[self._door_before(path)].append(path)
        for door, new in by_door.items():
            ignored = self._behind(door, new) if door else self._ask_git(new)
            self._verdicts.update({path: path in ignored for path in new})
        return {path for path in paths if self._verdicts[path]}

    def _behind(self, door: str, paths: list[str]) -> set[str]:
        """Git looks behind no link, and the outer rules stop at a nested repository, which has its own."""
        if self.ignores(door):
            return set(paths)
        if door not in self._nested:
            return set()
        ignored = self._nested[door].ignored_among(path.removeprefix(door) for path in paths)
        return {door + path for path in ignored}

    def _door_before(self, path: str) -> str | None:
        folder = path[: path.rfind("/", 0, -1) + 1]
        if folder not in self._doors:
            self._doors[folder] = self._door_before(folder) or self._as_door(folder)
        return self._doors[folder]

    def _as_door(self, folder: str) -> str | None:
        if self.tracked.has(folder):
            return None
        absolute = os.path.join(self._repository.root, folder.removesuffix("/"))
        if os.path.islink(absolute):
            return folder
        if self._rule_files.exists(os.path.join(absolute, ".git")):
            self._nested[folder] = WorkingTreeRules(Repository(absolute), ("",))
            return folder
        return None

    def _ask_git(self, paths: list[str]) -> set[str]:
        # To Git, a link to a folder and a submodule are files. With ./ in front, a leading colon means nothing.
        names = {"./" + path.removesuffix("/"): path for path in paths if not self._is_tracked_here(path)}
        if not names:
            return set()
        self._look_at_rule_files(names.values())
        request = os.fsencode("".join(f"{name}\0" for name in names))
        reply = self._repository.run("check-ignore", "--no-index", "--stdin", "-z", stdin=request, accepted=YES_OR_NO)
        return {names[name] for name in split_at_nul(reply)}

    def _is_tracked_here(self, path: str) -> bool:
        return self.tracked.has(path) or (path.endswith("/") and self.tracked.has(path.removesuffix("/")))

    def _look_at_rule_files(self, paths: Iterable[str]) -> None:
        repository = self._repository
        files = {f"{folder}.gitignore" for path in paths for folder in folders_above(path)}
        if not self._has_asked:
            asking_own = repository.start("rev-parse", "--git-path", "info/exclude", "--git-path", "config")
            asking_users = repository.start("config", "--path", "core.excludesFile")
            files.update(asking_own.text().splitlines())
            files.add(asking_users.text(YES_OR_NO).removesuffix("\n") or _users_rule_file())
            self._has_asked = True
        for file in files:
            self._rule_files.look_at(os.path.join(repository.root, file))


def _users_rule_file() -> str:
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return f"{settings}/git/ignore"


class ReadingRules(IgnoreRules):
    """Without Git's index, a file that was added in spite of a rule counts as ignored."""

    def __init__(self, root: str, prefix: str = "") -> None:
        """Paths will be given from the folder `prefix` under `root`."""
        self._root = root
        self._prefix = prefix
        self._probes = Probes()
        self._rules: dict[str, GitIgnoreSpec | None] = {}
        self._verdicts = {"": False}

    @classmethod
    def for_folder(cls, folder: str) -> "ReadingRules":
        """With the rules of the repository around `folder`, unless they ignore the whole of it."""
        repository = Repository.around(folder)
        if repository and repository.root != folder:
            prefix = path_from(repository.root, folder) + "/"
            rules = cls(repository.root, prefix)
            if not rules._ignores(prefix):
                return rules
        return cls(folder)

    def ignored_among(self, paths: Iterable[str]) -> set[str]:
        return {path for path in paths if self._ignores(self._prefix + path)}

    def have_changed(self) -> bool:
        return self._probes.have_changed()

    def afresh(self) -> "ReadingRules":
        return ReadingRules(self._root, self._prefix)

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
                files = [_users_rule_file(), f"{self._root}/.git/info/exclude", *files]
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
