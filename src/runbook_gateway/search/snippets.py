"""The few words of a runbook that a hit shows: what it is about, and why it was found."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from runbook_gateway.catalog.state import Entry, Part
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.search.request import Quote
from runbook_gateway.search.words import identifiers_of, words_of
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
    summary: Quote
    # Its snippet is taken from one of these, so that one citation names all of it.
    texts: list[Quote]


def excerpt_of(entry: Entry, place: int) -> Excerpt:
    """For the section at this place in `Entry.parts`."""
    parts = islice(entry.parts(), place, None)
    part = next(parts)
    texts = _texts_of(part)
    if part.section and not texts:
        texts = _first_texts_below(part.section, parts) or [Quote(part.section.title, part.section.start)]
    return Excerpt(part.section, _summary_of(entry), texts or [Quote("")])


def _whole_texts_of(part: Part) -> list[Quote]:
    """Gives its own text and then each include's, in the order in which their words are numbered."""
    own = Quote(part.own_text, part.section.start if part.section else 0)
    texts = [own]
    outermost = 0
    nested: set[int] = set()
    for include in part.includes:
        # A nested include's offset is into the file that includes it, and not into the page.
        if id(include) not in nested:
            outermost = include.directive.start
        nested.update(map(id, include.nested))
        texts.append(Quote(include.text, outermost, include))
    return texts


def _texts_of(part: Part) -> list[Quote]:
    own, *included = _whole_texts_of(part)
    below = _below_heading(part.section, own.text)
    whole = [Quote(below, own.offset + len(own.text.rstrip()) - len(below)), *included]
    room = _SEARCHED_CHARS
    texts = []
    for quote in whole:
        text = quote.text.strip()
        if text and room > 0:
            texts.append(quote._replace(text=text[:room]))
            room -= len(text)
    return texts


def _first_texts_below(section: Section, later_parts: Iterable[Part]) -> list[Quote]:
    for part in later_parts:
        if part.section and part.section.level <= section.level:
            break
        if texts := _texts_of(part):
            return texts
    return []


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


def snippet(texts: list[Quote], stems: list[str]) -> Quote:
    best = texts[0]
    if len(texts) > 1:
        best = max(texts, key=lambda quote: _count_in(quote.text, stems))
    if len(best.text) <= SNIPPET_CHARS:
        return best._replace(text=one_line(best.text))
    return _around(best, _densest_place(best.text, stems))


def verbatim_snippet(entry: Entry, place: int, clue: int | str, stems: list[str]) -> Quote | None:
    """Shows the line that a `Verbatim.clue` points to, in the section at this place in `Entry.parts`."""
    words_so_far = 0
    for quote in _whole_texts_of(next(islice(entry.parts(), place, None))):
        start = 0
        for line in quote.text.split("\n"):
            if isinstance(clue, str):
                is_the_line = clue in line.lower() and clue in identifiers_of(line)
            else:
                words_so_far += len(words_of(line))
                is_the_line = words_so_far > clue
            if is_the_line:
                return _around(quote, start + _place_in_line(line, clue, stems))
            start += len(line) + 1
    return None


def _place_in_line(line: str, clue: int | str, stems: list[str]) -> int:
    if len(line) <= SNIPPET_CHARS:
        return 0
    return line.lower().find(clue) if isinstance(clue, str) else _densest_place(line, stems)


def _count_in(text: str, stems: list[str]) -> int:
    lower = text.lower()
    return sum(stem in lower for stem in stems)


def _around(quote: Quote, place: int) -> Quote:
    text = quote.text
    start = text.rfind("\n", 0, place) + 1
    if place - start > _LEAD_IN_CHARS:
        start = place - _LEAD_IN_CHARS
        space = text.find(" ", start, place)
        if space >= 0:
            start = space + 1
    shown = _first_words(text[start : start + SNIPPET_CHARS + 1], SNIPPET_CHARS)
    if start:
        shown = "… " + shown
    return Quote(shown, quote.offset if quote.include else quote.offset + place, quote.include)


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


def _summary_of(entry: Entry) -> Quote:
    """The runbook's own summary, else its first paragraph of prose, else its title."""
    if summary := entry.document.meta.summary:
        return Quote(shorten(summary, _OWN_SUMMARY_CHARS))
    for part in entry.parts():
        for quote in _texts_of(part):
            if quote.include and not quote.include.page:
                continue
            if prose := _first_prose(quote.text):
                return quote._replace(text=_first_words(prose, _OPENING_CHARS))
    return Quote(shorten(entry.title, _OPENING_CHARS))


def _first_prose(text: str) -> str | None:
    for paragraph in _BLANK_LINE.split(_CODE_OR_COMMENT.sub("\n", text)):
        prose = one_line(paragraph)
        if prose and not _NOT_PROSE.match(prose):
            return _LINK.sub(r"\1", prose)
    return None
