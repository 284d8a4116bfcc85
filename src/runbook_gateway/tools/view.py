"""One snapshot as one caller may see it. Every answer is made from a view, and from nothing else."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.history import History, unavailable
from runbook_gateway.catalog.links.resolver import LinkResolver
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation
from runbook_gateway.problems import INVALIDATING
from runbook_gateway.search.searcher import Searcher
from runbook_gateway.settings import Policy
from runbook_gateway.sources.git import GitError
from runbook_gateway.text import shorten
from runbook_gateway.tools.results import Described, Pointer

if TYPE_CHECKING:
    from runbook_gateway.catalog.alerts.router import AlertRouter

MASKED = "A credential in this runbook is masked as REDACTED_CREDENTIAL. Ask its owner for the real value."
TITLE_CHARS = 200


class CallerView:
    def __init__(self, catalog: Catalog, policy: Policy, searcher: Searcher, ready: threading.Event) -> None:
        # Hidden services are not in this catalog at all, so no code below can leak one.
        self.catalog = catalog
        self.policy = policy
        self.searcher = searcher
        self.links = LinkResolver(catalog)
        self.history = History(catalog)
        self._ready = ready
        self._reviewed: CallerView | None = None
        self._pointers: dict[tuple[Entry, int | None], Pointer] = {}

    @cached_property
    def alerts(self) -> "AlertRouter":
        from runbook_gateway.catalog.alerts.router import AlertRouter  # kept off the path to a first read

        return AlertRouter(self.catalog, self.links)

    def pointer(self, entry: Entry, section: Section | None) -> Pointer:
        """Gives what `point_at` does, which every search would otherwise work out again for each of its hits."""
        key = (entry, section.start if section else None)
        if key not in self._pointers:
            self._pointers[key] = point_at(entry, section)
        return self._pointers[key]

    def over(self, catalog: Catalog) -> "CallerView":
        return CallerView(catalog, self.policy, self.searcher, self._ready)

    @property
    def is_ready(self) -> bool:
        """Whether every log is read and every long page is parsed."""
        return self._ready.is_set()

    @property
    def reviewed(self) -> "CallerView | None":
        """What this caller would see on the reviewed branches. Raises GitError."""
        if self._reviewed is None:
            catalog = self.catalog.at_reviewed_branches()
            self._reviewed = self.over(catalog) if catalog else None
        return self._reviewed

    @property
    def is_off_reviewed_branch(self) -> bool:
        return any(source.may_lack_reviewed_pages for source in self.catalog.sources)

    @property
    def sees_all(self) -> bool:
        return self.catalog.visibility is None

    def served(self, service: str, runbook: str | None) -> Entry:
        return self.catalog.require_served(self.catalog.find(service, runbook))

    def can_see(self, revision: Revision) -> bool:
        """A revision belongs to the service that the runbook had at the time."""
        if self.sees_all:
            return True
        is_service_known = not revision.is_foreign and not revision.summary.is_service_misspelt
        return is_service_known and self.catalog.can_see(revision.id.service)

    def document(self, entry: Entry, revision: Revision | None) -> Document:
        """The current text, unless `revision` names another."""
        if revision is None:
            return entry.document
        document = self.history.document(entry, revision)
        if document.fault and not self._was_once_served(document):
            cause = document.fault.at(safe_text(revision.path))
            raise Refusal("runbook_invalid", f"That revision was invalid, so it is not served. {cause}")
        return document

    def _was_once_served(self, document: Document) -> bool:
        """Version 0.1 took these for valid, so there may be citations of them, which must still open."""
        faults = {problem.kind for problem in document.problems if problem.kind in INVALIDATING}
        if not document.body.strip() or faults - {"conflict-markers", "front-matter"}:
            return False
        # Broken front matter may have meant to keep it from this caller.
        return self.sees_all or "front-matter" not in faults

    def partial_warnings(self) -> list[str]:
        outages = dict.fromkeys(map(self.catalog.describe_outage, self.catalog.outages))
        warnings = [f"This answer is partial. {outage}" for outage in outages]
        if any(source.failure for source in self.catalog.sources):
            warnings.append("This answer may be out of date, because a source cannot be checked just now.")
        return warnings

    def require_service(self, service: str) -> None:
        if service not in self.catalog.services:
            raise self.catalog.unknown_service(service)

    @contextmanager
    def using_git(self) -> Iterator[None]:
        try:
            yield
        except GitError as error:
            # Git's own words can name any path in the repository.
            raise unavailable(str(error) if self.sees_all else "Git failed") from None


def describe(entry: Entry) -> Described:
    title = shorten(entry.title, TITLE_CHARS)
    return {"service": entry.id.service, "runbook": entry.id.runbook, "title": title, "path": entry.path}


def point_at(entry: Entry, section: Section | None) -> Pointer:
    anchor = section.anchor if section and section.anchor else None
    citation = Citation(entry.id, entry.document.digest, section.in_citation if section else None)
    return {**describe(entry), "section": anchor, "citation": str(citation)}
