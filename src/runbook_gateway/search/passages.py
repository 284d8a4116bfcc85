"""What is indexed for one runbook.

A runbook is scored by three kinds of passage: the whole of it, its opening, which usually says what it is for,
and each section, since one section often holds the whole answer.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.search.terms import pairs_of, terms_of
from runbook_gateway.search.words import telling_words, words_of

# A word of the ID, the title, `alerts` or `tags` counts as this many in the text.
_NAME_WEIGHT = 3
_OPENING_WORDS = 150
# Otherwise a runbook's shortest section would win whenever only its title matches.
_MIN_SECTION_WORDS = 40
# Names and headings are repeated in every section below them, so they need a bound.
_MAX_INHERITED_TERMS = 40


class Kind(IntEnum):
    """Also each kind's place among a runbook's passages: its sections come last, in the order of `Entry.parts`."""

    WHOLE = 0
    OPENING = 1
    SECTION = 2


@dataclass(frozen=True)
class Passage:
    kind: Kind
    counts: Counter[int]
    # In words.
    length: int


@dataclass(frozen=True)
class Analysis:
    passages: list[Passage]
    # As written, for repairing typos.
    words: set[str]
    # The same for runbooks that are copies of each other.
    text_hash: int


@dataclass(frozen=True)
class _Heading:
    level: int
    terms: list[int]


def key_of(entry: Entry) -> str:
    """The same only for entries of which search derives the same. The path decides how the text is parsed."""
    described = f"{entry.id}\0{entry.path}\0{entry.content_digest}"
    return hashlib.blake2b(described.encode(errors="replace"), digest_size=12).hexdigest()


def analyse(entry: Entry) -> Analysis:
    meta = entry.document.meta
    title = entry.document.title or ""
    name_words = words_of(" ".join([title, str(entry.id), *meta.alerts, *meta.tags]))
    names = list(dict.fromkeys(terms_of(name_words)))
    name_pairs = list(dict.fromkeys(_pairs_in(name_words)))
    weighted_names = (names + name_pairs) * _NAME_WEIGHT
    inherited_names = (names[:_MAX_INHERITED_TERMS] + name_pairs[:_MAX_INHERITED_TERMS]) * _NAME_WEIGHT

    summary_words = words_of(meta.summary or "")
    all_words = list(summary_words)
    # Like a heading, the summary counts once as such, and once as text.
    whole = Counter(weighted_names + _heading_terms(summary_words) + terms_of(summary_words))
    sections = []
    headings: list[_Heading] = []
    for part in entry.parts():
        words = words_of(part.text)
        terms = terms_of(words)
        all_words += words
        whole.update(terms)
        if part.section:
            headings = _with_heading(headings, part.section)
            whole.update(headings[-1].terms)
        counts = Counter(terms)
        if words:
            counts.update(inherited_names)
            for heading in headings:
                counts.update(heading.terms)
        sections.append(Passage(Kind.SECTION, counts, len(names) + max(len(words), _MIN_SECTION_WORDS)))

    opening_words = all_words[:_OPENING_WORDS]
    opening = Counter(weighted_names + terms_of(opening_words) + _pairs_in(opening_words))
    passages = [
        Passage(Kind.WHOLE, whole, len(names) + len(all_words)),
        Passage(Kind.OPENING, opening, len(names) + len(opening_words)),
        *sections,
    ]
    return Analysis(passages, {*name_words, *all_words}, _hash_of([title, *all_words]))


def _with_heading(headings: list[_Heading], section: Section) -> list[_Heading]:
    """The section's heading, after those of its parents. On a page of many alerts, they say whose `Fix` it is."""
    parents = [heading for heading in headings if heading.level < section.level]
    words = words_of(section.title)[:_MAX_INHERITED_TERMS]
    return [*parents, _Heading(section.level, _heading_terms(words))]


def _heading_terms(words: list[str]) -> list[int]:
    return terms_of(words) + _pairs_in(words)


def _pairs_in(words: list[str]) -> list[int]:
    return pairs_of(telling_words(words))


def _hash_of(words: list[str]) -> int:
    digest = hashlib.blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
