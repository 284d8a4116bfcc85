"""Following the moves that a folder's own log misses. Too slow for a first read, so only history calls wait for it.

Limited to a folder, Git reports a page that was moved into it as new. And where one commit renames a page and gives
its name to another, Git reports an edit and a new file.
"""

import posixpath
import threading
from dataclasses import replace
from weakref import WeakKeyDictionary

from runbook_gateway.documents.document import MAX_BYTES
from runbook_gateway.ids import is_markdown
from runbook_gateway.paths import lies_in
from runbook_gateway.sources.commits import FileChange, LoggedCommit, changes_by_header
from runbook_gateway.sources.git import GitError, as_lines
from runbook_gateway.sources.lineage import PageHistory, replay
from runbook_gateway.sources.log import FolderLog, LogScope
from runbook_gateway.sources.similarity import Lines, Lookalikes, has_moved, lines_of

# Git tries every place on every path, so past this many the whole repository is quicker.
_MAX_PLACES = 100
# Enough to share a Git process, and few enough that their texts fit in memory.
_COMMITS_AT_ONCE = 200
_Places = tuple[str, ...]


class MoveFollower:
    """For the logged folders of one repository. What it learns about a commit holds for every later log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._followed: WeakKeyDictionary[FolderLog, PageHistory] = WeakKeyDictionary()
        self._wider_logs: dict[_Places, FolderLog] = {}
        # By commit: its renames anywhere in the repository.
        self._renames: dict[str, list[FileChange]] = {}
        # By commit and places: its changes with reused names put right, or None if it reuses none.
        self._corrections: dict[tuple[str, _Places], list[FileChange] | None] = {}

    def follow(self, log: FolderLog) -> PageHistory:
        """Raises GitError, and then tries again at the next call."""
        with self._lock:
            if log not in self._followed:
                self._followed[log] = self._with_reused_names(self._widened(log))
            return self._followed[log]

    def _widened(self, log: FolderLog) -> FolderLog:
        homes = log.scope.places
        used: dict[_Places, FolderLog] = {}
        while True:
            log.wait()
            if log.error:
                raise GitError(log.error)
            origins = self._origins(log, homes)
            if not origins:
                self._wider_logs = used
                return log
            places = (*log.scope.places, *origins)
            if len(places) > _MAX_PLACES:
                places = ("",)
            log = used[places] = FolderLog(replace(log.scope, places=places), self._wider_logs.get(places))

    def _origins(self, log: FolderLog, homes: _Places) -> list[str]:
        """The places outside the log from which pages that were ever in `homes` came."""
        places = log.scope.places
        if "" in places:
            return []
        births = set()
        for lineage in log.wait().lineages:
            paths = {version.path for version in lineage.versions}
            if any(lies_in(home, path) for path in paths for home in homes):
                first = lineage.versions[0]
                births.add((first.commit.id, first.path))
        commits = {commit for commit, _ in births}
        self._learn_renames(log.scope, commits - self._renames.keys())
        origins = set()
        for commit in commits:
            for rename in self._renames[commit]:
                is_logged = any(lies_in(place, rename.old_path) for place in places)
                if (commit, rename.path) in births and not is_logged:
                    origins.add(posixpath.dirname(rename.old_path) or rename.old_path)
        return sorted(origins)

    def _learn_renames(self, scope: LogScope, commits: set[str]) -> None:
        if not commits:
            return
        options = "--stdin", "-r", "-z", "--diff-filter=R", *scope.rename_options
        output = scope.repository.run("diff-tree", *options, stdin=as_lines(commits))
        self._renames.update({commit: [] for commit in commits})
        for commit, renames in changes_by_header(output):
            self._renames[commit.strip()] = renames

    def _with_reused_names(self, log: FolderLog) -> PageHistory:
        if log.scope.is_partial:
            return log.wait()
        places = log.scope.places
        suspects = [logged for logged in log.commits if _could_reuse_a_name(logged.changes)]
        unseen = [logged for logged in suspects if (logged.commit.id, places) not in self._corrections]
        for start in range(0, len(unseen), _COMMITS_AT_ONCE):
            batch = unseen[start : start + _COMMITS_AT_ONCE]
            texts = _texts(log.scope, batch)
            for logged in batch:
                self._corrections[logged.commit.id, places] = _corrected(logged.changes, texts)

        corrected = {}
        for logged in suspects:
            changes = self._corrections[logged.commit.id, places]
            if changes:
                corrected[logged.commit.id] = logged._replace(changes=changes)
        if not corrected:
            return log.wait()
        return replay([corrected.get(logged.commit.id, logged) for logged in log.commits])


def _in_place(changes: list[FileChange]) -> list[FileChange]:
    """The pages that were added or edited, rather than renamed or deleted."""
    return [change for change in changes if change.blob and change.old_path == change.path and is_markdown(change.path)]


def _could_reuse_a_name(changes: list[FileChange]) -> bool:
    """Whether an edited page's old text may now be in an added page, or whole in another edited one."""
    if len(changes) < 2:
        return False
    pages = _in_place(changes)
    old_blobs = {page.old_blob for page in pages if page.old_blob and page.old_blob != page.blob}
    return bool(old_blobs) and any(page.old_blob is None or page.blob in old_blobs for page in pages)


def _texts(scope: LogScope, commits: list[LoggedCommit]) -> dict[str | None, Lines]:
    blobs: set[str] = set()
    for logged in commits:
        for page in _in_place(logged.changes):
            blobs.update(filter(None, (page.old_blob, page.blob)))
    contents = scope.repository.blobs(blobs, MAX_BYTES)
    return {blob: lines_of((data or b"").decode(errors="replace")) for blob, data in zip(blobs, contents, strict=True)}


def _corrected(changes: list[FileChange], texts: dict[str | None, Lines]) -> list[FileChange] | None:
    pages = _in_place(changes)
    destinations = Lookalikes({page: texts[page.blob] for page in pages})
    renames = []
    for page in pages:
        if not page.old_blob:
            continue
        old_text = texts[page.old_blob]
        destination = destinations.closest(old_text)
        if destination and has_moved(old_text, texts[page.blob], texts[destination.blob]):
            destinations.remove(destination)
            renames.append(FileChange(page.path, destination.path, page.old_blob, destination.blob))
    if not renames:
        return None
    # A rename takes its page away from the old name, so an edit that is replayed after it starts a new lineage.
    renamed_to = {rename.path for rename in renames}
    rest = []
    for change in changes:
        # Where the destination held a page that went nowhere, that page ends.
        rest.append(change._replace(blob=None) if change.path in renamed_to else change)
    return renames + rest
