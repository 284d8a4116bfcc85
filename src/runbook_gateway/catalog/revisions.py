"""A runbook as it once stood, and the reading of old blobs."""

import threading
from collections.abc import Iterable, MutableMapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import MAX_BYTES, Document, parse_document, parse_page
from runbook_gateway.generators.site import Site
from runbook_gateway.ids import Citation, RunbookId
from runbook_gateway.sources.commits import Commit
from runbook_gateway.sources.git import GitError, Repository
from runbook_gateway.sources.lineage import Version

_SUMMARIES_KEPT = 200_000


class Summary(NamedTuple):
    """All that choosing a revision needs to know about a blob."""

    digest: str
    label: str | None
    service: str | None
    is_service_misspelt: bool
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

    @classmethod
    def on_disk(cls, entry: Entry) -> "Revision":
        """The entry's current text, where no commit is known to hold it."""
        return cls(entry.id, entry.path, summary_of(entry.document), version=None, commit=None)

    @property
    def citation(self) -> Citation:
        return Citation(self.id, self.summary.digest)

    @property
    def label(self) -> str:
        return self.summary.label or self.summary.digest


class Past(NamedTuple):
    # Newest first.
    revisions: list[Revision]
    complete: bool
    # What the file is today. None if it was deleted.
    heir: Entry | None
    deleted_by: str | None = None


def summary_of(document: Document) -> Summary:
    meta = document.meta
    return Summary(
        digest=document.digest,
        label=meta.revision,
        service=meta.service,
        is_service_misspelt=document.header.misspelt_service is not None,
        is_retired=meta.status == "retired",
        body_hash=hash(document.body.strip("\n")),
    )


_summaries_lock = threading.Lock()


@cache
def _known_summaries() -> MutableMapping[tuple[Repository, str], Summary]:
    """A blob's ID names its content, so what is learned holds across reloads. Another clone may lack the blob."""
    from cachetools import LRUCache  # kept off the path to a first read

    return LRUCache(_SUMMARIES_KEPT)


def summaries_of(repository: Repository, blobs: Iterable[str]) -> dict[str, Summary]:
    """Without those that the clone lacks. Raises GitError."""
    wanted = set(blobs)
    with _summaries_lock:
        known = _known_summaries()
        found = {blob: known[repository, blob] for blob in wanted if (repository, blob) in known}
    missing = list(wanted - found.keys())
    for blob, data in zip(missing, repository.blobs(missing, MAX_BYTES + 1), strict=True):
        if data is not None:
            found[blob] = summary_of(parse_document(data))
            with _summaries_lock:
                known[repository, blob] = found[blob]
    return found


@lru_cache(maxsize=16)
def document_of(repository: Repository, blob: str, path: str, site: Site) -> Document:
    """Raises GitError."""
    [data] = repository.blobs([blob], MAX_BYTES + 1)
    if data is None:
        raise GitError("this clone lacks that revision's content")
    return parse_page(data, path, site)
