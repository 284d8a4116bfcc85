"""A page's opening, for a reader who is given only a later part of it."""

from runbook_gateway.documents.document import Document

PREAMBLE_CHARS = 600


def preamble_of(document: Document, before: int) -> str | None:
    """Gives the first words below the title, as written. None if only headings stand before this offset."""
    start = _first_text(document, before)
    end = before
    if end - start > PREAMBLE_CHARS:
        end = _last_break(document, start)
    return document.body[start:end].strip() or None


def _first_text(document: Document, before: int) -> int:
    headings = {section.start for section in document.outline.sections}
    for start in document.outline.breaks:
        if start >= before:
            break
        if start not in headings:
            return start
    return before


def _last_break(document: Document, start: int) -> int:
    """Half a command must never be shown, so the text ends between blocks, else between lines or sentences."""
    latest = start + PREAMBLE_CHARS
    breaks = [offset for offset in document.outline.breaks if start < offset <= latest]
    if breaks:
        return breaks[-1]
    return max(start, document.body.rfind("\n", start, latest), document.body.rfind(". ", start, latest) + 1)
