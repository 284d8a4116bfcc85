"""The history of a whole folder, from one `git log`."""

import logging
import posixpath
import threading
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from runbook_gateway.ids import is_markdown
from runbook_gateway.sources.git import GitError, Repository, pathspec

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 60
_FORMAT = "--format=%H %P%n%aN%n%cI%n%s"
_MAX_PLACES = 100


class Commit(NamedTuple):
    id: str
    author: str
    date: str
    subject: str


@dataclass(eq=False, slots=True)
class Lineage:
    """One file through its edits and renames, oldest version first."""

    versions: list["Version"] = field(default_factory=list)
    # The commit that deleted it; only meaningful if it is not there any more.
    ended_by: str | None = None


@dataclass(eq=False, slots=True)
class Version:
    path: str
    blob: str
    commit: Commit
    previous: "Version | None"
    lineage: Lineage


@dataclass(frozen=True)
class Files:
    current: dict[str, Version]
    lineages: list[Lineage]


# Git's status letter, the old path, the new path, and the new blob; no blob if it is no longer a runbook file.
_Change = tuple[str, str, str, str | None]


class FolderLog:
    """Starts Git at once, in the background, and reads its output on first use."""

    def __init__(
        self, repository: Repository, head: str, places: list[str], boundary: frozenset[str], has_blobs: bool
    ) -> None:
        self.repository, self.head, self.places, self.boundary = repository, head, places, boundary
        # Comparing contents would make a partial clone download them.
        self._has_blobs = has_blobs
        self._renames = "-M" if has_blobs else "-M100%"
        self._lock, self._widening = threading.Lock(), threading.Lock()
        self._files: Files | None = None
        self._wide: FolderLog | None = None
        self.error: str | None = None
        self._started = time.monotonic()
        walk = ("--full-history", "--parents", "--date-order", "--reverse", "--root", "--diff-merges=first-parent")
        shape = ("--raw", "-z", "--no-abbrev", "--no-color", "--no-notes", "--encoding=UTF-8", "-l5000", _FORMAT)
        self._job = repository.start("log", *walk, *shape, self._renames, head, "--", *map(pathspec, places))

    @property
    def is_due_a_retry(self) -> bool:
        return self.error is not None and time.monotonic() - self._started > _RETRY_SECONDS

    @property
    def is_read(self) -> bool:
        return self._files is not None

    @property
    def files(self) -> Files:
        """Empty, with `error` set, if Git failed."""
        with self._lock:
            if self._files is None:
                try:
                    with self._job.finish() as output:
                        self._files = replay(output.read().decode(errors="replace"))
                except GitError as error:
                    logger.warning("Commits and history are unknown, because git log failed: %s", error)
                    self.error, self._files = str(error), Files({}, [])
            return self._files

    def widened(self) -> "FolderLog":
        """The log with the places that files were moved in from. Too slow for a first read."""
        with self._widening:
            if self._wide is None:
                wide = self
                while earlier := wide._earlier_places():
                    places = [*wide.places, *earlier]
                    # Git tries every place on every path, so past some number the whole repository is quicker.
                    places = places if len(places) <= _MAX_PLACES else [""]
                    wide = FolderLog(self.repository, self.head, places, self.boundary, self._has_blobs)
                self._wide = wide
            return self._wide

    def _earlier_places(self) -> list[str]:
        """Limited to a folder, Git reports a file that was moved into it as new."""
        if "" in self.places:
            return []
        home = self.places[0] + "/"
        ours = (line.versions for line in self.files.lineages if any(v.path.startswith(home) for v in line.versions))
        births = {(versions[0].commit.id, versions[0].path) for versions in ours}
        commits = "".join({f"{commit}\n" for commit, _ in births})
        options = "--stdin", "-r", "-z", "--diff-filter=R", "-l5000", self._renames
        places = set()
        for commit, changes in _commits(self.repository.run("diff-tree", *options, stdin=commits.encode())):
            for _, old, new, _ in changes:
                if (commit.strip(), new) in births and not any(old.startswith(f"{p}/") for p in self.places):
                    places.add(posixpath.dirname(old) or old)
        return sorted(places - set(self.places))


def _commits(output: str) -> Iterator[tuple[str, list[_Change]]]:
    """Each commit's header and changes. Fields end in NUL, which no path or message can hold."""
    fields = iter(output.split("\0"))
    header = ""
    changes: list[_Change] = []
    for item in fields:
        if item[:1] == ":" or item[:2] == "\n:":
            _, mode, _, blob, status = item.split(" ")
            old = next(fields)
            new = next(fields) if status[0] == "R" else old
            changes.append((status[0], old, new, blob if mode[:3] == "100" else None))
        elif item:
            if header:
                yield header, changes
            header, changes = item, []
    if header:
        yield header, changes


def replay(output: str) -> Files:
    """Apply each commit, oldest first, to its first parent's files. Raises GitError."""
    try:
        commits = []
        for header, changes in _commits(output):
            ids, author, date, subject = header.split("\n", 3)
            commit, *parents = ids.split()
            commits.append((Commit(commit, author, date, subject), parents, changes))
    except (ValueError, RuntimeError, IndexError):
        raise GitError("the output of git log was not understood") from None

    children = Counter(parent for _, parents, _ in commits for parent in parents)
    states: dict[str, dict[str, Version]] = {}
    lineages: list[Lineage] = []
    deleted: dict[tuple[str, str], Version] = {}
    state: dict[str, Version] = {}
    for made, parents, changes in commits:
        inherited = []
        for parent in parents:
            children[parent] -= 1
            # The last child may take its parent's files over; the others need a copy.
            inherited.append(dict(states.get(parent, {})) if children[parent] else states.pop(parent, {}))
        state = states[made.id] = inherited[0] if inherited else {}
        taken = [state.pop(old, None) for _, old, _, _ in changes]
        for (_, _, path, blob), before in zip(changes, taken, strict=True):
            if blob is None or ((before is None or before.path != path) and not is_markdown(path)):
                if before:
                    before.lineage.ended_by = (len(parents) > 1 and before.lineage.ended_by) or made.id
                    deleted[before.path, before.blob] = before
                continue
            merged = [other[path] for other in inherited[1:] if path in other] if len(inherited) > 1 else []
            # A merge that takes one side's file unchanged is not its last change, as in `git log FILE`.
            version = next((side for side in merged if side.blob == blob), None) if merged else None
            if version is None:
                before = before or (merged[0] if merged else deleted.pop((path, blob), None))
                version = Version(path, blob, made, before, before.lineage if before else Lineage())
                version.lineage.versions.append(version)
                version.lineage.ended_by = None
                if before is None:
                    lineages.append(version.lineage)
            state[path] = version
    return _untangled(state, lineages, [made for made, _, _ in commits])


def _untangled(current: dict[str, Version], lineages: list[Lineage], order: list[Commit]) -> Files:
    """Give each current file a lineage of its own, after merges that forked or joined files."""
    holders = Counter(version.lineage for version in current.values())
    for tip in current.values():
        if holders[tip.lineage] > 1:
            # Both sides renamed one file, and both results were kept.
            own = Lineage()
            version: Version | None = tip
            while version:
                own.versions.append(version)
                version = version.previous
            own.versions.reverse()
            tip.lineage = own
            lineages.append(own)
    kept = []
    for lineage in lineages:
        heir = current.get(lineage.versions[-1].path)
        if heir and lineage not in holders and heir.lineage is not lineage and not lineage.ended_by:
            # Both sides added a file at one path.
            position = {commit.id: index for index, commit in enumerate(order)}
            heir.lineage.versions += lineage.versions
            heir.lineage.versions.sort(key=lambda version: position[version.commit.id])
        elif holders[lineage] <= 1:
            kept.append(lineage)
    return Files(current, kept)
