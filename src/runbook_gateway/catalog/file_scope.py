"""Which files, other than its pages, a source may serve as includes and attachments."""

import posixpath
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from runbook_gateway.globs import path_matches
from runbook_gateway.ids import nfc
from runbook_gateway.paths import lies_in, relative_to
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.ignoring import IgnoreRules
from runbook_gateway.sources.trees import File, Tree, may_follow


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
    # A commit has none: all of its files are tracked.
    ignore_rules: IgnoreRules | None = None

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
        if not lies_in("", path):
            return None
        file = self.tree.file(path)
        if file is None and self.ignore_rules and self.ignore_rules.leaves_out(path):
            return ClosedFile(path, path, "is left out of this sparse checkout")
        if file is None:
            return None
        reason = self.why_closed(file.path) or self.why_closed(file.real)
        return ClosedFile(file.path, file.real, reason) if reason else file

    def why_closed(self, path: str) -> str | None:
        """Says why a file is never served, as the rest of a sentence that starts with its name. Raises GitError."""
        if not lies_in("", path):
            return "lies outside the repository"
        inside = relative_to(self.folder, path)
        if not may_follow("" if inside is None else self.folder, path):
            return "is a hidden file"
        if self.excludes(path):
            return "is under `exclude`"
        if self.ignore_rules is None:
            return None
        # Outside the folder lie a developer's own notes and settings, which nobody has reviewed or meant to share.
        if inside is None and not self.ignore_rules.tracks(path):
            return "lies outside the source's folder, and is ignored or not tracked by Git"
        if inside is not None and self.ignore_rules.ignores(path):
            return "is ignored by Git"
        return None

    def attachment(self, path: str) -> File | None:
        """`path` is where a runbook's link leads, and never comes from a request."""
        file = self.includable(path) if self._may_be_attached(path) else None
        return file if isinstance(file, File) and self._may_be_attached(file.real) else None

    def is_closed_now(self, file: File) -> bool:
        """Asks Git again, since an attachment is read from the disk as it is now, and not as it was loaded."""
        now = replace(self, ignore_rules=self.ignore_rules.afresh()) if self.ignore_rules else self
        return now.attachment(file.path) is None

    def _may_be_attached(self, path: str) -> bool:
        return lies_in(self.folder, path) or (lies_in("", path) and path_matches(path, self.settings.files))


def _from_root(glob: str, folder: str) -> str:
    """Turns `../secrets/**`, written from the folder docs/runbooks, into `/docs/secrets/**`. Leaves others alone."""
    negation = "!" if glob.startswith("!") else ""
    written = glob.removeprefix("!").removeprefix("./").removeprefix("/")
    if not written.startswith("../"):
        return glob
    plain_folder = re.sub(r"[*?[\\]", r"\\\g<0>", folder)
    return negation + "/" + posixpath.normpath(posixpath.join(plain_folder, written))
