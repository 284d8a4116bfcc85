"""Which files, other than its pages, a source may serve as includes and attachments."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from runbook_gateway.globs import path_matches
from runbook_gateway.ids import nfc
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.ignoring import IgnoreRules
from runbook_gateway.sources.trees import File, Tree, lies_in, may_follow, relative_to


class ClosedFile(NamedTuple):
    """A file that exists, and is never served."""

    path: str
    real: str
    # The rest of a sentence that starts with its name.
    reason: str


@dataclass(frozen=True)
class FileScope:
    settings: SourceSettings
    tree: Tree
    folder: str
    # As of the load, and as of now. A commit has no ignored files.
    ignore_rules: IgnoreRules | None = field(default=None, compare=False)
    current_ignore_rules: Callable[[], IgnoreRules] | None = field(default=None, compare=False)

    def excludes(self, path: str) -> bool:
        """Whether `exclude` names the file. Outside the folder, a glob may start at the folder or at the root."""
        globs = self.settings.exclude
        if not globs:
            return False
        inside = relative_to(self.folder, path)
        if inside is not None:
            return path_matches(nfc(inside), globs)
        return path_matches(nfc(path), [_from_root(glob, nfc(self.folder)) for glob in globs])

    def includable(self, path: str) -> File | ClosedFile | None:
        """Gives what an include finds at `path`. Raises GitError."""
        file = self.tree.file(path) if lies_in("", path) else None
        if file is None:
            return None
        reason = self.why_closed(file.path) or self.why_closed(file.real)
        return ClosedFile(file.path, file.real, reason) if reason else file

    def why_closed(self, path: str) -> str | None:
        """Judged by the name alone, as the rest of a sentence that starts with it. Raises GitError."""
        if not lies_in("", path):
            return "lies outside the repository"
        inside = relative_to(self.folder, path)
        if not may_follow("" if inside is None else self.folder, path):
            return "is a hidden file"
        if self.excludes(path):
            return "is under `exclude`"
        if self.ignore_rules and self.ignore_rules.ignores(path):
            return "is ignored by Git"
        return None

    def attachment(self, path: str) -> File | None:
        """`path` is where a runbook's link leads, and never comes from a request."""
        if not self._may_be_attached(path):
            return None
        file = self.tree.file(path)
        if file is None or (file.real != path and not self._may_be_attached(file.real)):
            return None
        return file

    def _may_be_attached(self, path: str) -> bool:
        is_in_bounds = lies_in(self.folder, path) or (lies_in("", path) and path_matches(path, self.settings.files))
        return is_in_bounds and not self.why_closed(path)

    def is_ignored_now(self, file: File) -> bool:
        """The load knows nothing of files that were made after it. Raises GitError."""
        if self.current_ignore_rules is None:
            return False
        rules = self.current_ignore_rules()
        return rules.ignores(file.path) or rules.ignores(file.real)


def _from_root(glob: str, folder: str) -> str:
    """Turns `../secrets/**`, written from the folder docs/runbooks, into `/docs/secrets/**`. Leaves others alone."""
    negation = "!" if glob.startswith("!") else ""
    written = glob.removeprefix("!").removeprefix("./").removeprefix("/")
    if not written.startswith("../"):
        return glob
    plain_folder = re.sub(r"[*?[\\]", r"\\\g<0>", folder)
    return negation + "/" + posixpath.normpath(posixpath.join(plain_folder, written))
