"""A page's includes, as one caller may see them."""

from typing_extensions import TypedDict

from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.includes import Candidate, Holder, Include, IsThere, flattened
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.directives import find_directives
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.paging import PAGE_CHARS
from runbook_gateway.ids import RunbookId
from runbook_gateway.loading.includes import IncludeReader
from runbook_gateway.sources.commit_tree import CommitTree
from runbook_gateway.sources.trees import relative_to
from runbook_gateway.text import some
from runbook_gateway.tools.provenance import reviewed_branch
from runbook_gateway.tools.view import MASKED, CallerView

_PROBLEMS_SHOWN = 10


class IncludedText(TypedDict):
    path: str
    citation: str
    text: str


def includes_of(view: CallerView, entry: Entry, revision: Revision | None, document: Document) -> tuple[Include, ...]:
    """Those of an old revision are as its commit had them. Raises GitError."""
    catalog = view.catalog

    def is_visible(file: Candidate) -> bool:
        return catalog.can_see_file(catalog.file_owners.of_candidate(entry.source, file))

    if view.sees_all and len(catalog.sources) == 1:
        current = entry.file.includes
    else:
        current = entry.includes_among(is_visible)
    if revision is None or document is entry.document:
        return current
    if view.sees_all:
        return _as_committed(entry, revision, document, is_visible)

    # Nothing says whose a file was at the time, so a caller with access rules gets only those of today's page.
    today = {include.path: include.document.meta.service for include in flattened(current) if include.document}

    def is_still_included(file: Candidate) -> bool:
        return file.path in today and file.service == today[file.path] and is_visible(file)

    return _as_committed(entry, revision, document, is_still_included)


def _as_committed(entry: Entry, revision: Revision, document: Document, is_there: IsThere) -> tuple[Include, ...]:
    directives = find_directives(document.body)
    checkout = entry.checkout
    if not directives or checkout is None or revision.version is None:
        return ()
    tree = CommitTree(checkout.repository, revision.version.commit.id)
    scope = FileScope(entry.source.settings, tree, relative_to(checkout.place, entry.source.folder) or "")
    page = Holder(revision.version.path, directives)
    resolve = IncludeReader().read(scope, [page])
    return resolve(page, is_there)


def included_texts(runbook_id: RunbookId, includes: tuple[Include, ...]) -> list[IncludedText]:
    texts: dict[tuple[str, str], IncludedText] = {}
    for include in flattened(includes):
        if include.document and not include.problem:
            citation = include.citation(runbook_id)
            texts[include.path, include.text] = {"path": include.path, "citation": str(citation), "text": include.text}
    return list(texts.values())


def cut_to_fit(texts: list[IncludedText]) -> list[str]:
    """Shorten them in place to one page between them, each at the end of a line. Gives the warnings."""
    room = PAGE_CHARS
    shortened = []
    for included in texts:
        text = included["text"]
        if len(text) > room:
            included["text"] = text[: text.rfind("\n", 0, room) + 1]
            shortened.append(included["path"])
        room -= len(included["text"])
    if not shortened:
        return []
    return [f"These includes are cut short: {some(shortened, 10)}. Pass each as `file` to read all of it."]


def include_warnings(entry: Entry, includes: tuple[Include, ...], is_current: bool) -> list[str]:
    warnings = []
    unreviewed = []
    for include in flattened(includes):
        if include.problem:
            warnings.append(f"{include.explanation}. This text is incomplete without it.")
        elif is_current and include.real in entry.source.unreviewed_includes:
            unreviewed.append(include.path)
    warnings = list(dict.fromkeys(warnings))[:_PROBLEMS_SHOWN]
    if unreviewed:
        names = some(list(dict.fromkeys(unreviewed)), 10)
        warnings.append(f"The included {names} is not as {reviewed_branch(entry)} has it: unreviewed, or out of date.")
    if any(include.text and include.document and include.document.is_masked for include in flattened(includes)):
        warnings.append(MASKED)
    return warnings
