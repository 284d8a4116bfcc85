"""The few words of a section that show why it was found."""

import re

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.outline import Section
from runbook_gateway.text import one_line

SNIPPET_CHARS = 240
_SEARCHED_CHARS = 50_000


def snippet(document: Document, section: Section | None, words: list[str]) -> str:
    text = document.text(section)[:_SEARCHED_CHARS]
    if section or text.lstrip().startswith("#"):
        # The hit already names the heading.
        text = text.lstrip().partition("\n")[2].strip() or text
    lower = text.lower()
    # The index matched stems, so look for how each word starts.
    places = sorted(at for word in words if (at := lower.find(word[: max(4, len(word) - 3)])) >= 0)
    densest = max(places, key=lambda at: sum(at <= other < at + SNIPPET_CHARS - 60 for other in places), default=0)
    start = text.rfind("\n", 0, densest) + 1
    if densest - start > 60:
        start = text.find(" ", densest - 60, densest) + 1 or densest - 30
    shown = one_line(text[start : start + 4 * SNIPPET_CHARS])
    if len(shown) > SNIPPET_CHARS:
        shown = re.sub(r" \S{0,30}$", "", shown[:SNIPPET_CHARS]) + " …"
    elif text[start + 4 * SNIPPET_CHARS :].strip():
        shown += " …"
    return ("… " if start else "") + shown
