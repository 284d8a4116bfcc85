"""Reading one source, again and again, parsing only what has changed."""

import logging
import os
import posixpath
from collections.abc import Hashable
from dataclasses import replace

from runbook_gateway.catalog.state import Checkout, SourceFile, SourceState
from runbook_gateway.documents.document import MAX_BYTES, Document, digest_of, parse_document, unreadable
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import id_for, is_index, is_markdown, nfc, without_extension
from runbook_gateway.loading.working_tree import CommitStatus, git_settings_stamp, without_ignored
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.forge import Forge
from runbook_gateway.sources.git import GitError, Repository, shallow_boundary
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.sources.mirror import Mirror
from runbook_gateway.sources.trees import CommitTree, DiskTree, File, Tree, relative_to

logger = logging.getLogger(__name__)
# The top-level README, and a wiki's page furniture.
_NOT_RUNBOOKS = ("readme", "_sidebar", "_footer")
_ATTEMPTS = 3


class SourceReader:
    def __init__(self, settings: SourceSettings, with_history: bool = True) -> None:
        self.settings = settings
        self.mirror = Mirror(settings.git, settings.ref) if settings.git else None
        self._with_history = with_history
        self._state = SourceState(settings)
        # All that the state was made from, to notice cheaply that nothing changed.
        self._inputs: object = None
        self._by_file: dict[tuple[str, Hashable], SourceFile] = {}
        self._by_digest: dict[str, Document] = {}
        self._commit_status = CommitStatus()

    def read(self) -> SourceState:
        """The same object as last time, if nothing has changed."""
        for attempt in reversed(range(_ATTEMPTS)):
            try:
                state = self._read_mirror(self.mirror) if self.mirror else self._read_folder()
            except (OSError, GitError) as error:
                # git-sync and ConfigMaps delete the old tree, perhaps while we are in it.
                if attempt and isinstance(error, FileNotFoundError):
                    continue
                self._inputs = None
                state = SourceState(self.settings, outage=self._describe(error))
            break
        return self._accept(state)

    def read_commit(self, like: SourceState, commit: str) -> SourceState:
        """The folder of `like` as of another commit. Documents are shared with the working tree's."""
        assert like.checkout
        tree = CommitTree(like.checkout.repository, commit)
        checkout = replace(like.checkout, head=commit, log=None)
        files = self._load(tree, like.folder, tree.files(like.folder, is_markdown), False)
        return SourceState(self.settings, tree, like.folder, tuple(files), checkout)

    def _accept(self, state: SourceState) -> SourceState:
        last = self._state
        if state is not last and not state.files and not state.outage:
            state = replace(state, outage="it holds no runbook (*.md)")
        if state is not last and state.outage:
            state = replace(state, reserved=last.reserved | {file.id.service for file in last.files})
            if not state.files and not last.files and state.outage == last.outage:
                return last
        self._state = state
        return state

    def _describe(self, error: OSError | GitError) -> str:
        if isinstance(error, GitError):
            return str(error)
        return "the folder does not exist" if isinstance(error, FileNotFoundError) else str(error.strerror).lower()

    def _read_mirror(self, mirror: Mirror) -> SourceState:
        error, synced_at = mirror.error, mirror.last_success()
        head = mirror.commit()
        if head is None:
            raise GitError(error or "its cache was removed, and is about to be fetched again")
        state = self._state
        if self._inputs != head or (state.log and state.log.is_due_a_retry):
            folder = posixpath.normpath("/" + self.settings.path).strip("/")
            tree = CommitTree(mirror.repository, head)
            remotes = {"remote.origin.url": self.settings.git or ""}
            checkout = self._checkout(mirror.repository, mirror.repository.root, head, folder, remotes)
            files = self._load(tree, folder, tree.files(folder, is_markdown), False)
            state, self._inputs = SourceState(self.settings, tree, folder, tuple(files), checkout), head
        if (state.sync, state.synced_at) == ("sync_failed" if error else "in_sync", synced_at):
            return state
        return replace(state, sync="sync_failed" if error else "in_sync", synced_at=synced_at)

    def _read_folder(self) -> SourceState:
        real = os.path.realpath(self.settings.path, strict=True)
        state = None
        if repository := Repository.around(real):
            try:
                state = self._read_working_tree(repository, real)
            except GitError as error:
                if self._state.checkout or self._inputs is None:
                    logger.warning("Source %s is served without Git history: %s", self.settings.name, error)
        if state is None:
            tree = DiskTree(real)
            gaps: list[str] = []
            found = tree.files("", is_markdown, gaps)
            if self._inputs == (inputs := (tree, found, gaps)):
                return self._state
            files = tuple(self._load(tree, "", found, None))
            state, self._inputs = (SourceState(self.settings, tree, "", files, outage=_unreadable(gaps)), inputs)
        if os.path.realpath(self.settings.path) != real:
            self._inputs = None
            raise FileNotFoundError(real)
        return state

    def _read_working_tree(self, repository: Repository, real: str) -> SourceState | None:
        """None if Git ignores the whole folder, which then counts as outside Git."""
        tree = DiskTree(repository.root)
        folder = "" if real == repository.root else os.path.relpath(real, repository.root).replace(os.sep, "/")
        git_directory, head = repository.head()
        last, checkout = self._state, None
        if self._inputs is None or not last.checkout or last.checkout.head != head:
            if repository.ignores(folder):
                return None
            # Before the scan, so that `git log` runs alongside it.
            checkout = self._checkout(repository, git_directory, head, folder, repository.remote_settings())
        gaps: list[str] = []
        found = tree.files(folder, is_markdown, gaps)
        inputs = tree, head, found, gaps, git_settings_stamp(repository.root, git_directory, found)
        if inputs == self._inputs and not (last.log and last.log.is_due_a_retry):
            return last
        if checkout is None:
            if repository.ignores(folder):
                return None
            checkout = self._checkout(repository, git_directory, head, folder, repository.remote_settings())

        found, gaps = without_ignored(repository, folder, found, gaps)
        files = self._commit_status.marked(self._load(tree, folder, found, None), checkout, folder)
        self._inputs = inputs
        return SourceState(self.settings, tree, folder, tuple(files), checkout, outage=_unreadable(gaps))

    def _checkout(
        self, repository: Repository, git_directory: str, head: str | None, folder: str, remotes: dict[str, str]
    ) -> Checkout:
        log, boundary = self._state.log, shallow_boundary(git_directory)
        wanted = repository, head, [folder], boundary, False
        if not log or (log.repository, log.head, log.places, log.boundary, log.is_due_a_retry) != wanted:
            has_blobs = not any(key.endswith(".promisor") for key in remotes)
            log = FolderLog(repository, head, [folder], boundary, has_blobs) if head and self._with_history else None
        names = sorted((key for key in remotes if key.endswith(".url")), key=lambda key: key != "remote.origin.url")
        urls = [self.settings.web_url, *(remotes[name] for name in names)]
        forges = (Forge.from_remote(url, self.settings.forge) for url in urls if url)
        return Checkout(repository, head, log, tuple(filter(None, forges)))

    def _load(self, tree: Tree, folder: str, found: list[File], uncommitted: bool | None) -> list[SourceFile]:
        found = [file for file in found if self._is_candidate(folder, file)]
        known = self._by_file
        loaded = {}
        changed = [file for file in found if (file.path, file.stamp) not in known]
        for file, data in zip(changed, tree.read(changed, MAX_BYTES + 1), strict=True):
            if isinstance(data, FileNotFoundError):
                raise data
            if isinstance(data, OSError):
                document = unreadable(str(data.strerror).lower())
            else:
                document = (self._by_digest and self._by_digest.get(digest_of(data))) or parse_document(data)
            path = file.path if file.path.isascii() else nfc(os.fsencode(file.path).decode(errors="replace"))
            runbook_id = id_for(relative_to(nfc(folder), path) or path, document.meta.service, self.settings.prefix)
            loaded[file.path, file.stamp] = SourceFile(runbook_id, path, file.real, document, uncommitted)
        self._by_file = {key: loaded.get(key) or known[key] for key in ((file.path, file.stamp) for file in found)}
        files = self._by_file.values()
        self._by_digest = {file.document.digest: file.document for file in files if file.document.body}
        return [file for file in files if file.document.body.strip() or not _is_empty_index(file)]

    def _is_candidate(self, folder: str, file: File) -> bool:
        path = file.path[len(folder) + 1 :] if folder else file.path
        if "/" not in path and without_extension(path).lower() in _NOT_RUNBOOKS:
            return False
        patterns = self.settings.exclude
        return not patterns or not any(
            path_matches(nfc(name), patterns) for name in {path, relative_to(folder, file.real) or path}
        )


def _is_empty_index(file: SourceFile) -> bool:
    fault = file.document.fault
    return fault is not None and fault.kind == "no-body" and is_index(file.path)


def _unreadable(folders: list[str]) -> str | None:
    return f"permission is denied for its folder {folders[0]}" if folders else None
