"""The reading that comes with another answer, where we and not the caller choose how much of the page to give.

Warnings and prerequisites often stand at the top of a page. So a part says that it is one, and brings the opening.
"""

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.documents.paging import PAGE_CHARS
from runbook_gateway.documents.preamble import preamble_of
from runbook_gateway.documents.procedures import main_sections, procedure_at, title_section
from runbook_gateway.ids import Citation
from runbook_gateway.search.request import Hit
from runbook_gateway.tools.reading import Reading, cursor_for, go_on_with, limited_reading, name_of, span_reading
from runbook_gateway.tools.view import CallerView

_WHOLE_PAGE_CHARS = 4000
_MAIN_SECTIONS_LISTED = 10


def section_reading(view: CallerView, entry: Entry, section: Section | None, max_chars: int = PAGE_CHARS) -> Reading:
    """Reads the section that an alert leads to, or the whole page. Its text and includes share `max_chars`."""
    document = entry.document
    span = range(section.start, section.end) if section else range(len(document.body))
    reading = limited_reading(view, entry, None, section, span, max_chars, preamble_of(document, before=span.start))
    _mark_as_part(reading, entry, range(span.start, span.start + len(reading["text"])))
    return reading


def hit_reading(view: CallerView, hit: Hit) -> Reading:
    """Reads a short page whole. Of a longer one, it reads the procedure that holds the match."""
    document = hit.entry.document
    if len(document.body) <= _WHOLE_PAGE_CHARS:
        return section_reading(view, hit.entry, None)
    assert hit.focus
    procedure = procedure_at(document, hit.focus.offset, hit.focus.is_whole_page)
    cited = _enclosing_section(document, procedure.whole if procedure.is_end_certain else procedure.shown)
    preamble = preamble_of(document, before=procedure.shown.start)
    reading = span_reading(
        view, hit.entry, None, cited, procedure.shown, PAGE_CHARS, lists_sections=False, preamble=preamble
    )
    reading["sections"] = [name_of(section) for section in _nearest_main_sections(document, procedure.shown.start)]
    _mark_as_part(reading, hit.entry, procedure.shown)
    if procedure.shown.start > procedure.whole.start:
        reading["warnings"].append("The steps start before this text. Read the cited section before advising.")
    rest = range(procedure.shown.stop, procedure.whole.stop)
    if procedure.is_end_certain:
        go_on_with(reading, document, cited, rest)
    else:
        cursor = cursor_for(document, None, rest)
        reading["warnings"].append(
            f'The later `sections` may be further steps. If so, read on with read_runbook and `cursor` "{cursor}".'
        )
    return reading


def _enclosing_section(document: Document, span: range) -> Section | None:
    """Gives the innermost section that holds all of the span, unless that is as good as the whole page."""
    holders = [
        section for section in document.outline.sections if section.start <= span.start < span.stop <= section.end
    ]
    if not holders or holders[-1] is title_section(document):
        return None
    return holders[-1]


def _nearest_main_sections(document: Document, offset: int) -> list[Section]:
    sections = main_sections(document)
    above = sum(section.end <= offset for section in sections)
    first = max(0, min(above - _MAIN_SECTIONS_LISTED // 2, len(sections) - _MAIN_SECTIONS_LISTED))
    return sections[first : first + _MAIN_SECTIONS_LISTED]


def _mark_as_part(reading: Reading, entry: Entry, shown: range) -> None:
    document = entry.document
    if not document.body[: shown.start].strip() and not document.body[shown.stop :].strip():
        return
    warning = f"This is only a part of a page of {len(document.body):,} characters."
    if reading["preamble"]:
        warning += f" `preamble` is how it opens; cite that as {Citation(entry.id, document.digest)}."
    reading["warnings"].append(warning)
