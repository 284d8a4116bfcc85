"""Keeping up with one working tree's Git state, without running Git while nothing changes."""

import os
from collections.abc import Sequence

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.documents.document import MAX_BYTES, digest_of
from runbook_gateway.ids import DIGEST_CHARS, nfc
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.forge import Forge
from runbook_gateway.sources.git import SUBMODULE_MODE, Repository, TreeItem
from runbook_gateway.sources.ignoring import folders_above, is_ignored_folder
from runbook_gateway.sources.log import FolderLog, LogScope
from runbook_gateway.sources.moves import MoveFollower
from runbook_gateway.sources.probes import Probes
from runbook_gateway.sources.refs import Position, position_of
from runbook_gateway.sources.trees import lies_in


class CheckoutMaker:
    """Makes each checkout of one repository from the one before, so that only new commits are read."""

    def __init__(
        self, settings: SourceSettings, repository: Repository, logged_path: str, with_history: bool, place: str = ""
    ) -> None:
        """`logged_path` is the folder or file whose history is wanted. `place` is where a submodule lies."""
        self.repository = repository
        self.logged_path = logged_path
        self._settings = settings
        self._with_history = with_history
        self._place = place
        self._moves = MoveFollower()
        self._logs: list[FolderLog] = []

    def checkout_at(self, position: Position) -> Checkout:
        """Starts the logs, which run while the caller reads files. Raises GitError."""
        log = self._log(position, position.head, self._logs)
        reviewed_commit = position.reviewed.commit if position.reviewed else None
        reviewed_log = self._log(position, reviewed_commit, [log, *self._logs] if log else self._logs)
        self._logs = [made for made in (log, reviewed_log) if made]
        return Checkout(
            self.repository,
            position.head,
            self._forges(position),
            position.reviewed,
            log,
            reviewed_log,
            self._place,
            self._moves,
        )

    def _log(self, position: Position, commit: str | None, known: list[FolderLog]) -> FolderLog | None:
        if commit is None or not self._with_history:
            return None
        scope = LogScope(self.repository, commit, (self.logged_path,), position.boundary, position.is_partial)
        for log in known:
            if log.scope == scope and not log.is_due_a_retry:
                return log
        return FolderLog(scope, known[0] if known else None)

    def _forges(self, position: Position) -> tuple[Forge, ...]:
        urls = list(position.remote_urls)
        kind = None
        # The source's settings are about its own repository, and not about a submodule's.
        if not self._place:
            kind = self._settings.forge
            if self._settings.web_url:
                urls.insert(0, self._settings.web_url)
        forges = (Forge.from_remote(url, kind) for url in urls)
        return tuple(forge for forge in forges if forge)


class WorkingTree:
    """Methods raise GitError and OSError."""

    def __init__(self, maker: CheckoutMaker, reviewed_ref: str | None) -> None:
        self.repository = maker.repository
        self.logged_path = maker.logged_path
        # Counts the times that Git was asked. Each may have changed what it ignores.
        self.generation = 0
        self._maker = maker
        self._reviewed_ref = reviewed_ref
        self._probes: Probes | None = None
        self._checkout: Checkout | None = None
        self._listings: dict[tuple[str, str], dict[str, TreeItem]] = {}
        self._blob_digests: dict[str, str] = {}

    def checkout(self) -> Checkout | None:
        """None if Git ignores the whole source, which then counts as outside Git."""
        if self._probes is None or self._probes.have_changed() or self._needs_a_log():
            self._probes = None
            probes = Probes()
            self._checkout = self._ask_git(probes)
            self._probes = probes
            self.generation += 1
        return self._checkout

    def _needs_a_log(self) -> bool:
        return self._checkout is not None and any(log.is_due_a_retry for log in self._checkout.logs)

    def _ask_git(self, probes: Probes) -> Checkout | None:
        position = position_of(self.repository, self._reviewed_ref, probes)
        in_use = position.head, position.reviewed.commit if position.reviewed else None
        self._listings = {key: listing for key, listing in self._listings.items() if key[0] in in_use}
        checkout = self._maker.checkout_at(position)
        for folder in folders_above(self.logged_path):
            probes.look_at(os.path.join(self.repository.root, folder, ".gitignore"))
        return None if is_ignored_folder(self.repository, self.logged_path) else checkout

    def _listing(self, commit: str | None, place: str) -> dict[str, TreeItem]:
        if commit is None:
            return {}
        if (commit, place) not in self._listings:
            self._listings[commit, place] = self.repository.tree(commit, place)
        return self._listings[commit, place]

    def submodules(self, commit: str | None) -> list[str]:
        listing = self._listing(commit, self.logged_path)
        return [path for path, item in listing.items() if item.mode == SUBMODULE_MODE]

    def spelling_in(self, commit: str | None, path: str) -> str | None:
        """How the commit spells a path, or None if it lacks it. A disk may give accents in another form."""
        listing = self._listing_around(commit, path)
        for spelling in (path, nfc(path)):
            if spelling in listing:
                return spelling
        return None

    def _listing_around(self, commit: str | None, path: str) -> dict[str, TreeItem]:
        home = self.logged_path
        return self._listing(commit, home if lies_in(home, path) else path.partition("/")[0])

    def differing(self, commit: str | None, digests: dict[str, str]) -> set[str]:
        """The paths whose digests are not the commit's. `git status` would run filters, and trust timestamps."""
        differing = set()
        doubtful = {}
        for path, digest in digests.items():
            listing = self._listing_around(commit, path)
            item = listing.get(path) or listing.get(nfc(path))
            if item is None:
                differing.add(path)
            elif digest and item.blob[:DIGEST_CHARS] != digest:
                # A blob's ID starts with its digest, unless it was committed with CRLF or a BOM.
                doubtful[path] = item.blob
        self._learn_digests(list(set(doubtful.values()) - self._blob_digests.keys()))
        differing.update(path for path, blob in doubtful.items() if self._blob_digests[blob] != digests[path])
        return differing

    def _learn_digests(self, blobs: Sequence[str]) -> None:
        for blob, data in zip(blobs, self.repository.blobs(blobs, MAX_BYTES + 1), strict=True):
            self._blob_digests[blob] = "missing" if data is None else digest_of(data)
