"""What Git has to say about the files on disk: which it ignores, and which are not committed."""

import os
import posixpath
import time

from runbook_gateway.catalog.state import Checkout, SourceFile
from runbook_gateway.documents.document import MAX_BYTES, digest_of
from runbook_gateway.ids import nfc
from runbook_gateway.sources.git import SUBMODULE_MODE, Repository, TreeItem
from runbook_gateway.sources.trees import File, stamp_of


class CommitStatus:
    def __init__(self) -> None:
        self._committed: tuple[object, dict[str, TreeItem]] = (None, {})
        self._blob_digests: dict[str, str] = {}

    def marked(self, files: list[SourceFile], checkout: Checkout, folder: str) -> list[SourceFile]:
        """Compare digests with the commit's. `git status` would run filters, and trust timestamps."""
        repository, head = checkout.repository, checkout.head
        if self._committed[0] != (repository, head, folder):
            self._committed = (repository, head, folder), repository.tree(head, folder) if head else {}
        committed = self._committed[1]
        items = [committed.get(file.git_path) or committed.get(nfc(file.git_path)) for file in files]

        # A blob's ID is its digest, unless it was committed with CRLF or a BOM.
        doubtful = {
            item.blob
            for file, item in zip(files, items, strict=True)
            if item and item.blob[:12] != file.document.digest
        }
        digests = {blob: self._blob_digests[blob] for blob in doubtful & self._blob_digests.keys()}
        unknown = list(doubtful - digests.keys())
        for blob, data in zip(unknown, repository.blobs(unknown, MAX_BYTES + 1), strict=True):
            digests[blob] = "missing" if data is None else digest_of(data)
        self._blob_digests = digests

        nested = {path + "/" for path, item in committed.items() if item.mode == SUBMODULE_MODE}
        marked = []
        for file, item in zip(files, items, strict=True):
            if item:
                status: bool | None = digests.get(item.blob, item.blob[:12]) != file.document.digest
            else:
                status = None if _lies_in(nested, file.git_path) else True
            git_path = file.git_path if file.git_path in committed else nfc(file.git_path)
            marked.append(SourceFile(file.id, file.path, git_path, file.document, status))
        return marked


def without_ignored(
    repository: Repository, folder: str, found: list[File], gaps: list[str]
) -> tuple[list[File], list[str]]:
    ignored = repository.ignored(folder)
    if ignored:
        found = [file for file in found if not (_lies_in(ignored, file.path) or _lies_in(ignored, file.real))]
        gaps = [gap for gap in gaps if not _lies_in(ignored, gap + "/")]
    return found, gaps


def _lies_in(places: set[str], path: str) -> bool:
    """Whether `path` is among `places`, or under one that ends in a slash."""
    return path in places or any(path[: at + 1] in places for at, letter in enumerate(path) if letter == "/")


def git_settings_stamp(root: str, git_directory: str, files: list[File]) -> list[object]:
    """Changes when ignore rules, remotes or the depth of the clone do."""
    folders = {posixpath.dirname(file.path) for file in files}
    above = {folder[:at] for folder in folders for at, letter in enumerate(folder + "/") if letter == "/"}
    paths = [os.path.join(root, folder, ".gitignore") for folder in sorted(above | {""})]
    paths += [os.path.join(git_directory, name) for name in ("config", "shallow", "info/exclude")]
    now = time.time_ns()
    return [stamp_of(os.stat(path), now) for path in paths if os.path.exists(path)]
