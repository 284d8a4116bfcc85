"""Each runbook's own past on the served branch."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from runbook_gateway.catalog.catalog import Catalog, aliases_of
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_document
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId, id_for, nfc
from runbook_gateway.sources.git import GitError, Repository
from runbook_gateway.sources.log import Commit, FolderLog, Lineage, Version
from runbook_gateway.sources.trees import relative_to

_MAX_SUMMARIES = 200_000


class Summary(NamedTuple):
    """All that choosing a revision needs to know about a blob."""

    digest: str
    label: str | None
    service: str | None
    is_retired: bool
    body_hash: int


@dataclass(frozen=True, slots=True)
class Revision:
    """A runbook as it once stood, under the ID that it had then."""

    id: RunbookId
    path: str
    summary: Summary
    # None for an uncommitted edit.
    version: Version | None
    # None where unknown: uncommitted, or at a shallow clone's boundary.
    commit: Commit | None
    # It stood outside this source, so its ID is only inferred.
    is_foreign: bool = False

    @property
    def citation(self) -> Citation:
        return Citation(self.id, self.summary.digest)


class Past(NamedTuple):
    """The revisions of one file, newest first, and the entry that it is today unless it was deleted."""

    revisions: list[Revision]
    complete: bool
    heir: Entry | None
    deleted_by: str | None = None


def summary_of(document: Document) -> Summary:
    meta = document.meta
    return Summary(
        document.digest, meta.revision, meta.service, meta.status == "retired", hash(document.body.strip("\n"))
    )


def unavailable(cause: str) -> Refusal:
    return Refusal("history_unavailable", f"No Git history reaches that far: {cause}.")


# A blob's ID names its content, so what is learned about one holds across reloads and repositories.
_summaries: dict[str, Summary] = {}
_summaries_lock = threading.Lock()


def _summarize(repository: Repository, blobs: Iterable[str]) -> dict[str, Summary]:
    wanted = set(blobs)
    with _summaries_lock:
        found = {blob: _summaries[blob] for blob in wanted if blob in _summaries}
    missing = list(wanted - found.keys())
    for blob, data in zip(missing, repository.blobs(missing, MAX_BYTES + 1), strict=True):
        if data is not None:
            found[blob] = summary_of(parse_document(data))
    with _summaries_lock:
        if len(_summaries) > _MAX_SUMMARIES:
            _summaries.clear()
        _summaries.update(found)
    return found


@lru_cache(maxsize=16)
def _document(repository: Repository, blob: str) -> Document:
    [data] = repository.blobs([blob], MAX_BYTES + 1)
    if data is None:
        raise GitError("this clone lacks that revision's content")
    return parse_document(data)


class SourceHistory:
    """Methods raise GitError where Git fails."""

    def __init__(self, catalog: Catalog, source: SourceState, log: FolderLog) -> None:
        self._catalog, self._source = catalog, source
        self._log = log.widened()
        self._files = self._log.files
        if self._log.error:
            raise GitError(self._log.error)

    @cached_property
    def _tips(self) -> dict[Entry, Version]:
        """The committed version that each entry continues."""
        entries = [entry for entry in self._catalog.entries if entry.source is self._source]
        tips = {
            entry: self._files.current[entry.git_path] for entry in entries if entry.git_path in self._files.current
        }
        # A file moved but not yet committed is known by its content.
        taken = set(tips.values())
        left = {version.blob[:12]: version for version in self._files.current.values() if version not in taken}
        for entry in entries:
            if entry.uncommitted and entry not in tips and entry.document.digest in left:
                tips[entry] = left.pop(entry.document.digest)
        return tips

    @cached_property
    def _lineages(self) -> dict[Entry, list[Lineage]]:
        """Each entry's lineage, and before it any that Git lost at a rename with a rewrite but an alias names."""
        lineages = {entry: [tip.lineage] for entry, tip in self._tips.items()}
        alive = {tip.lineage for tip in self._tips.values()}
        ended = defaultdict(list)
        for lineage in self._files.lineages:
            if lineage not in alive:
                ended[lineage.ended_by].append(lineage)
        for entry in self._catalog.entries:
            if entry.source is self._source and (aliases := aliases_of(entry)):
                own = lineages.setdefault(entry, [])
                candidates = ended[own[0].versions[0].commit.id if own else None]
                for lineage in list(candidates):
                    path = self._inside(lineage.versions[-1].path)
                    if path and any(self._could_be(path, alias) for alias in aliases):
                        own.append(lineage)
                        candidates.remove(lineage)
        return lineages

    @cached_property
    def _heirs(self) -> dict[Lineage, Entry]:
        # A link to a file shares its lineage; the file itself comes last, and wins.
        entries = sorted(self._lineages, key=lambda entry: entry.path == nfc(entry.git_path))
        return {lineage: entry for entry in entries for lineage in self._lineages[entry]}

    @cached_property
    def _by_path(self) -> dict[str, set[Lineage]]:
        paths = defaultdict(set)
        for lineage in self._files.lineages:
            for path in {version.path for version in lineage.versions}:
                paths[self._inside(path) or ""].add(lineage)
        return paths

    def _inside(self, path: str) -> str | None:
        inside = relative_to(self._source.folder, path)
        return inside and nfc(inside)

    def _could_be(self, path: str, runbook_id: RunbookId) -> bool:
        """Whether a file at `path` gets this ID, given the right `service` key."""
        prefix = self._source.settings.prefix
        return id_for(path, runbook_id.service.removeprefix(prefix), prefix).key == runbook_id.key

    def past(self, entry: Entry) -> Past:
        tip = self._tips.get(entry)
        versions = [version for lineage in self._lineages.get(entry, []) for version in reversed(lineage.versions)]
        # After a merge, the newest version need not be the one that was kept.
        versions.sort(key=lambda version: version is not tip)
        revisions, complete = self._revisions(versions, self._inside(entry.path) or entry.path)
        if entry.uncommitted is not False:
            revisions.insert(0, Revision(entry.id, entry.path, summary_of(entry.document), None, None))
        return Past(revisions, complete and entry.uncommitted is not None, entry)

    def pasts_of(self, runbook_id: RunbookId) -> list[Past]:
        """Every file that may once have had this ID."""
        lineages = {
            lineage
            for path, found in self._by_path.items()
            if path and self._could_be(path, runbook_id)
            for lineage in found
        }
        pasts = [self.past(heir) for heir in {self._heirs[line] for line in lineages if line in self._heirs}]
        for lineage in self._files.lineages[::-1]:
            if lineage in lineages and lineage not in self._heirs:
                pasts.append(Past(*self._revisions(lineage.versions[::-1], None), None, lineage.ended_by))
        return pasts

    def _revisions(self, versions: list[Version], place: str | None) -> tuple[list[Revision], bool]:
        """`versions` are newest first; `place` is the newest one's path inside the source."""
        summaries = _summarize(self._log.repository, (version.blob for version in versions))
        revisions, complete = [], True
        for version in versions:
            inside = self._inside(version.path)
            place = inside or place
            at_boundary = version.commit.id in self._log.boundary
            summary = summaries.get(version.blob)
            complete = complete and not at_boundary and summary is not None
            if summary and place:
                runbook_id = id_for(place, summary.service, self._source.settings.prefix)
                commit = None if at_boundary else version.commit
                is_foreign = inside is None and not self._only_folder_moved(version.path, place)
                revisions.append(Revision(runbook_id, nfc(version.path), summary, version, commit, is_foreign))
        return revisions, complete

    def _only_folder_moved(self, old_path: str, place: str) -> bool:
        others = self._catalog.sources_in(self._log.repository)
        in_another = any(relative_to(other.folder, old_path) is not None for other in others)
        return not in_another and ("/" + nfc(old_path)).endswith("/" + place)

    def document(self, version: Version) -> Document:
        return _document(self._log.repository, version.blob)


class History:
    """Every source's history, read on first use."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._sources: dict[SourceState, SourceHistory] = {}

    def of(self, source: SourceState) -> SourceHistory | None:
        if source.log and source not in self._sources:
            self._sources[source] = SourceHistory(self._catalog, source, source.log)
        return self._sources.get(source)

    def past(self, entry: Entry) -> Past:
        if history := self.of(entry.source):
            return history.past(entry)
        only = Revision(entry.id, entry.path, summary_of(entry.document), None, None)
        # In a repository with no commit yet, that is all there is.
        return Past([only], entry.source.checkout is not None, entry)

    def document(self, entry: Entry, revision: Revision) -> Document:
        history = self.of(entry.source)
        if revision.summary.digest == entry.document.digest or not history or not revision.version:
            return entry.document
        return history.document(revision.version)
