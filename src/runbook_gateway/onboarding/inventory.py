"""One walk through a repository, to list what could matter to `init`."""

import os
import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property

from runbook_gateway.generators.table import HIDDEN_SETTINGS
from runbook_gateway.ids import is_markdown
from runbook_gateway.sources import git
from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.sources.git import SUBMODULE_MODE, Repository, split_at_nul
from runbook_gateway.sources.ignoring import IgnoreRules, ReadingRules, WorkingTreeRules, is_ignored_folder
from runbook_gateway.sources.probes import Probes
from runbook_gateway.sources.trees import is_hidden_name, relative_to

_VENDORED = re.compile(
    r"_?vendor(ed)?|(third|3rd)[-_]?party|node_modules|bower_components|site-packages|venv", re.IGNORECASE
)
_HIDDEN_BUT_SEARCHED = (".github", ".gitlab", ".runbooks", *HIDDEN_SETTINGS)
_MAX_FILE_BYTES = 32 * 1024 * 1024


@dataclass
class Inventory:
    """Paths are from `root`, with forward slashes. Nothing that Git ignores is listed."""

    root: str
    files: list[str] = field(default_factory=list)
    # Folders that were not looked into.
    vendored: list[str] = field(default_factory=list)
    absent_submodules: list[str] = field(default_factory=list)

    @cached_property
    def pages(self) -> list[str]:
        return list(filter(is_markdown, self.files))

    def read(self, path: str) -> bytes:
        """Empty if it cannot be read. Whatever is wrong with a file that matters, `check` will say."""
        try:
            with open(os.path.join(self.root, path), "rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, _MAX_FILE_BYTES))
        except OSError:
            return b""

    def text(self, path: str) -> str:
        return self.read(path).decode("utf-8-sig", errors="replace")

    def has_pages_in(self, folder: str) -> bool:
        return any(any(map(is_markdown, names)) for _, _, names in os.walk(os.path.join(self.root, folder)))


def take_inventory(root: str) -> Inventory:
    """`root` is a real path. Raises GitError."""
    repository = Repository.around(root) if git.is_installed() else None
    if repository and is_ignored_folder(repository, path_from(repository.root, root)):
        repository = None
    inventory = Inventory(root)
    if repository is None:
        _walk(inventory, ReadingRules.for_folder(root, Probes()), home="")
        return inventory

    home = path_from(repository.root, root)
    _walk(inventory, WorkingTreeRules(repository, home, Probes()), home)
    for submodule in _submodules(repository):
        inside = relative_to(home, submodule)
        if inside and not Repository.at(os.path.join(root, inside)):
            inventory.absent_submodules.append(inside)
    return inventory


def _walk(inventory: Inventory, rules: IgnoreRules, home: str) -> None:
    """`home` is where the inventory's root lies, as `rules` see it."""
    for absolute, subfolders, names in os.walk(inventory.root):
        folder = path_from(inventory.root, absolute)
        for name in filter(_is_usable, names):
            path = posixpath.join(folder, name)
            if _is_plain_file(os.path.join(absolute, name)) and not rules.ignores(posixpath.join(home, path)):
                inventory.files.append(path)

        to_visit = []
        for name in filter(_is_usable, subfolders):
            path = posixpath.join(folder, name)
            if rules.ignores(posixpath.join(home, path) + "/"):
                continue
            if _VENDORED.fullmatch(name):
                inventory.vendored.append(path)
            else:
                to_visit.append(name)
        subfolders[:] = to_visit
    inventory.files.sort()
    inventory.vendored.sort()


def _is_usable(name: str) -> bool:
    # A name that is not UTF-8, or has a line break in it, cannot be written into a glob.
    if re.search("[\n\r\ud800-\udfff]", name):
        return False
    return name in _HIDDEN_BUT_SEARCHED or not is_hidden_name(name)


def _is_plain_file(path: str) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)


def _submodules(repository: Repository) -> list[str]:
    rows = split_at_nul(repository.run("ls-files", "--stage", "-z"))
    return [row.partition("\t")[2] for row in rows if row.startswith(SUBMODULE_MODE)]
