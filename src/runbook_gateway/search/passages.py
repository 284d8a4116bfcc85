"""What is indexed for one runbook.

A runbook is scored by three kinds of passage: the whole of it, its opening, which usually says what it is for,
and each section, since one section often holds the whole answer.
"""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum

from runbook_gateway.catalog.state import Entry, Part
from runbook_gateway.documents.link_lists import is_link_list, is_signpost
from runbook_gateway.documents.markdown.outline import Section
from runbook_gateway.search.terms import codes_of, identifier_terms, pairs_of, terms_of
from runbook_gateway.search.words import STOP_WORDS, identifiers_of, telling_words, words_of

# A word of the ID, the title, `alerts` or `tags` counts as this many in the text.
_NAME_WEIGHT = 3
_OPENING_WORDS = 150
# Otherwise a runbook's shortest section would win whenever only its title matches.
_MIN_SECTION_WORDS = 40
# A heading says as much of a long section as of a short one, but BM25 divides it by the length. So it is repeated.
_WORDS_PER_HEADING_REPEAT = 60
_MAX_HEADING_REPEATS = 50
# Names and headings are repeated in every section below them, so they need a bound.
_MAX_INHERITED_TERMS = 40
# Sections leave these out. They would take a fifth of their room in the index, and are hardly ever searched for.
_STOP_TERMS = frozenset(terms_of(list(STOP_WORDS)))


class PassageKind(IntEnum):
    """Also each kind's place among a runbook's passages: its sections come last, in the order of `Entry.parts`."""

    WHOLE = 0
    OPENING = 1
    SECTION = 2


@dataclass(frozen=True)
class Passage:
    kind: PassageKind
    counts: Counter[int]
    # In words.
    length: int
    # For a section: the code of each of its words, in order.
    codes: "array[int]" = field(default_factory=lambda: array("H"))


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


@dataclass(frozen=True)
class _Text:
    """What is taken from a section's own text, or from one included file."""

    terms: Iterable[int]
    identifiers: Iterable[int]
    codes: bytes
    # In words.
    length: int
    first_words: list[str]
    words: set[str]

    def counted(self) -> "_Text":
        """Counts its terms beforehand, so that adding them to a page takes one step for each different term."""
        return replace(self, terms=Counter(self.terms), identifiers=Counter(self.identifiers))


def key_of(entry: Entry) -> str:
    """The same only for entries of which search derives the same. The path and the generator decide the parse."""
    described = f"{entry.id}\0{entry.path}\0{entry.document.site.generator.name}\0{entry.content_digest}"
    return hashlib.blake2b(described.encode(errors="replace"), digest_size=12).hexdigest()


def name_words_of(entry: Entry) -> list[str]:
    meta = entry.document.meta
    return words_of(" ".join([entry.document.title or "", str(entry.id), *meta.alerts, *meta.tags]))


class Analyser:
    """One is used for a whole batch of runbooks, so that a file which many of them include is analysed once."""

    def __init__(self) -> None:
        self._included: dict[str, _Text] = {}

    def analyse(self, entry: Entry) -> Analysis:
        meta = entry.document.meta
        title = entry.document.title or ""
        name_words = name_words_of(entry)
        names = list(dict.fromkeys(terms_of(name_words)))
        name_pairs = list(dict.fromkeys(_pairs_in(name_words)))
        weighted_names = (names + name_pairs) * _NAME_WEIGHT
        inherited_names = (names[:_MAX_INHERITED_TERMS] + name_pairs[:_MAX_INHERITED_TERMS]) * _NAME_WEIGHT

        summary_words = words_of(meta.summary or "")
        # Like a heading, the summary counts once as such, and once as text.
        whole = Counter(weighted_names + _heading_terms(summary_words) + terms_of(summary_words))
        opening_words = list(summary_words)
        word_count = len(summary_words)
        written = {*name_words, *summary_words}
        # Such a page keeps its whole text and its opening, but with no section to score it falls behind the real one.
        has_moved = is_signpost(entry.document.body)
        sections = []
        headings: list[_Heading] = []
        for part in entry.parts():
            texts = self._texts_of(part)
            for text in texts:
                whole.update(text.terms)
                word_count += text.length
                opening_words += text.first_words[: max(0, _OPENING_WORDS - len(opening_words))]
                written |= text.words
            if part.section:
                headings = _with_heading(headings, part.section)
                whole.update(headings[-1].terms)
            # A table of contents has the words of every section, and the steps of none.
            if not part.includes and (has_moved or is_link_list(part.own_text)):
                texts = []
            sections.append(_section_passage(texts, headings, inherited_names, len(names)))

        opening_words = opening_words[:_OPENING_WORDS]
        opening = Counter(weighted_names + terms_of(telling_words(opening_words)) + _pairs_in(opening_words))
        passages = [
            Passage(PassageKind.WHOLE, whole, len(names) + word_count),
            Passage(PassageKind.OPENING, opening, len(names) + len(opening_words)),
            *sections,
        ]
        return Analysis(passages, written, _hash_of(" ".join([title, *opening_words]), sections))

    def _texts_of(self, part: Part) -> list[_Text]:
        texts = [_analyse_text(part.own_text)]
        for include in part.includes:
            if include.text not in self._included:
                self._included[include.text] = _analyse_text(include.text).counted()
            texts.append(self._included[include.text])
        return texts


def _section_passage(texts: list[_Text], headings: list[_Heading], names: list[int], name_count: int) -> Passage:
    """`headings` are those above the section and its own. It inherits their terms, and those of the page's names."""
    counts: Counter[int] = Counter()
    codes = array("H")
    for text in texts:
        counts.update(text.terms)
        counts.update(text.identifiers)
        codes.frombytes(text.codes)
    for term in _STOP_TERMS.intersection(counts):
        del counts[term]
    if codes:
        counts.update(names)
        for heading in headings:
            counts.update(heading.terms)
    if headings:
        counts.update(headings[-1].terms * min(len(codes) // _WORDS_PER_HEADING_REPEAT, _MAX_HEADING_REPEATS))
    return Passage(PassageKind.SECTION, counts, name_count + max(len(codes), _MIN_SECTION_WORDS), codes)


def _analyse_text(text: str) -> _Text:
    words = words_of(text)
    terms = terms_of(words)
    identifiers = identifier_terms(identifiers_of(text))
    return _Text(terms, identifiers, codes_of(terms).tobytes(), len(words), words[:_OPENING_WORDS], set(words))


def _with_heading(headings: list[_Heading], section: Section) -> list[_Heading]:
    """The section's heading, after those of its parents. On a page of many alerts, they say whose `Fix` it is."""
    parents = [heading for heading in headings if heading.level < section.level]
    words = words_of(section.title)[:_MAX_INHERITED_TERMS]
    return [*parents, _Heading(section.level, _heading_terms(words))]


def _heading_terms(words: list[str]) -> list[int]:
    return terms_of(words) + _pairs_in(words)


def _pairs_in(words: list[str]) -> list[int]:
    return pairs_of(telling_words(words))


def _hash_of(top: str, sections: list[Passage]) -> int:
    digest = hashlib.blake2b(top.encode(errors="replace"), digest_size=8)
    for section in sections:
        digest.update(section.codes)
    return int.from_bytes(digest.digest(), signed=True)
