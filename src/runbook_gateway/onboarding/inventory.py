"""One walk through a repository, to list what could matter to `init`."""

import os
import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property

from runbook_gateway.generators.table import HIDDEN_SETTINGS
from runbook_gateway.ids import is_markdown
from runbook_gateway.onboarding.folders import paths_from
from runbook_gateway.sources import git
from runbook_gateway.sources.disk_tree import path_from
from runbook_gateway.sources.git import SUBMODULE_MODE, Repository, split_at_nul
from runbook_gateway.sources.ignoring import IgnoreRules, ReadingRules, WorkingTreeRules
from runbook_gateway.sources.trees import is_hidden_name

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
    inventory = Inventory(root)
    repository = Repository.around(root) if git.is_installed() else None
    if repository:
        home = path_from(repository.root, root)
        rules = WorkingTreeRules(repository, (home,))
        # A folder that Git ignores as a whole is looked at as if it lay outside the repository.
        if not home or not rules.ignores(home + "/"):
            _walk(inventory, rules, home)
            inventory.absent_submodules = _absent_submodules(repository, home)
            return inventory
    _walk(inventory, ReadingRules.for_folder(root), home="")
    return inventory


def _walk(inventory: Inventory, rules: IgnoreRules, home: str) -> None:
    """It goes down a level at a time, to ask Git once for each. `home` is where the root lies, as `rules` see it."""
    folders = [""]
    while folders:
        found = [path for folder in folders for path in _listing(inventory.root, folder)]
        ignored = rules.ignored_among(posixpath.join(home, path) for path in found)
        folders = []
        for path in found:
            if posixpath.join(home, path) in ignored:
                continue
            folder = path.removesuffix("/")
            if not path.endswith("/"):
                inventory.files.append(path)
            elif _VENDORED.fullmatch(posixpath.basename(folder)):
                inventory.vendored.append(folder)
            else:
                folders.append(folder)
    inventory.files.sort()
    inventory.vendored.sort()


def _listing(root: str, folder: str) -> list[str]:
    """A subfolder's path ends in a slash. Symbolic links are passed over, and so is a folder that cannot be read."""
    try:
        items = [item for item in os.scandir(os.path.join(root, folder)) if _is_usable(item.name)]
    except OSError:
        return []
    names = [item.name for item in items if item.is_file(follow_symlinks=False)]
    names += [item.name + "/" for item in items if item.is_dir(follow_symlinks=False)]
    return [posixpath.join(folder, name) for name in names]


def _is_usable(name: str) -> bool:
    # A name that is not UTF-8, or has a line break in it, cannot be written into a glob.
    if re.search("[\n\r\ud800-\udfff]", name):
        return False
    return name in _HIDDEN_BUT_SEARCHED or not is_hidden_name(name)


def _absent_submodules(repository: Repository, home: str) -> list[str]:
    rows = split_at_nul(repository.run("ls-files", "--stage", "-z"))
    submodules = [row.partition("\t")[2] for row in rows if row.startswith(SUBMODULE_MODE)]
    return paths_from(home, [path for path in submodules if not Repository.at(os.path.join(repository.root, path))])
