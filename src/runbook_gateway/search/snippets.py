"""The few words of a runbook that a hit shows: what it is about, and why it was found."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.text import one_line, shorten

SNIPPET_CHARS = 240
_OWN_SUMMARY_CHARS = 500
_OPENING_CHARS = 200
# How much may stand before the first word that was found.
_LEAD_IN_CHARS = 60
_SEARCHED_CHARS = 50_000
# The index matches stems, so a word is looked for without its ending.
_ENDING_CHARS = 3
_MIN_STEM_CHARS = 4
_UNDERLINE = re.compile(r"\s*(?:=+|-+)[ \t]*(?:\n|\Z)")
_CODE_OR_COMMENT = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_NOT_PROSE = re.compile(
    r"""
    [<|!{#] | \[!\[                 # a tag, table, image, admonition, template or heading
    | [-*_=]{3} | --8<--            # a rule, or a MkDocs snippet
    | \[[^\]]*\]:                   # a link definition
    | \[\[?_?TOC                    # a table of contents to be generated
    | (?:[-*+]|\d+\.)\ +\[.*\)$     # one that is written out
    """,
    re.VERBOSE,
)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*\)")


class Excerpt(NamedTuple):
    """What a hit on one section shows, whatever the query."""

    section: Section | None
    summary: str
    # Where its snippet is taken from.
    text: str


def excerpt_of(entry: Entry, part: int) -> Excerpt:
    """For the section at this place in `Entry.parts`."""
    parts = islice(entry.parts(), part, None)
    section, text = next(parts)
    body = _below_heading(section, text)
    if section and not body:
        body = _first_text_below(section, parts) or section.title
    return Excerpt(section, _summary_of(entry), body[:_SEARCHED_CHARS])


def _first_text_below(section: Section, later_parts: Iterable[tuple[Section | None, str]]) -> str:
    for later, text in later_parts:
        if later and later.level <= section.level:
            break
        if body := _below_heading(later, text):
            return body
    return ""


def _below_heading(section: Section | None, text: str) -> str:
    if section is None:
        return text.strip()
    body = text.lstrip().partition("\n")[2]
    if underline := _UNDERLINE.match(body):
        body = body[underline.end() :]
    return body.strip()


def stems_of(words: Iterable[str]) -> list[str]:
    """What `snippet` looks for."""
    return [word[: max(_MIN_STEM_CHARS, len(word) - _ENDING_CHARS)] for word in words]


def snippet(text: str, stems: list[str]) -> str:
    if len(text) <= SNIPPET_CHARS:
        return one_line(text)
    place = _densest_place(text, stems)
    start = text.rfind("\n", 0, place) + 1
    if place - start > _LEAD_IN_CHARS:
        start = place - _LEAD_IN_CHARS
        space = text.find(" ", start, place)
        if space >= 0:
            start = space + 1
    shown = _first_words(text[start : start + SNIPPET_CHARS + 1], SNIPPET_CHARS)
    if start:
        return "… " + shown
    return shown


def _densest_place(text: str, stems: list[str]) -> int:
    """Where a snippet would take in the most stems."""
    lower = text.lower()
    places = sorted(map(lower.find, stems))
    best_place = 0
    best_count = 0
    for first in range(bisect_left(places, 0), len(places)):
        count = bisect_left(places, places[first] + SNIPPET_CHARS - _LEAD_IN_CHARS) - first
        if count > best_count:
            best_place = places[first]
            best_count = count
    return best_place


def _first_words(text: str, limit: int) -> str:
    """On one line, and cut between words where it has any."""
    if len(text) <= limit:
        return one_line(text)
    words = text[:limit].split()
    if len(words) > 1:
        words.pop()
    return " ".join(words) + " …"


def _summary_of(entry: Entry) -> str:
    """The runbook's own summary, else its first paragraph of prose, else its title."""
    if summary := entry.document.meta.summary:
        return shorten(summary, _OWN_SUMMARY_CHARS)
    for section, text in entry.parts():
        body = _CODE_OR_COMMENT.sub("\n", _below_heading(section, text[:_SEARCHED_CHARS]))
        for paragraph in _BLANK_LINE.split(body):
            prose = one_line(paragraph)
            if prose and not _NOT_PROSE.match(prose):
                return _first_words(_LINK.sub(r"\1", prose), _OPENING_CHARS)
    return shorten(entry.title, _OPENING_CHARS)
