"""Each runbook's own past on the served branch."""

from collections import defaultdict
from functools import cached_property
from itertools import takewhile

from runbook_gateway.catalog.catalog import Catalog, aliases_of
from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.revisions import Past, Revision, document_of, summaries_of
from runbook_gateway.catalog.state import Entry, SourceState
from runbook_gateway.documents.document import Document
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import RunbookId, id_for, nfc
from runbook_gateway.paths import lies_in, relative_to
from runbook_gateway.sources.lineage import Lineage, Version
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.sources.similarity import has_moved, lines_of


def unavailable(cause: str) -> Refusal:
    return Refusal("history_unavailable", f"No Git history reaches that far: {cause}.")


class CheckoutHistory:
    """The pasts of one source's files in one repository. Methods raise GitError where Git fails."""

    def __init__(self, catalog: Catalog, source: SourceState, checkout: Checkout, log: FolderLog) -> None:
        self._catalog = catalog
        self._source = source
        self._checkout = checkout
        self._boundary = log.scope.boundary
        self._pages = checkout.moves.follow(log)

    @cached_property
    def _entries(self) -> list[Entry]:
        own = (entry for entry in self._catalog.entries if entry.source is self._source)
        return [entry for entry in own if entry.checkout is self._source.checkout_of(self._checkout.place)]

    @cached_property
    def _tips(self) -> dict[Entry, Version]:
        """The committed version that each entry continues."""
        tips = {}
        for entry in self._entries:
            version = self._pages.current.get(self._checkout.inner_path(entry.git_path))
            if version:
                tips[entry] = version
        holders = {version: entry for entry, version in tips.items()}
        # A file that was moved but not yet committed is known by its content.
        for entry in self._entries:
            if not entry.uncommitted or entry in tips:
                continue
            version = self._pages.by_digest.get(entry.document.digest)
            holder = holders.get(version) if version else None
            if version is None or not self._inside(version.path):
                continue
            if holder and not _gave_up_its_text(holder, entry):
                continue
            if holder:
                del tips[holder]
            tips[entry] = version
            holders[version] = entry
        return tips

    @cached_property
    def _lineages(self) -> dict[Entry, list[Lineage]]:
        """Each entry's lineage, and before it any that Git lost at a rename with a rewrite but an alias names."""
        lineages = {entry: [tip.lineage] for entry, tip in self._tips.items()}
        alive = {tip.lineage for tip in self._tips.values()}
        ended_by: dict[str | None, list[Lineage]] = defaultdict(list)
        for lineage in self._pages.lineages:
            if lineage not in alive:
                ended_by[lineage.ended_by].append(lineage)
        for entry in self._entries:
            aliases = aliases_of(entry)
            if not aliases:
                continue
            own = lineages.setdefault(entry, [])
            # The old file must have ended in the commit that began the new one. None stands for "not yet committed".
            birth = own[0].versions[0].commit.id if own else None
            for lineage in list(ended_by[birth]):
                path = self._inside(lineage.versions[-1].path)
                if path and any(self._could_be(path, alias) for alias in aliases):
                    own.append(lineage)
                    ended_by[birth].remove(lineage)
        return lineages

    @cached_property
    def _heirs(self) -> dict[Lineage, Entry]:
        heirs: dict[Lineage, Entry] = {}
        for entry, lineages in self._lineages.items():
            # A symbolic link shares its file's lineage, and the file itself wins.
            is_link = entry.path != nfc(entry.git_path)
            for lineage in lineages:
                if not is_link or lineage not in heirs:
                    heirs[lineage] = entry
        return heirs

    @cached_property
    def _by_path(self) -> dict[str, set[Lineage]]:
        """By each path inside the source that they ever had."""
        lineages = defaultdict(set)
        for lineage in self._pages.lineages:
            for path in {version.path for version in lineage.versions}:
                inside = self._inside(path)
                if inside:
                    lineages[inside].add(lineage)
        return lineages

    def _inside(self, logged_path: str) -> str | None:
        """A path from the log, as seen from the source's folder."""
        inside = relative_to(self._source.folder, self._checkout.outer_path(logged_path))
        return nfc(inside) if inside else None

    def _could_be(self, path: str, runbook_id: RunbookId) -> bool:
        """Whether a file at `path` gets this ID, given the right `service` key."""
        prefix = self._source.settings.prefix
        return id_for(path, runbook_id.service.removeprefix(prefix), prefix).key == runbook_id.key

    def past(self, entry: Entry) -> Past:
        versions: list[Version] = []
        for lineage in self._lineages.get(entry, []):
            versions += reversed(lineage.versions)
        # After a merge, the newest version need not be the one that was kept.
        tip = self._tips.get(entry)
        versions.sort(key=lambda version: version is not tip)
        place = relative_to(nfc(self._source.folder), entry.path) or entry.path
        revisions, complete = self._revisions(versions, place)
        if entry.uncommitted is not False:
            revisions.insert(0, Revision.on_disk(entry))
        return Past(revisions, complete and entry.uncommitted is not None, entry)

    def pasts_of(self, runbook_id: RunbookId) -> list[Past]:
        """Every file that may once have had this ID."""
        candidates: set[Lineage] = set()
        for path, lineages in self._by_path.items():
            if self._could_be(path, runbook_id):
                candidates |= lineages
        heirs = {self._heirs[lineage] for lineage in candidates if lineage in self._heirs}
        pasts = [self.past(heir) for heir in heirs]
        for lineage in reversed(self._pages.lineages):
            if lineage in candidates and lineage not in self._heirs:
                revisions, complete = self._revisions(lineage.versions[::-1], None)
                pasts.append(Past(revisions, complete, heir=None, deleted_by=self._ended_by(lineage)))
        return pasts

    def _ended_by(self, lineage: Lineage) -> str | None:
        """Gives the commit that deleted the file, or that moved it out of this source."""
        elsewhere = list(takewhile(lambda version: not self._inside(version.path), reversed(lineage.versions)))
        return elsewhere[-1].commit.id if elsewhere else lineage.ended_by

    def _revisions(self, versions: list[Version], place: str | None) -> tuple[list[Revision], bool]:
        """The revisions, and whether that is all of them.

        `versions` are newest first. `place` is the newest one's path inside the source, if it is known.
        """
        summaries = summaries_of(self._checkout.repository, (version.blob for version in versions))
        revisions = []
        complete = True
        for version in versions:
            inside = self._inside(version.path)
            place = inside or place
            is_at_boundary = version.commit.id in self._boundary
            summary = summaries.get(version.blob)
            if is_at_boundary or summary is None:
                complete = False
            if summary is None or place is None:
                continue
            path = nfc(self._checkout.outer_path(version.path))
            revision = Revision(
                id=id_for(place, summary.service, self._source.settings.prefix),
                path=path,
                summary=summary,
                version=version,
                commit=None if is_at_boundary else version.commit,
                is_foreign=inside is None and not self._only_folder_moved(path, place),
            )
            revisions.append(revision)
        return revisions, complete

    def _only_folder_moved(self, old_path: str, place: str) -> bool:
        others = self._catalog.sources_in(self._checkout.repository)
        if any(lies_in(nfc(other.folder), old_path) for other in others):
            return False
        return ("/" + old_path).endswith("/" + place)


def _gave_up_its_text(holder: Entry, newcomer: Entry) -> bool:
    """Whether the text that was committed under the holder's name has moved to the newcomer, which has it exactly."""
    committed = lines_of(newcomer.document.body)
    return bool(holder.uncommitted) and has_moved(committed, lines_of(holder.document.body), committed)


class History:
    """Every source's history, read on first use. Methods raise GitError where Git fails."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._known: dict[tuple[SourceState, Checkout], CheckoutHistory] = {}

    def _of(self, source: SourceState, checkout: Checkout | None) -> CheckoutHistory | None:
        if checkout is None or checkout.log is None:
            return None
        if (source, checkout) not in self._known:
            self._known[source, checkout] = CheckoutHistory(self._catalog, source, checkout, checkout.log)
        return self._known[source, checkout]

    def past(self, entry: Entry) -> Past:
        history = self._of(entry.source, entry.checkout)
        if history:
            return history.past(entry)
        # In a repository with no commit yet, that is all there is.
        return Past([Revision.on_disk(entry)], complete=entry.checkout is not None, heir=entry)

    def pasts_of(self, runbook_id: RunbookId) -> list[Past]:
        """Every file that may once have had this ID."""
        pasts = []
        for source in self._catalog.sources:
            if not source.settings.may_supply(runbook_id.service):
                continue
            for checkout in source.checkouts:
                history = self._of(source, checkout)
                if history:
                    pasts += history.pasts_of(runbook_id)
        return pasts

    def document(self, entry: Entry, revision: Revision) -> Document:
        checkout = entry.checkout
        if revision.summary.digest == entry.document.digest or not checkout or not revision.version:
            return entry.document
        return document_of(checkout.repository, revision.version.blob, revision.path, entry.document.site)
