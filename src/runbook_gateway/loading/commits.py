"""A source as one commit has it: a mirror's, the reviewed branch's, or the base of a change."""

from dataclasses import replace

from runbook_gateway.catalog.checkout import Checkout
from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.state import SourceState
from runbook_gateway.globs import path_matches
from runbook_gateway.ids import id_for
from runbook_gateway.loading.owners import read_code_owners
from runbook_gateway.loading.pages import PageReader, Place, is_page
from runbook_gateway.paths import lies_in, relative_to
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.commit_tree import CommitTree
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.sources.refs import Branch
from runbook_gateway.sources.trees import has_hidden_part


def read_commit(
    settings: SourceSettings, checkout: Checkout, place: Place, reader: PageReader, may_lack_files: bool = False
) -> SourceState:
    """The source at the checkout's head. Raises GitError."""
    assert checkout.head
    tree = CommitTree(checkout.repository, checkout.head, may_lack_files)
    if place.only_file:
        file = tree.file(place.only_file)
        found = [file] if file else []
    else:
        found = tree.files(place.folder, is_page)
    scope = FileScope(settings, tree, place.folder)
    pages = reader.read(scope, place, found)
    files = [page._replace(uncommitted=False) for page in pages.files]
    absent = [path for path, submodule in tree.submodules.items() if submodule is None]
    state = SourceState(
        settings,
        tree,
        place.folder,
        place.only_file,
        tuple(files),
        scope,
        read_code_owners(tree, checkout),
        resolve_includes=pages.resolve_includes,
        checkout=checkout,
    )
    return with_gaps(state, closed_folders=[], absent_submodules=absent)


def at_commit(
    state: SourceState, commit: str, log: FolderLog | None = None, may_lack_files: bool = False
) -> SourceState:
    """A working tree's source at another commit, whose history is `log`. Raises GitError."""
    assert state.checkout
    reviewed = state.checkout.reviewed
    if reviewed is None or reviewed.commit != commit:
        reviewed = None
    checkout = replace(state.checkout, head=commit, log=log, reviewed=reviewed, reviewed_log=log if reviewed else None)
    reader = PageReader(state.settings).sharing_with(state.files)
    other = read_commit(state.settings, checkout, Place(state.folder, state.only_file), reader, may_lack_files)
    return replace(other, nested=tuple(_submodules_at(other, state.nested)))


def _submodules_at(state: SourceState, nested: tuple[Checkout, ...]) -> list[Checkout]:
    assert isinstance(state.tree, CommitTree)
    checkouts = []
    for checkout in nested:
        tree = state.tree.submodules.get(checkout.place)
        if tree is None:
            continue
        log = checkout.log
        if log and tree.commit != checkout.head:
            log = FolderLog(replace(log.scope, head=tree.commit), log)
        # A submodule's commit is as reviewed as the commit that names it.
        named_by = state.checkout.reviewed if state.checkout else None
        reviewed = Branch(named_by.name, tree.commit) if named_by else None
        checkouts.append(replace(checkout, head=tree.commit, log=log, reviewed=reviewed, reviewed_log=log))
    return checkouts


def with_gaps(state: SourceState, closed_folders: list[str], absent_submodules: list[str]) -> SourceState:
    """Own up to the parts of a source that could not be read, unless they are excluded."""

    def matters(path: str) -> bool:
        if state.only_file:
            return lies_in(path, state.only_file)
        inside = relative_to(state.folder, path)
        if inside is None:
            return lies_in(path, state.folder)
        is_hidden = has_hidden_part(inside)
        return not is_hidden and not path_matches(f"{inside}/page.md".lstrip("/"), state.settings.exclude)

    closed = list(filter(matters, closed_folders))
    absent = list(filter(matters, absent_submodules))
    if closed:
        outage = f"permission is denied for its folder {closed[0]}"
    elif absent:
        outage = f"its submodule {absent[0]} is not fetched. Add it as a source, or put it under `exclude`"
    else:
        return state
    inside = (relative_to(state.folder, path) for path in closed + absent)
    reserved = {id_for(f"{path}/page.md", None, state.settings.prefix).service for path in inside if path}
    return replace(
        state, outage=outage, absent_submodules=() if closed else tuple(absent), reserved=frozenset(reserved)
    )
