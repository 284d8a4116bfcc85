"""A reading: one page of one revision, with all that an assistant needs to cite it."""

from bisect import bisect_left
from collections.abc import Sequence

from typing_extensions import TypedDict

from runbook_gateway.catalog.includes import Include, flattened, within
from runbook_gateway.catalog.revisions import Revision
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.header import Status
from runbook_gateway.documents.markdown.outline import Section, slug
from runbook_gateway.documents.masking import safe_text
from runbook_gateway.documents.paging import PAGE_CHARS, best_cut, pages
from runbook_gateway.documents.preamble import Preamble
from runbook_gateway.errors import Refusal
from runbook_gateway.ids import Citation, RunbookId
from runbook_gateway.text import nearest, shorten, some
from runbook_gateway.tools.including import (
    IncludedText,
    fence_warnings,
    include_warnings,
    included_texts,
    includes_of,
    references_of,
)
from runbook_gateway.tools.linking import LINKS_LISTED, LinkTarget, links_in
from runbook_gateway.tools.provenance import (
    Freshness,
    Provenance,
    freshness_of,
    header_warnings,
    provenance_of,
    standing_warnings,
)
from runbook_gateway.tools.results import Named
from runbook_gateway.tools.view import TITLE_CHARS, CallerView

# In place of a page's number: the whole text, for a person or a resource.
ALL_PAGES = -1
_SECTIONS_LISTED = 100
# A long text leaves up to this share of a reading for what the top of its page includes.
_OPENINGS_SHARE = 0.25


class SectionName(TypedDict):
    anchor: str
    title: str
    level: int


class Reading(Named):
    title: str
    status: Status
    owner: str | None
    revision: str
    citation: str
    warnings: list[str]
    # The page's opening, where we chose to give only a later part of it.
    preamble: str | None
    text: str
    includes: list[IncludedText]
    parents: list[str]
    sections: list[SectionName]
    links: list[LinkTarget]
    # By label, the URL of each `[text][label]` whose definition is not in the text.
    references: dict[str, str]
    provenance: Provenance
    freshness: Freshness
    next_cursor: str | None


def find_section(document: Document, anchor: str | None) -> Section | None:
    """Raises Refusal."""
    if anchor is None:
        return None
    outline = document.outline
    anchor = anchor.strip().removeprefix("#")
    section = outline.section(anchor)
    if section:
        return section
    # Assistants often pass the heading as written.
    for section in outline.sections:
        if section.title.casefold() == anchor.casefold():
            return section
    anchors = [section.anchor for section in outline.sections]
    message = "This runbook has no such section. Use one of its anchors, or read the whole runbook."
    raise Refusal("unknown_section", message, dict.fromkeys(nearest(slug(anchor), anchors) + anchors[:20]))


def reading_of(
    view: CallerView, entry: Entry, revision: Revision | None, section: Section | None, page: int = 0
) -> Reading:
    """Reads one page of the current text, unless `revision` names another."""
    document = view.document(entry, revision)
    spans = pages(document, section)
    if page == ALL_PAGES:
        return span_reading(view, entry, revision, section, range(spans[0][0], spans[-1][1]), max_chars=None)

    page_start, page_end = spans[page]
    reading = span_reading(view, entry, revision, section, range(page_start, page_end), PAGE_CHARS)
    still_to_come = [later for later in _sections_of(document, section) if later.start >= page_end]
    reading["warnings"] += page_warnings(page, len(spans), still_to_come)
    if page + 1 < len(spans):
        reading["next_cursor"] = cursor_for(document, section, page + 1)
    return reading


def limited_reading(
    view: CallerView,
    entry: Entry,
    revision: Revision | None,
    section: Section | None,
    span: range,
    max_chars: int,
    preamble: Preamble | None = None,
) -> Reading:
    """Reads as much of the span as fits, and gives a cursor for the rest of it."""
    document = view.document(entry, revision)
    room = max_chars
    if preamble and preamble.reach:
        above = _included_above(includes_of(view, entry, revision, document), preamble)
        above_chars = sum(len(include.text) for include in flattened(above))
        room -= min(above_chars, int(max_chars * _OPENINGS_SHARE))
    end = span.stop if len(span) <= room else best_cut(document, span.start, room)
    reading = span_reading(view, entry, revision, section, range(span.start, end), max_chars, preamble=preamble)
    go_on_with(reading, document, section, range(end, span.stop))
    return reading


def go_on_with(reading: Reading, document: Document, section: Section | None, rest: range) -> None:
    """Gives the reading a cursor for the rest of its steps, if there is any rest."""
    if rest:
        reading["next_cursor"] = cursor_for(document, section, rest)
        reading["warnings"].append("The steps go on. Pass next_cursor to read_runbook as `cursor` before advising.")


def span_reading(
    view: CallerView,
    entry: Entry,
    revision: Revision | None,
    section: Section | None,
    span: range,
    max_chars: int | None,
    lists_sections: bool = True,
    preamble: Preamble | None = None,
) -> Reading:
    """The text at these offsets, cited as `section`. Its includes get what it leaves of `max_chars`."""
    document = view.document(entry, revision)
    freshness = freshness_of(view, entry, document)
    warnings = standing_warnings(view, entry, document, freshness) + header_warnings(entry, document)
    cited_id = entry.id
    if revision and document.digest != entry.document.digest:
        # A former name may hold anything.
        cited_id = RunbookId.parse(safe_text(str(revision.id)))
        current = Citation(entry.id, entry.document.digest)
        warnings.insert(0, f"This revision is superseded by {current}. Follow that one, not this.")

    all_includes = includes_of(view, entry, revision, document)
    includes = within(all_includes, span)
    if preamble:
        includes = _included_above(all_includes, preamble) + includes
    included = included_texts(cited_id, includes)
    warnings += include_warnings(entry, includes, is_current=document is entry.document)
    warnings += fence_warnings(document, span)
    sections = _sections_of(document, section) if lists_sections else ()
    listed = _listed_from(sections, span.start)
    links = links_in(view, entry, revision, document, span, includes)
    # A person or a resource gets all of the text, and does not follow the lists.
    if max_chars is not None:
        warnings += _cut_to_fit(included, room=max_chars - len(span))
        if len(listed) < len(sections):
            warnings.append(f"`sections` lists at most {_SECTIONS_LISTED} of {len(sections)}, starting at this text.")
        if len(links) > LINKS_LISTED:
            warnings.append(f"`links` lists only the first {LINKS_LISTED}. Read a section to get its own.")
    return {
        "service": entry.id.service,
        "runbook": entry.id.runbook,
        "title": shorten(document.title or entry.file_name, TITLE_CHARS),
        "status": document.meta.status,
        "owner": ", ".join(entry.owners(document)) or None,
        "revision": document.label,
        "citation": str(Citation(cited_id, document.digest, section.in_citation if section else None)),
        "warnings": list(dict.fromkeys(warnings)),
        "preamble": preamble.text if preamble else None,
        "text": document.body[span.start : span.stop],
        "includes": included,
        "parents": _parent_titles(document, section),
        "sections": [name_of(section) for section in listed],
        "links": links[:LINKS_LISTED],
        "references": references_of(document, span, all_includes),
        "provenance": provenance_of(entry, revision, document, section),
        "freshness": freshness,
        "next_cursor": None,
    }


def _included_above(includes: tuple[Include, ...], preamble: Preamble) -> tuple[Include, ...]:
    """Many pages share one warning by including it at their top."""
    return tuple(include for include in within(includes, preamble.reach) if not include.directive.is_in_code)


def _cut_to_fit(texts: list[IncludedText], room: int) -> list[str]:
    """Shortens the includes in place, each at the end of a line, and returns the warnings."""
    shortened = []
    # The shortest go first, so that one long script does not crowd out a warning of two lines.
    for included in sorted(texts, key=lambda included: len(included["text"])):
        text = included["text"]
        if len(text) > room:
            included["text"] = text[: text.rfind("\n", 0, room) + 1]
            shortened.append(included["path"])
        room -= len(included["text"])
    if not shortened:
        return []
    return [f"These includes are cut short: {some(shortened, 10)}. Pass each as `file` to read all of it."]


def cursor_for(document: Document, section: Section | None, place: int | range) -> str:
    """A cursor holds the revision's digest, the section's number (0 for the whole body), and a page or a span."""
    number = _position_of(document, section) + 1 if section else 0
    written = f"{place.start}-{place.stop}" if isinstance(place, range) else place
    return f"{document.digest}.{number}.{written}"


def page_warnings(page: int, page_count: int, still_to_come: list[Section]) -> list[str]:
    if page_count == 1:
        return []
    if page == page_count - 1:
        return [f"This is the last of {page_count} pages."]
    anchors = [shorten(section.anchor, 80) for section in still_to_come]
    rest = f"Still to come: {some(anchors, 30)}." if anchors else "This section goes on."
    return [f"This is page {page + 1} of {page_count}. {rest} Pass next_cursor as `cursor` to go on."]


def _sections_of(document: Document, section: Section | None) -> Sequence[Section]:
    return document.outline.sections_in(section) if section else document.outline.sections


def _first_from(sections: Sequence[Section], offset: int) -> int:
    return bisect_left(sections, offset, key=lambda section: section.start)


def _position_of(document: Document, section: Section) -> int:
    return _first_from(document.outline.sections, section.start)


def _listed_from(sections: Sequence[Section], offset: int) -> Sequence[Section]:
    if len(sections) <= _SECTIONS_LISTED:
        return sections
    first = _first_from(sections, offset)
    return sections[first : first + _SECTIONS_LISTED]


def _parent_titles(document: Document, section: Section | None) -> list[str]:
    if section is None:
        return []
    return [shorten(parent.title, TITLE_CHARS) for parent in document.outline.parents(section)]


def name_of(section: Section) -> SectionName:
    return {"anchor": section.anchor, "title": shorten(section.title, TITLE_CHARS), "level": section.level}
