"""A source that is a folder, or one file, on disk."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.state import SourceFile, SourceState
from runbook_gateway.loading.checkouts import WorkingTree
from runbook_gateway.loading.commits import at_commit, with_gaps
from runbook_gateway.loading.owners import read_code_owners
from runbook_gateway.loading.pages import PageReader, Place, is_page
from runbook_gateway.loading.source import Source
from runbook_gateway.loading.working_trees import WorkingTrees
from runbook_gateway.paths import lies_in
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources import git
from runbook_gateway.sources.disk_tree import DiskTree, Scan, path_from
from runbook_gateway.sources.git import GitError, LacksContent, Repository
from runbook_gateway.sources.ignoring import IgnoreRules, ReadingRules

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Location:
    """Where the source was found this time, and what Git has to say there."""

    real_path: str
    # Of the tree: the repository's where Git can be used, else the source's own folder.
    root: str
    place: Place
    rules: IgnoreRules
    working_tree: WorkingTree | None = None
    # Why Git, which ought to be used here, could not be.
    git_failure: str | None = None


class FolderSource(Source):
    def __init__(self, settings: SourceSettings, working_trees: WorkingTrees) -> None:
        super().__init__(settings)
        self._shared = working_trees
        self._pages = PageReader(settings)
        # By their place in the tree: "" for the source's own repository, and then any that lie inside it.
        self._working_trees: dict[str, WorkingTree] = {}
        self._outside_git: _Location | None = None
        self._state: SourceState | None = None
        # All that the state was made from, to notice cheaply that nothing has changed.
        self._inputs: object = None
        self._watched: list[str] = []
        self._reviewed: tuple[object, Callable[[], SourceState]] | None = None

    @property
    def watched_paths(self) -> list[str]:
        return self._watched

    def _read(self) -> SourceState:
        real_path = os.path.realpath(self.settings.path, strict=True)
        try:
            state = self._read_in(self._location_with_git(real_path))
        except GitError as error:
            if self._state and self._state.checkouts:
                raise
            # There is no earlier state to keep, and runbooks without their history are better than none.
            state = self._read_in(replace(self._location_without_git(real_path), git_failure=str(error)))
        if os.path.realpath(self.settings.path) != real_path:
            raise FileNotFoundError(real_path)
        return state

    def _location_with_git(self, real_path: str) -> _Location:
        known = self._state.checkout if self._state else None
        if known and lies_in(known.repository.root, real_path) and not Repository.at(known.repository.root):
            raise GitError("the repository's .git has gone")
        repository = Repository.around(real_path)
        if repository is None:
            return self._location_without_git(real_path)
        path = path_from(repository.root, real_path)
        working_tree = self._shared.around(self.settings, repository, path)
        # The logs run meanwhile.
        working_tree.maker.checkout_at(working_tree.position, self.settings)
        rules = working_tree.rules
        if self.settings.files or rules.tracked.is_sparse:
            # A read may then ask about any folder.
            rules.tracked.list_everything()
        is_file = os.path.isfile(real_path)
        # A source that Git ignores as a whole counts as outside Git.
        if path and rules.ignores(path if is_file else path + "/"):
            return self._location_without_git(real_path)
        return _Location(
            real_path, repository.root, Place.of_file(path) if is_file else Place(path), rules, working_tree
        )

    def _location_without_git(self, real_path: str) -> _Location:
        last = self._outside_git
        if os.path.isfile(real_path):
            root, name = os.path.split(real_path)
            place = Place.of_file(name)
        else:
            root = real_path
            place = Place("")
        if last is None or (last.root, last.place) != (root, place) or last.rules.have_changed():
            last = self._outside_git = _Location(real_path, root, place, ReadingRules.for_folder(root))
        return last

    def _read_in(self, location: _Location) -> SourceState:
        tree = DiskTree(location.root, location.rules.leaves_out)
        scan = _scan(tree, location)
        self._watched = [location.real_path, *(os.path.join(tree.root, folder) for folder in scan.folders)]
        checkouts = self._checkouts(location, scan)
        last = self._state
        links_changed = last is not None and isinstance(last.tree, DiskTree) and last.tree.probes.have_changed()
        inputs = location, scan, checkouts
        if last and inputs == self._inputs and not links_changed:
            return last

        self._inputs = None
        state = self._load(location, tree, scan, checkouts)
        self._inputs = inputs
        if last and not links_changed and _says_the_same(last, state):
            return last
        if location.git_failure and not git.is_installed() and last is None:
            logger.warning("Source %s is served without Git history: %s", self.settings.name, location.git_failure)
        self._state = state
        return state

    def _checkouts(self, location: _Location, scan: Scan) -> dict[str, Checkout]:
        """Gives them by their place in the tree, the deepest first."""
        self._working_trees = {}
        if location.git_failure:
            return {}
        for place in sorted(scan.repositories, reverse=True):
            self._working_trees[place] = self._shared.nested(Repository(f"{location.root}/{place}"))
        if location.working_tree:
            self._working_trees[""] = location.working_tree
        return {
            place: tree.maker.checkout_at(tree.position, self.settings, place)
            for place, tree in self._working_trees.items()
        }

    def _load(self, location: _Location, tree: DiskTree, scan: Scan, checkouts: dict[str, Checkout]) -> SourceState:
        place = location.place
        scope = FileScope(self.settings, tree, place.folder, location.rules)
        state = SourceState(
            self.settings,
            tree,
            place.folder,
            place.only_file,
            scope=scope,
            code_owners=read_code_owners(tree, checkouts.get("")),
            checkout=checkouts.get(""),
            nested=tuple(checkout for checkout in checkouts.values() if checkout.place),
            # Without the program, a folder is simply outside Git. That is a choice, and not a failure.
            failure=location.git_failure if location.git_failure and git.is_installed() else None,
        )
        pages = self._pages.read(scope, place, scan.files)
        files = self._with_commit_status(state, pages.files)
        state = replace(state, files=files, resolve_includes=pages.resolve_includes)
        state = replace(state, unreviewed_includes=self._unreviewed_includes(state))
        state = replace(state, at_reviewed_branch=self._at_reviewed_branch(state))
        return with_gaps(state, scan.closed_folders, self._absent_submodules(state, tree))

    def _absent_submodules(self, state: SourceState, tree: DiskTree) -> list[str]:
        absent = []
        for checkout in state.checkouts:
            for inner_path in self._working_trees[checkout.place].submodules(checkout.head):
                path = checkout.outer_path(inner_path)
                folder = os.path.join(tree.root, path)
                # Git leaves an empty folder for a submodule that is not checked out.
                if tree.probes.exists(folder) and not os.listdir(folder):
                    absent.append(path)
        return absent

    def _with_commit_status(self, state: SourceState, pages: list[SourceFile]) -> tuple[SourceFile, ...]:
        marked = {page.path: page for page in pages}
        for checkout in state.checkouts:
            working_tree = self._working_trees[checkout.place]
            own = [page for page in pages if state.checkout_of(page.git_path) is checkout]
            digests = {checkout.inner_path(page.git_path): page.document.digest for page in own}
            edited = working_tree.differing(checkout.head, digests)
            for page in own:
                inner_path = checkout.inner_path(page.git_path)
                uncommitted = inner_path in edited
                if not inner_path.isascii():
                    inner_path = working_tree.spelling_in(checkout.head, inner_path) or inner_path
                marked[page.path] = page._replace(git_path=checkout.outer_path(inner_path), uncommitted=uncommitted)
        return tuple(marked.values())

    def _unreviewed_includes(self, state: SourceState) -> frozenset[str]:
        digests = {}
        for page in state.files:
            for include in flattened(page.includes):
                if include.document and not include.problem:
                    digests[include.real] = include.document.digest
        unreviewed: set[str] = set()
        for checkout in state.checkouts:
            own = {checkout.inner_path(path): digests[path] for path in digests if state.checkout_of(path) is checkout}
            commit = checkout.reviewed.commit if checkout.reviewed else checkout.head
            working_tree = self._working_trees[checkout.place]
            try:
                differing = working_tree.differing(commit, own)
            except LacksContent:
                # A clone without trees knows nothing of a branch that it has only fetched.
                differing = working_tree.differing(checkout.head, own)
            unreviewed.update(map(checkout.outer_path, differing))
        return frozenset(unreviewed)

    def _at_reviewed_branch(self, state: SourceState) -> Callable[[], SourceState] | None:
        checkout = state.checkout
        if checkout is None or checkout.reviewed is None or checkout.reviewed_log is None:
            return None
        # It outlasts edits and local commits, so it is loaded again only when one of these changes.
        inputs = checkout.reviewed, checkout.reviewed_log, checkout.forges, checkout.depth, state.nested
        if self._reviewed is None or self._reviewed[0] != inputs:
            # A partial clone fetches a branch without its files, and those that it has must still answer.
            load = partial(at_commit, state, checkout.reviewed.commit, checkout.reviewed_log, may_lack_files=True)
            self._reviewed = inputs, cache(load)
        return self._reviewed[1]


def _scan(tree: DiskTree, location: _Location) -> Scan:
    place = location.place
    if place.only_file is None:
        return tree.scan(place.folder, is_page, location.rules.ignored_among)
    file = tree.file(place.only_file)
    is_wanted = file is not None and is_page(file.path) and not location.rules.ignores(file.path)
    return Scan([file] if file and is_wanted else [], [place.folder])


def _says_the_same(old: SourceState, new: SourceState) -> bool:
    facts = (
        "scope",
        "at_reviewed_branch",
        "only_file",
        "files",
        "code_owners",
        "unreviewed_includes",
        "checkouts",
        "outage",
        "failure",
    )
    return all(getattr(old, fact) == getattr(new, fact) for fact in facts)
