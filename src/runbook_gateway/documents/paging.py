"""Cutting a long text into pages, so that steps stay with their caveats."""

from bisect import bisect_right

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.outline import Section

PAGE_CHARS = 20_000


def pages(document: Document, section: Section | None) -> list[tuple[int, int]]:
    """Start and end offsets into the body, which together cover the section or the whole."""
    start, end = (section.start, section.end) if section else (0, len(document.body))
    found = []
    while end - start > PAGE_CHARS:
        cut = _best_cut(document, start)
        found.append((start, cut))
        start = cut
    return [*found, (start, end)]


def _best_cut(document: Document, start: int) -> int:
    # A page shorter than this would be little more than a title.
    earliest, latest = start + PAGE_CHARS // 10, start + PAGE_CHARS
    sections, breaks = document.outline.sections, document.outline.breaks
    first, last = (bisect_right(sections, edge, key=lambda s: s.start) for edge in (earliest, latest))
    if first < last:
        return min(sections[first:last], key=lambda s: (s.level, -s.start)).start
    before = bisect_right(breaks, latest)
    if before and breaks[before - 1] > earliest:
        return breaks[before - 1]
    return document.body.rfind("\n", earliest, latest) + 1 or latest
