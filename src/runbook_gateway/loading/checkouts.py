"""Keeping up with one working tree's Git state, without running Git while nothing changes."""

from collections.abc import Sequence

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.documents.document import MAX_BYTES, digest_of
from runbook_gateway.ids import DIGEST_CHARS, nfc
from runbook_gateway.paths import lies_in
from runbook_gateway.settings import ForgeKind, SourceSettings
from runbook_gateway.sources.forge import Forge
from runbook_gateway.sources.git import SUBMODULE_MODE, Repository, TreeItem
from runbook_gateway.sources.ignoring import WorkingTreeRules
from runbook_gateway.sources.log import FolderLog, LogScope
from runbook_gateway.sources.moves import MoveFollower
from runbook_gateway.sources.probes import Probes
from runbook_gateway.sources.refs import Depth, Position, position_of


class CheckoutMaker:
    """Makes each checkout of one repository from the one before, so that only new commits are read."""

    def __init__(self, repository: Repository, logged_paths: tuple[str, ...], with_history: bool) -> None:
        """`logged_paths` are the folders and files whose history is wanted."""
        self.repository = repository
        self.logged_paths = logged_paths
        self._with_history = with_history
        self._moves = MoveFollower()
        self._logs: list[FolderLog] = []
        self._depth = Depth()

    def checkout_at(self, position: Position, settings: SourceSettings, place: str = "") -> Checkout:
        """Starts the logs, which run in the background. `place` is where a submodule lies. Raises GitError."""
        if position.depth != self._depth:
            # What a failed log lacked may have just been fetched.
            self._logs = [log for log in self._logs if not log.error]
            self._depth = position.depth
        log = self._log(position, position.head, self._logs)
        reviewed_commit = position.reviewed.commit if position.reviewed else None
        reviewed_log = self._log(position, reviewed_commit, [log, *self._logs] if log else self._logs)
        self._logs = [made for made in (log, reviewed_log) if made]
        # The source's settings are about its own repository, and not about a submodule's.
        forges = (
            _forges(position.remote_urls) if place else _forges(position.remote_urls, settings.web_url, settings.forge)
        )
        return Checkout(
            self.repository,
            position.head,
            forges,
            position.reviewed,
            position.depth,
            log,
            reviewed_log,
            place,
            self._moves,
        )

    def _log(self, position: Position, commit: str | None, known: list[FolderLog]) -> FolderLog | None:
        if commit is None or not self._with_history:
            return None
        scope = LogScope(self.repository, commit, self.logged_paths, position.depth.boundary, position.depth.is_partial)
        for log in known:
            if log.scope == scope and not log.is_due_a_retry:
                return log
        return FolderLog(scope, known[0] if known else None)


def _forges(
    remote_urls: tuple[str, ...], web_url: str | None = None, kind: ForgeKind | None = None
) -> tuple[Forge, ...]:
    urls = (web_url, *remote_urls) if web_url else remote_urls
    forges = (Forge.from_remote(url, kind) for url in urls)
    return tuple(forge for forge in forges if forge)


class WorkingTree:
    """Git's word on one working tree, for all the sources that lie in it. Methods raise GitError and OSError."""

    def __init__(self, maker: CheckoutMaker, reviewed_ref: str | None) -> None:
        self.maker = maker
        self.rules = WorkingTreeRules(maker.repository, maker.logged_paths)
        self._reviewed_ref = reviewed_ref
        self._listings: dict[tuple[str, tuple[str, ...]], dict[str, TreeItem]] = {}
        self._submodules: dict[str | None, list[str]] = {}
        self._blob_digests: dict[str, str] = {}
        self._ask_git()

    def refresh(self) -> None:
        if self._probes.have_changed():
            self._ask_git()
        if self.rules.have_changed():
            self.rules = self.rules.afresh()

    def _ask_git(self) -> None:
        probes = Probes()
        position = self.position = position_of(self.maker.repository, self._reviewed_ref, probes)
        self._probes = probes
        in_use = position.head, position.reviewed.commit if position.reviewed else None
        self._listings = {key: listing for key, listing in self._listings.items() if key[0] in in_use}
        self._submodules = {}

    def _listing(self, commit: str | None, places: tuple[str, ...]) -> dict[str, TreeItem]:
        if commit is None:
            return {}
        if (commit, places) not in self._listings:
            self._listings[commit, places] = self.maker.repository.tree(commit, *places)
        return self._listings[commit, places]

    def submodules(self, commit: str | None) -> list[str]:
        if commit not in self._submodules:
            listing = self._listing(commit, self.maker.logged_paths)
            self._submodules[commit] = [path for path, item in listing.items() if item.mode == SUBMODULE_MODE]
        return self._submodules[commit]

    def spelling_in(self, commit: str | None, path: str) -> str | None:
        """How the commit spells a path, or None if it lacks it. A disk may give accents in another form."""
        listing = self._listing_around(commit, path)
        for spelling in (path, nfc(path)):
            if spelling in listing:
                return spelling
        return None

    def _listing_around(self, commit: str | None, path: str) -> dict[str, TreeItem]:
        homes = self.maker.logged_paths
        listing = self._listing(commit, homes)
        if path in listing or any(lies_in(home, path) for home in homes):
            return listing
        return self._listing(commit, (path.partition("/")[0],))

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
        differing.update(path for path, blob in doubtful.items() if self._blob_digests.get(blob) != digests[path])
        return differing

    def _learn_digests(self, blobs: Sequence[str]) -> None:
        for blob, data in zip(blobs, self.maker.repository.blobs(blobs, MAX_BYTES + 1), strict=True):
            if data is not None:
                self._blob_digests[blob] = digest_of(data)
