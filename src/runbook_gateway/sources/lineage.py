"""Replaying commits, to follow each page through its edits, renames and merges."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from runbook_gateway.ids import DIGEST_CHARS, is_markdown
from runbook_gateway.sources.commits import Commit, FileChange, LoggedCommit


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
    # Only a current version's is kept up to date.
    lineage: Lineage


# The pages of one commit, by path.
Pages = dict[str, Version]
# Last versions by path and blob, so that reverting a deletion continues the lineage.
_Deleted = dict[tuple[str, str], Version]


@dataclass(frozen=True)
class PageHistory:
    current: Pages
    lineages: list[Lineage]
    deleted: _Deleted

    @cached_property
    def tips(self) -> dict[Lineage, Version]:
        """The current version of each lineage that has not ended."""
        return {version.lineage: version for version in self.current.values()}

    @cached_property
    def by_digest(self) -> dict[str, Version]:
        """The current versions, as far as a blob's ID gives its digest."""
        return {version.blob[:DIGEST_CHARS]: version for version in self.current.values()}

    @cached_property
    def by_commit(self) -> dict[tuple[str, str], Lineage]:
        """By the commit and the path of each of its versions."""
        return {(version.commit.id, version.path): line for line in self.lineages for version in line.versions}


def replay(commits: Sequence[LoggedCommit]) -> PageHistory:
    """Apply each commit, oldest first, to its first parent's pages."""
    replayer = _Replayer(commits)
    pages: Pages = {}
    for logged in commits:
        pages = replayer.apply(logged)
    lineages = replayer.lineages + _split_forks(pages)
    return PageHistory(pages, _join_twins(pages, lineages, commits), replayer.deleted)


def extended(history: PageHistory, commits: Sequence[LoggedCommit]) -> PageHistory | None:
    """After a run of commits with no merge in it. `history` is left as it is, since older snapshots still use it.

    None if they bring a deleted page back, which takes a whole replay.
    """
    changes = [change for logged in commits for change in logged.changes]
    if any((change.path, change.blob) in history.deleted for change in changes):
        return None
    replayer = _Replayer(commits)
    pages = dict(history.current)
    replayer.deleted = dict(history.deleted)
    copies = {}
    for path in pages.keys() & {change.old_path for change in changes}:
        shared = pages[path]
        pages[path] = _with_own_lineage(shared)
        copies[shared.lineage] = pages[path].lineage
    for logged in commits:
        replayer.change(pages, logged, merged_sides=[])
    lineages = [copies.get(lineage, lineage) for lineage in history.lineages]
    return PageHistory(pages, lineages + replayer.lineages, replayer.deleted)


def _with_own_lineage(version: Version) -> Version:
    lineage = version.lineage
    copy = replace(version, lineage=Lineage(ended_by=lineage.ended_by))
    copy.lineage.versions = [copy if other is version else other for other in lineage.versions]
    return copy


class _Replayer:
    def __init__(self, commits: Sequence[LoggedCommit]) -> None:
        self.lineages: list[Lineage] = []
        self._children_left = Counter(parent for logged in commits for parent in logged.parents)
        self._pages_at: dict[str, Pages] = {}
        self.deleted: _Deleted = {}

    def apply(self, logged: LoggedCommit) -> Pages:
        pages, *merged_sides = [self._inherit(parent) for parent in logged.parents] or [{}]
        self.change(pages, logged, merged_sides)
        self._pages_at[logged.commit.id] = pages
        return pages

    def change(self, pages: Pages, logged: LoggedCommit, merged_sides: list[Pages]) -> None:
        # All are taken out before any is put back, since a commit can rename one page to another's old name.
        replaced = [pages.pop(change.old_path, None) for change in logged.changes]
        for change, before in zip(logged.changes, replaced, strict=True):
            if change.blob and _is_page(change, before):
                pages[change.path] = self._version(change.path, change.blob, logged.commit, before, merged_sides)
            elif before:
                self._end(before, logged.commit, is_merge=bool(merged_sides))

    def _inherit(self, parent: str) -> Pages:
        self._children_left[parent] -= 1
        # The last child may take its parent's pages over; the others need a copy.
        if self._children_left[parent]:
            return dict(self._pages_at.get(parent, {}))
        return self._pages_at.pop(parent, {})

    def _end(self, last: Version, commit: Commit, is_merge: bool) -> None:
        # A merge only brings in a deletion that a commit on its side made.
        if not (is_merge and last.lineage.ended_by):
            last.lineage.ended_by = commit.id
        self.deleted[last.path, last.blob] = last

    def _version(
        self, path: str, blob: str, commit: Commit, before: Version | None, merged_sides: list[Pages]
    ) -> Version:
        for side in merged_sides:
            theirs = side.get(path)
            # A merge that takes one side's file unchanged is not its last change, as in `git log FILE`.
            if theirs and theirs.blob == blob:
                return theirs
            before = before or theirs
        before = before or self.deleted.pop((path, blob), None)
        if before:
            lineage = before.lineage
        else:
            lineage = Lineage()
            self.lineages.append(lineage)
        version = Version(path, blob, commit, before, lineage)
        lineage.versions.append(version)
        lineage.ended_by = None
        return version


def _is_page(change: FileChange, before: Version | None) -> bool:
    # Looking at the name is the costlier test, and most changes are edits.
    is_edit_of_a_page = before is not None and before.path == change.path
    return is_edit_of_a_page or is_markdown(change.path)


def _split_forks(current: Pages) -> list[Lineage]:
    """Where both sides of a merge renamed one file and both results were kept, give each a lineage of its own."""
    holders = Counter(tip.lineage for tip in current.values())
    made = []
    for tip in current.values():
        if holders[tip.lineage] > 1:
            tip.lineage.versions = []
            tip.lineage = Lineage(_ancestry(tip))
            made.append(tip.lineage)
    return made


def _ancestry(tip: Version) -> list[Version]:
    versions = [tip]
    while versions[-1].previous:
        versions.append(versions[-1].previous)
    return versions[::-1]


def _join_twins(current: Pages, lineages: list[Lineage], commits: Sequence[LoggedCommit]) -> list[Lineage]:
    """Where both sides of a merge added a file at one path, make them one lineage. Emptied ones are dropped."""
    alive = {tip.lineage for tip in current.values()}
    kept = []
    joined = set()
    for lineage in lineages:
        if not lineage.versions:
            continue
        heir = current.get(lineage.versions[-1].path)
        if heir and lineage not in alive and not lineage.ended_by:
            heir.lineage.versions += lineage.versions
            joined.add(heir.lineage)
        else:
            kept.append(lineage)
    if joined:
        position = {logged.commit.id: index for index, logged in enumerate(commits)}
        for lineage in joined:
            lineage.versions.sort(key=lambda version: position[version.commit.id])
    return kept
