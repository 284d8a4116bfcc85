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
from runbook_gateway.loading.checkouts import CheckoutMaker, WorkingTree
from runbook_gateway.loading.commits import at_commit, with_gaps
from runbook_gateway.loading.owners import read_code_owners
from runbook_gateway.loading.pages import PageReader, Place, is_page
from runbook_gateway.loading.source import Source
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources import git
from runbook_gateway.sources.disk_tree import DiskTree, Scan, path_from
from runbook_gateway.sources.git import GitError, Repository
from runbook_gateway.sources.ignoring import IgnoreRules, ReadingRules, WorkingTreeRules
from runbook_gateway.sources.probes import Probes
from runbook_gateway.sources.trees import lies_in

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Location:
    """Where the source was found this time, and what Git has to say there."""

    real_path: str
    # Of the tree: the repository's where Git can be used, else the source's own folder.
    root: str
    place: Place
    checkout: Checkout | None = None
    # Why Git, which ought to be used here, could not be.
    git_failure: str | None = None


class FolderSource(Source):
    def __init__(self, settings: SourceSettings, with_history: bool) -> None:
        super().__init__(settings)
        self._with_history = with_history
        self._pages = PageReader(settings)
        # By their place in the tree: "" for the source's own repository, and then any that lie inside it.
        self._working_trees: dict[str, WorkingTree] = {}
        self._state: SourceState | None = None
        # All that the state was made from, to notice cheaply that nothing has changed.
        self._inputs: object = None
        self._ignore_files = Probes()
        self._reviewed: tuple[Checkout, Callable[[], SourceState]] | None = None

    @property
    def watched_paths(self) -> list[str]:
        return [self.settings.path]

    def _read(self) -> SourceState:
        real_path = os.path.realpath(self.settings.path, strict=True)
        try:
            state = self._read_in(self._location_with_git(real_path))
        except GitError as error:
            if self._state and self._state.checkouts:
                raise
            # There is no earlier state to keep, and runbooks without their history are better than none.
            self._working_trees = {}
            state = self._read_in(replace(_location_without_git(real_path), git_failure=str(error)))
        if os.path.realpath(self.settings.path) != real_path:
            raise FileNotFoundError(real_path)
        return state

    def _location_with_git(self, real_path: str) -> _Location:
        alone = _location_without_git(real_path)
        known = self._working_trees.get("")
        if known and lies_in(known.repository.root, real_path) and not Repository.at(known.repository.root):
            raise GitError("the repository's .git has gone")
        repository = Repository.around(alone.root)
        if repository is None:
            self._working_trees.pop("", None)
            return alone
        path = path_from(repository.root, real_path)
        checkout = self._working_tree(repository, path, place="").checkout()
        if checkout is None:
            return alone
        return _Location(
            real_path, repository.root, Place.of_file(path) if alone.place.only_file else Place(path), checkout
        )

    def _working_tree(self, repository: Repository, logged_path: str, place: str) -> WorkingTree:
        known = self._working_trees.get(place)
        if known is None or (known.repository, known.logged_path) != (repository, logged_path):
            maker = CheckoutMaker(self.settings, repository, logged_path, self._with_history, place)
            reviewed_ref = None if place or self.settings.ref == "HEAD" else self.settings.ref
            self._working_trees[place] = WorkingTree(maker, reviewed_ref)
        return self._working_trees[place]

    def _read_in(self, location: _Location) -> SourceState:
        tree = DiskTree(location.root)
        scan = _scan(tree, location.place)
        last = self._state
        links_changed = last is not None and isinstance(last.tree, DiskTree) and last.tree.probes.have_changed()
        inputs = self._inputs_from(location, scan)
        if last and inputs == self._inputs and not links_changed and not self._ignore_files.have_changed():
            return last

        self._inputs = None
        self._ignore_files = Probes()
        state = self._load(location, tree, scan)
        self._inputs = self._inputs_from(location, scan)
        if last and not links_changed and _says_the_same(last, state):
            return last
        if location.git_failure and not git.is_installed() and last is None:
            logger.warning("Source %s is served without Git history: %s", self.settings.name, location.git_failure)
        self._state = state
        return state

    def _inputs_from(self, location: _Location, scan: Scan) -> object:
        for place, working_tree in self._working_trees.items():
            if place in scan.repositories:
                working_tree.checkout()
        return location, scan, [working_tree.generation for working_tree in self._working_trees.values()]

    def _load(self, location: _Location, tree: DiskTree, scan: Scan) -> SourceState:
        place = location.place
        rules = self._ignore_rules(location, self._ignore_files)
        scope = FileScope(self.settings, tree, place.folder, rules, lambda: self._ignore_rules(location, Probes()))
        found = [file for file in scan.files if not (rules.ignores(file.path) or rules.ignores(file.real))]
        state = SourceState(
            self.settings,
            tree,
            place.folder,
            place.only_file,
            scope=scope,
            code_owners=read_code_owners(tree, location.checkout),
            checkout=location.checkout,
            nested=self._nested(location, scan, rules),
            # Without the program, a folder is simply outside Git. That is a choice, and not a failure.
            failure=location.git_failure if git.is_installed() else None,
        )
        pages = self._pages.read(scope, place, found)
        files = self._with_commit_status(state, pages.files)
        state = replace(state, files=files, resolve_includes=pages.resolve_includes)
        state = replace(state, unreviewed_includes=self._unreviewed_includes(state))
        state = replace(state, at_reviewed_branch=self._at_reviewed_branch(state))
        closed_folders = [folder for folder in scan.closed_folders if not rules.ignores(folder + "/")]
        return with_gaps(state, closed_folders, self._absent_submodules(state, tree))

    def _nested(self, location: _Location, scan: Scan, rules: IgnoreRules) -> tuple[Checkout, ...]:
        places = {place for place in scan.repositories if not rules.ignores(place + "/")}
        self._working_trees = {place: tree for place, tree in self._working_trees.items() if place in {"", *places}}
        if location.git_failure:
            return ()
        deepest_first = sorted(places, reverse=True)
        trees = (self._working_tree(Repository(f"{location.root}/{place}"), "", place) for place in deepest_first)
        return tuple(filter(None, (tree.checkout() for tree in trees)))

    def _absent_submodules(self, state: SourceState, tree: DiskTree) -> list[str]:
        absent = []
        for checkout in state.checkouts:
            for inner_path in self._working_trees[checkout.place].submodules(checkout.head):
                path = checkout.outer_path(inner_path)
                # Git leaves an empty folder for a submodule that is not checked out.
                if tree.exists(path) and not os.listdir(os.path.join(tree.root, path)):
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
            unreviewed.update(map(checkout.outer_path, self._working_trees[checkout.place].differing(commit, own)))
        return frozenset(unreviewed)

    def _ignore_rules(self, location: _Location, probes: Probes) -> IgnoreRules:
        if location.checkout is None:
            return ReadingRules.for_folder(location.root, probes)
        # With `files`, a read may ask about any folder, and must not have to wait for Git.
        home = "" if self.settings.files else location.place.folder
        return WorkingTreeRules(location.checkout.repository, home, probes)

    def _at_reviewed_branch(self, state: SourceState) -> Callable[[], SourceState] | None:
        checkout = state.checkout
        if checkout is None or checkout.reviewed is None or checkout.reviewed_log is None:
            return None
        # It outlasts edits, so it is loaded once for each commit of that branch.
        if self._reviewed is None or self._reviewed[0].reviewed_log is not checkout.reviewed_log:
            self._reviewed = checkout, cache(partial(at_commit, state, checkout.reviewed.commit, checkout.reviewed_log))
        return self._reviewed[1]


def _location_without_git(real_path: str) -> _Location:
    if os.path.isfile(real_path):
        folder, name = os.path.split(real_path)
        return _Location(real_path, folder, Place.of_file(name))
    return _Location(real_path, real_path, Place(""))


def _scan(tree: DiskTree, place: Place) -> Scan:
    if place.only_file is None:
        return tree.scan(place.folder, is_page)
    file = tree.file(place.only_file)
    return Scan([file] if file and is_page(file.path) else [])


def _says_the_same(old: SourceState, new: SourceState) -> bool:
    facts = (
        "tree",
        "folder",
        "only_file",
        "files",
        "code_owners",
        "unreviewed_includes",
        "checkouts",
        "outage",
        "failure",
    )
    return all(getattr(old, fact) == getattr(new, fact) for fact in facts)
