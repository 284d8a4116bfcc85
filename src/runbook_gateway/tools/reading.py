"""A reading: one page of one revision, with all that an assistant needs to cite it."""

from bisect import bisect_left
from datetime import date
from typing import Literal

from typing_extensions import TypedDict

from runbook_gateway.catalog.history import Revision
from runbook_gateway.catalog.state import Entry, Sync
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.front_matter import Status
from runbook_gateway.documents.outline import Section, slug
from runbook_gateway.documents.paging import pages
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, is_markdown
from runbook_gateway.sources.trees import relative_to
from runbook_gateway.text import nearest, shorten, some
from runbook_gateway.tools.results import Named
from runbook_gateway.tools.view import MASKED, TITLE_CHARS, CallerView

_SECTIONS_LISTED = 100
_LINKS_LISTED = 50
UNCOMMITTED = "This is an uncommitted edit: nobody has reviewed it, and its citation may not resolve later."


class SectionName(TypedDict):
    anchor: str
    title: str


class LinkTarget(TypedDict):
    href: str
    service: str | None
    runbook: str | None
    section: str | None
    url: str | None


class Provenance(TypedDict):
    source: str
    path: str
    commit: str | None
    author: str | None
    updated_at: str | None
    uncommitted: bool | None
    url: str | None


class Freshness(TypedDict):
    review: Literal["current", "overdue", "unknown"]
    review_due: str | None
    source: Sync
    synced_at: str | None


class Reading(Named):
    title: str
    status: Status
    owner: str | None
    revision: str
    citation: str
    warnings: list[str]
    text: str
    sections: list[SectionName]
    links: list[LinkTarget]
    provenance: Provenance
    freshness: Freshness
    next_cursor: str | None


def find_section(document: Document, anchor: str | None) -> Section | None:
    if anchor is None:
        return None
    outline, anchor = document.outline, anchor.strip().removeprefix("#")
    # Assistants often pass the heading as written.
    titled = (section for section in outline.sections if section.title.casefold() == anchor.casefold())
    if section := outline.section(anchor) or next(titled, None):
        return section
    anchors = [section.anchor for section in outline.sections]
    message = "This runbook has no such section. Use one of its anchors, or read the whole runbook."
    raise Refusal("unknown_section", message, dict.fromkeys(nearest(slug(anchor), anchors) + anchors[:20]))


def reading_of(
    view: CallerView, entry: Entry, revision: Revision | None, section: Section | None, page: int | None = 0
) -> Reading:
    """The current text, unless `revision` names another. With no `page`, all of it."""
    document = view.document(entry, revision)
    is_current = document.digest == entry.document.digest
    spans = pages(document, section)
    start, end = (spans[0][0], spans[-1][1]) if page is None else spans[page]
    meta = document.meta
    freshness = _freshness(view, entry, document)
    warnings = standing_warnings(view, entry, document)
    if not is_current:
        current = Citation(entry.id, entry.document.digest)
        warnings.insert(0, f"This revision is superseded by {current}. Follow that one, not this.")

    next_cursor = None
    if page is not None and end < spans[-1][1]:
        sections = document.outline.sections
        next_cursor = f"{document.digest}.{sections.index(section) + 1 if section else 0}.{page + 1}"
        coming = [shorten(s.anchor, 80) for s in sections if end <= s.start < spans[-1][1]]
        rest = f"Still to come: {some(coming, 30)}." if coming else "This section goes on."
        warnings.append(f"This is page {page + 1} of {len(spans)}. {rest} Pass next_cursor as `cursor` to go on.")
    elif page:
        warnings.append(f"This is the last of {len(spans)} pages.")

    # What the lists leave out matters only to a caller who follows them.
    limits = [] if page is None else warnings
    cited = revision.id if revision and not is_current else entry.id
    return {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "title": shorten(document.title or entry.file_name, TITLE_CHARS),
        "status": meta.status,
        "owner": ", ".join(meta.owner) or None,
        "revision": document.label,
        "citation": str(Citation(cited, document.digest, section.anchor if section else None)),
        "warnings": warnings,
        "text": document.body[start:end],
        "sections": _sections(document, start, limits),
        "links": _links(view, entry, revision, document, (start, end), limits),
        "provenance": _provenance(entry, revision, document, section),
        "freshness": freshness,
        "next_cursor": next_cursor,
    }


def standing_warnings(view: CallerView, entry: Entry, document: Document) -> list[str]:
    """What anyone about to follow this text should know."""
    warnings = []
    status = entry.document.meta.status
    if status == "draft":
        warnings.append("This runbook is a draft: its steps may be incomplete or untested.")
    elif status == "deprecated":
        replacement = view.catalog.replacement(entry)
        warnings.append("This runbook is deprecated." + (f" Use {replacement.id} instead." if replacement else ""))
    if entry.uncommitted and document is entry.document:
        warnings.append(UNCOMMITTED)
    if entry.source.sync == "sync_failed":
        warnings.append(f"Its source has not been fetched since {entry.source.synced_at}; it may be out of date.")
    freshness = _freshness(view, entry, document)
    if freshness["review"] == "overdue":
        warnings.append(f"Its review is overdue, since {freshness['review_due']}. Check the steps as you go.")
    if document.is_masked:
        warnings.append(MASKED)
    problems = [*document.header.problems, *document.header.near_misses()]
    return warnings + [problem.at(entry.path) for problem in problems[:5]]


def _freshness(view: CallerView, entry: Entry, document: Document) -> Freshness:
    due = document.header.review_due(view.policy.review_every)
    return {
        "review": "unknown" if due is None else "overdue" if due < date.today() else "current",
        "review_due": due.isoformat() if due else None,
        "source": entry.source.sync,
        "synced_at": entry.source.synced_at,
    }


def _provenance(entry: Entry, revision: Revision | None, document: Document, section: Section | None) -> Provenance:
    source, log = entry.source, entry.source.log
    version = revision.version if revision else None
    if version is None and log and entry.uncommitted is False:
        version = log.files.current.get(entry.git_path)
    # At a shallow clone's boundary, every file seems to have been added by the oldest commit.
    commit = version.commit if version and log and version.commit.id not in log.boundary else None
    lines = (document.line_at(section.start), document.line_at(section.end - 1)) if section else None
    return {
        "source": source.settings.name,
        "path": revision.path if revision else entry.path,
        "commit": commit and commit.id,
        "author": commit and commit.author,
        "updated_at": commit and commit.date,
        "uncommitted": False if version else entry.uncommitted,
        "url": source.permalink(version.commit.id, version.path, lines) if version else entry.permalink(),
    }


def _sections(document: Document, start: int, warnings: list[str]) -> list[SectionName]:
    sections = document.outline.sections
    if len(sections) > _SECTIONS_LISTED:
        first = bisect_left(sections, start, key=lambda section: section.start)
        warnings.append(f"`sections` lists at most {_SECTIONS_LISTED} of {len(sections)}, starting at this text.")
        sections = sections[first : first + _SECTIONS_LISTED]
    return [{"anchor": section.anchor, "title": shorten(section.title, TITLE_CHARS)} for section in sections]


def _links(
    view: CallerView,
    entry: Entry,
    revision: Revision | None,
    document: Document,
    span: tuple[int, int],
    warnings: list[str],
) -> list[LinkTarget]:
    found: dict[str, LinkTarget] = {}
    old = revision.version if revision and document is not entry.document else None
    for link in document.outline.links:
        if not span[0] <= link.offset < span[1] or link.href in found:
            continue
        target = view.links.in_runbook(link, entry, old.path if old else None)
        if target is None or target.source is None:
            continue
        if len(found) == _LINKS_LISTED:
            warnings.append(f"`links` lists only the first {_LINKS_LISTED}. Read a section to get its own.")
            break
        source, path, url = target.source, target.path, None
        if target.entry:
            url = target.entry.permalink()
        elif path and source.checkout and relative_to("", path) is not None and _is_plain_file(view, path):
            url = source.permalink(old.commit.id if old else source.checkout.head, path)
        service, runbook = target.entry.id if target.entry else (None, None)
        section = target.anchor if target.entry else None
        found[link.href] = {"href": link.href, "service": service, "runbook": runbook, "section": section, "url": url}
    return list(found.values())


def _is_plain_file(view: CallerView, path: str) -> bool:
    """A script, an image or an outside document. A missing runbook and a hidden one both get no URL."""
    in_source = any(s.checkout and relative_to(s.folder, path) is not None for s in view.catalog.sources)
    return not (in_source and is_markdown(path))
