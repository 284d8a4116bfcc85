"""A page's includes, as one caller may see them."""

from dataclasses import replace

from typing_extensions import TypedDict

from runbook_gateway.catalog.file_scope import FileScope
from runbook_gateway.catalog.included_headings import PageAnchors
from runbook_gateway.catalog.includes import Candidate, Holder, Include, IsThere, flattened, pages_in, within
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.catalog.tree_files import TreeFiles
from runbook_gateway.documents.directives import find_directives
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.reference_links import references_in
from runbook_gateway.generators.unknown import UNKNOWN, site_of_file, site_of_folder
from runbook_gateway.ids import RunbookId
from runbook_gateway.loading.includes import IncludeReader
from runbook_gateway.paths import relative_to
from runbook_gateway.sources.commit_tree import CommitTree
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
    checkout = entry.checkout
    may_include = find_directives(document) or find_directives(replace(document, site=UNKNOWN))
    if not may_include or checkout is None or revision.version is None:
        return ()
    tree = CommitTree(checkout.repository, revision.version.commit.id)
    scope = FileScope(entry.source.settings, tree, relative_to(checkout.place, entry.source.folder) or "")
    # The site may have had another generator then.
    site = site_of_folder(TreeFiles(tree), scope.folder, scope.settings.generator)
    path = revision.version.path
    page = Holder(path, find_directives(replace(document, site=site_of_file(site, path))))
    resolve = IncludeReader().read(scope, site, [page])
    return resolve(page, is_there)


def included_texts(runbook_id: RunbookId, includes: tuple[Include, ...]) -> list[IncludedText]:
    texts: dict[tuple[str, str], IncludedText] = {}
    for include in flattened(includes):
        if include.document and not include.problem:
            citation = include.citation(runbook_id)
            texts[include.path, include.text] = {"path": include.path, "citation": str(citation), "text": include.text}
    return list(texts.values())


def include_warnings(entry: Entry, includes: tuple[Include, ...], is_current: bool) -> list[str]:
    warnings = []
    unreviewed = []
    for include in flattened(includes):
        if include.rival:
            warnings.append(f"{include.doubt}. Check that it is the one that the docs site shows.")
        if include.problem:
            verb = "may be" if include.directive.generator is None else "is"
            warnings.append(f"{include.explanation}. This text {verb} incomplete without it.")
        elif is_current and include.real in entry.source.unreviewed_includes:
            unreviewed.append(include.path)
    warnings = list(dict.fromkeys(warnings))[:_PROBLEMS_SHOWN]
    if unreviewed:
        names = some(list(dict.fromkeys(unreviewed)), 10)
        warnings.append(f"The included {names} is not as {reviewed_branch(entry)} has it: unreviewed, or out of date.")
    if any(include.text and include.document and include.document.is_masked for include in flattened(includes)):
        warnings.append(MASKED)
    return warnings


def section_including(document: Document, includes: tuple[Include, ...], anchor: str) -> Section | None:
    """Finds the section that includes a heading with this anchor or title. Raises KeyError if there is none.

    It gives None if the include stands above the page's first heading.
    """
    return PageAnchors(document, includes).included(anchor.strip().removeprefix("#"))


def references_of(document: Document, span: range, includes: tuple[Include, ...]) -> dict[str, str]:
    """Gives the URLs that this part of the page names only by a label. `includes` are the whole page's."""
    inside = within(includes, span)
    outside = tuple(include for include in includes if include.directive.start not in span)
    return references_in(document, span, list(pages_in(inside)), pages_in(outside))


def fence_warnings(document: Document, span: range) -> list[str]:
    fences = [fence for fence in document.outline.open_fences if fence.start < span.stop and fence.end > span.start]
    return [
        f"The code block on line {document.line_at(fence.start)} is never closed, so it may hold the headings and "
        "steps of other sections. Do not take those for steps of this one."
        for fence in fences[:_PROBLEMS_SHOWN]
    ]
