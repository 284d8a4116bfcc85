"""The history of a whole folder: one `git log` at first, and after that only the new commits."""

import logging
import threading
import time
from dataclasses import dataclass, replace

from runbook_gateway.sources.commits import LOG_OPTIONS, LoggedCommit, read_log
from runbook_gateway.sources.git import GitError, Job, Repository, pathspec
from runbook_gateway.sources.lineage import PageHistory, extended, replay

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 2
# Each takes a Git process. Past this many, reading the whole log again is quicker.
_MAX_LOOKUPS = 50
_EVERY_BRANCH = ("--full-history", "--parents")
_OLDEST_FIRST = ("--date-order", "--reverse")


@dataclass(frozen=True)
class LogScope:
    repository: Repository
    head: str
    # Folders and files, from the repository's root.
    places: tuple[str, ...]
    # The commits whose parents a shallow clone left out.
    boundary: frozenset[str] = frozenset()
    is_partial: bool = False

    @property
    def rename_options(self) -> tuple[str, ...]:
        # Comparing contents would make a partial clone download them.
        return "-l5000", "-M100%" if self.is_partial else "-M"

    @property
    def pathspecs(self) -> list[str]:
        return ["--", *map(pathspec, self.places)]


class FolderLog:
    """Starts Git at once, in the background, and reads its output on first use."""

    def __init__(self, scope: LogScope, earlier: "FolderLog | None" = None) -> None:
        """`earlier` is a log up to any other commit, whose commits need not be read again. Raises GitError."""
        self.scope = scope
        self.error: str | None = None
        self._commits: list[LoggedCommit] = []
        self._pages: PageHistory | None = None
        self._retry_at = 0.0
        self._lock = threading.Lock()
        self._earlier = None
        if earlier and not earlier.error and replace(earlier.scope, head=scope.head) == scope:
            self._earlier = earlier
        self._job = self._start(self._earlier)

    @property
    def is_due_a_retry(self) -> bool:
        return self.error is not None and time.monotonic() > self._retry_at

    @property
    def commits(self) -> list[LoggedCommit]:
        """Oldest first."""
        self.wait()
        return self._commits

    def wait(self) -> PageHistory:
        """Empty, with `error` set, if Git failed."""
        with self._lock:
            if self._pages is None:
                started = time.monotonic()
                try:
                    self._read()
                except GitError as error:
                    logger.warning("Commits and history are unknown, because git log failed: %s", error)
                    # A log that takes long to fail must not keep a core busy.
                    self._retry_at = time.monotonic() + _RETRY_SECONDS + 10 * (time.monotonic() - started)
                    self.error = str(error)
                self._earlier = None
                self._pages = self._pages or replay(self._commits)
            return self._pages

    def _start(self, earlier: "FolderLog | None") -> Job:
        scope = self.scope
        revisions = [scope.head, f"^{earlier.scope.head}"] if earlier else [scope.head]
        options = (*_EVERY_BRANCH, *_OLDEST_FIRST, *LOG_OPTIONS, *scope.rename_options)
        return scope.repository.start("log", *options, *revisions, *scope.pathspecs)

    def _read(self) -> None:
        """Sets the commits, and the pages too where that takes no replay. Raises GitError."""
        earlier = self._earlier
        if earlier is None:
            self._commits = read_log(self._job)
            return
        try:
            new = read_log(self._job)
            earlier_pages = earlier.wait()
            if earlier.error:
                raise GitError(earlier.error)
            if _is_a_run_from(earlier.scope.head, new):
                self._commits = earlier.commits + new
                new[0].parents[0] = self._stand_in(earlier.scope.head, earlier, set())
                self._pages = extended(earlier_pages, new)
            else:
                self._commits = self._continued(earlier, new)
        except GitError:
            # The earlier head may have been pruned, or the two logs don't fit together.
            self._commits = read_log(self._start(None))

    def _continued(self, earlier: "FolderLog", new: list[LoggedCommit]) -> list[LoggedCommit]:
        """The new commits, after those of `earlier` that they descend from. Raises GitError."""
        known = {logged.commit.id for logged in (*earlier.commits, *new)}
        # Git names each new commit's real parent, which is in no log if it changed nothing here.
        wanted = {parent for logged in new for parent in logged.parents} if new else {self.scope.head}
        unknown = wanted - known
        if len(unknown) > _MAX_LOOKUPS:
            raise GitError("too many branches to follow one by one")
        stand_ins = {commit: self._stand_in(commit, earlier, known) for commit in unknown}
        for logged in new:
            logged.parents[:] = [stand_ins.get(parent, parent) for parent in logged.parents]
        tip = new[-1].commit.id if new else stand_ins.get(self.scope.head, self.scope.head)
        return _ancestors(tip, [*earlier.commits, *new])

    def _stand_in(self, commit: str, earlier: "FolderLog", known: set[str]) -> str:
        """The logged commit whose pages `commit` has. Where it has none, itself."""
        if commit == earlier.scope.head:
            return earlier.commits[-1].commit.id if earlier.commits else commit
        nearest = self.scope.repository.run("rev-list", "-1", *_EVERY_BRANCH, commit, *self.scope.pathspecs).split()
        if nearest and nearest[0] not in known:
            raise GitError("the earlier log left out a merge")
        return nearest[0] if nearest else commit


def _is_a_run_from(head: str, commits: list[LoggedCommit]) -> bool:
    """Whether they are a straight line that starts at `head`, as ordinary commits and fast-forwards are."""
    for logged in commits:
        if logged.parents != [head]:
            return False
        head = logged.commit.id
    return bool(commits)


def _ancestors(tip: str, commits: list[LoggedCommit]) -> list[LoggedCommit]:
    wanted = {tip}
    kept = []
    for logged in reversed(commits):
        if logged.commit.id in wanted:
            wanted.update(logged.parents)
            kept.append(logged)
    return kept[::-1]
