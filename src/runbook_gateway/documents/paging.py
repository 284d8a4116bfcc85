"""Cutting a long text into pages, so that steps stay with their caveats."""

from bisect import bisect_right

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.markdown.outline import Section

PAGE_CHARS = 20_000


def pages(document: Document, section: Section | None) -> list[tuple[int, int]]:
    """Start and end offsets into the body, which together cover the section or the whole."""
    start = section.start if section else 0
    end = section.end if section else len(document.body)
    found = []
    while end - start > PAGE_CHARS:
        cut = best_cut(document, start, PAGE_CHARS)
        found.append((start, cut))
        start = cut
    return [*found, (start, end)]


def best_cut(document: Document, start: int, max_chars: int) -> int:
    """Where to end a text that starts here and is too long: at a heading, else between blocks, else between lines."""
    # A text shorter than this would be little more than a title.
    earliest = start + max_chars // 10
    latest = start + max_chars

    sections = document.outline.sections
    first = bisect_right(sections, earliest, key=lambda section: section.start)
    last = bisect_right(sections, latest, key=lambda section: section.start)
    if first < last:
        # The last of the highest headings.
        return min(reversed(sections[first:last]), key=lambda section: section.level).start

    breaks = document.outline.breaks
    breaks_before = bisect_right(breaks, latest)
    if breaks_before and breaks[breaks_before - 1] > earliest:
        return breaks[breaks_before - 1]

    line_end = document.body.rfind("\n", earliest, latest)
    return line_end + 1 if line_end >= 0 else latest
