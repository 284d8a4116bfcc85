"""The index as one caller sees it.

Everything that a search reads from the index passes through here, and every statistic is taken over the caller's
own runbooks. So a hidden runbook sways no score, typo repair or list of missing words.

Access control rests on renumbering. Say that the index has passages 0-2 for a hidden runbook, and 3-5 for a visible
one. The caller's passages are numbered from zero, so the visible runbook has a shift of -3, which turns 3-5 into 0-2.
A hidden runbook's shift is the lowest 32-bit number, so each of its passages comes out negative. `_visible` drops the
negative ones before anything is counted, and the rest of search only ever sees the caller's own numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.index import Index
from runbook_gateway.search.passages import PassageKind
from runbook_gateway.search.postings import Array, Found, starts_of

# BM25's k1 and b: how soon repeats of a word stop adding to a score, and how much a passage's length lowers it.
_SATURATION = 2.0
_LENGTH_EFFECT = 0.75
# Rarity is reckoned as if there were this many more, on other subjects. Otherwise, in a catalog of one or two
# runbooks, the very words of a title would be too common to count.
_IMAGINED_PASSAGES = 50
_SHARE_UNITS = 2**15
# No passage's number is as high as this is low, so their sum is always negative.
_HIDDEN = np.iinfo(np.int32).min


class Scores(NamedTuple):
    # For each runbook: the mean of its whole text's, its opening's and its best section's.
    runbooks: Array
    # For each passage, but zero for those that are not sections.
    sections: Array


class Wording(NamedTuple):
    """The words of some sections in order, one section's after another's."""

    codes: Array
    # For each section: its number, its runbook's, and where its codes start.
    passages: Array
    runbooks: Array
    starts: Array


class Scope:
    """It numbers its own runbooks and passages from zero, in the index's order."""

    def __init__(self, index: Index, entries: list[Entry], numbers: list[int]) -> None:
        """`numbers` are those that the entries have in the index."""
        self.index = index
        # Each runbook's place in the catalog, which settles ties.
        self.places = np.argsort(numbers)
        self.entries = [entries[place] for place in self.places.tolist()]
        own = np.array(numbers, np.intp)[self.places]
        self.text_hashes = index.text_hashes[own]
        self._services = np.array([entry.id.service for entry in self.entries], object)
        self._numbers_in_index = own
        self._owners = index.owners

        sizes = index.sizes[own]
        self._starts = starts_of(sizes)
        self._wholes = self._starts[:-1] + PassageKind.WHOLE
        self._openings = self._starts[:-1] + PassageKind.OPENING
        # What to add to a passage's number in the index to get its number here.
        shifts = self._starts[:-1] - index.starts[own]
        self._shifts = np.full(len(index.keys), _HIDDEN, np.int32)
        self._shifts[own] = shifts
        in_index = np.arange(self._starts[-1]) - np.repeat(shifts, sizes)
        kinds = index.kinds[in_index]
        self._is_section = kinds == PassageKind.SECTION
        self._damping = _damping(kinds, index.lengths[in_index])

    def find_terms(self, terms: list[int]) -> Found:
        return self._visible(self.index.terms.find(terms))

    def count_spellings(self, words: list[str]) -> list[int]:
        """In how many runbooks each word is written just so."""
        return self._visible(self.index.spellings.find([word.encode() for word in words])).sizes

    def _visible(self, found: Found) -> Found:
        if len(self.entries) == len(self.index.keys):
            return found
        # A hidden passage comes out negative, and a visible one as its number in this scope.
        passages = found.passages + self._shifts[self._owners[found.passages]]
        rows = np.flatnonzero(passages >= 0)
        sizes = np.diff(rows.searchsorted(starts_of(np.array(found.sizes))))
        return Found(passages[rows], found.counts[rows], sizes.tolist())

    def rarities(self, holders: list[int]) -> list[float]:
        """Gives BM25's inverse document frequency for each term, from how many passages hold it."""
        passages = len(self._damping) + _IMAGINED_PASSAGES
        return [math.log(passages / (count + 0.5)) for count in holders]

    def score(self, found: Found, weights: list[float]) -> Scores:
        """By BM25. A term adds at most its weight to a score."""
        counts = found.counts.astype(np.float32)
        divisors = self._damping.take(found.passages)
        divisors += counts
        gains = np.array(weights, np.float32).repeat(found.sizes)
        gains *= counts
        gains /= divisors
        passages = np.zeros(len(self._damping), np.float32)
        np.add.at(passages, found.passages, gains)

        runbooks = passages[self._wholes] + passages[self._openings]
        passages[self._wholes] = 0
        passages[self._openings] = 0
        runbooks += np.maximum.reduceat(passages, self._wholes)
        return Scores(runbooks / len(PassageKind), passages)

    def fullest_sections(self, found: Found, weights: list[float], min_share: float) -> tuple[Array, Array]:
        """Gives the sections whose terms weigh more than `min_share`, however long they are, and those weights."""
        sizes = found.sizes[: len(weights)]
        # Whole numbers of two bytes are added up several times as fast as floats.
        gains = np.array([round(weight * _SHARE_UNITS) for weight in weights], np.uint16)
        shares = np.zeros(len(self._damping), np.uint16)
        np.add.at(shares, found.passages[: sum(sizes)], gains.repeat(sizes))
        passages = (shares > int(min_share * _SHARE_UNITS)).nonzero()[0]
        sections = passages[self._is_section[passages]]
        return sections, shares[sections] / _SHARE_UNITS

    def wording(self, sections: Array) -> Wording:
        """These are the scope's own numbers, so there is no way to ask for a hidden section."""
        runbooks = self.runbooks_of(sections)
        in_index = sections - self._shifts[self._numbers_in_index[runbooks]]
        spans = zip(
            self.index.code_starts[in_index].tolist(), self.index.code_starts[in_index + 1].tolist(), strict=True
        )
        codes = np.concatenate([self.index.codes[start:end] for start, end in spans])
        return Wording(codes, sections, runbooks, starts_of(self.index.code_counts[in_index]))

    def runbooks_of(self, passages: Array) -> Array:
        runbooks: Array = self._starts.searchsorted(passages, "right") - 1
        return runbooks

    def part_of(self, section: int) -> tuple[int, int]:
        """Gives the runbook that has this passage, and the passage's place in its `Entry.parts`."""
        runbook = int(self._starts.searchsorted(section, "right")) - 1
        return runbook, int(section) - self.sections_of(runbook).start

    def in_service(self, service: str | None) -> Array:
        """Says of each runbook whether it is of this service. Without a service, each is."""
        is_in_service: Array = self._services == service if service else np.ones(len(self.entries), bool)
        return is_in_service

    def best(self, scores: Array, is_found: Array, limit: int) -> list[int]:
        """Gives the found runbooks that score highest, best first."""
        found = is_found.nonzero()[0]
        if len(found) > limit:
            found_scores = scores[found]
            lowest = np.partition(found_scores, -limit)[-limit]
            found = found[found_scores >= lowest]
        order = np.lexsort((self.places[found], -scores[found]))
        best: list[int] = found[order[:limit]].tolist()
        return best

    def sections_of(self, runbook: int) -> slice:
        """Its sections' place among the passages."""
        return slice(self._starts.item(runbook) + int(PassageKind.SECTION), self._starts.item(runbook + 1))


def _damping(kinds: Array, lengths: Array) -> Array:
    """The count at which a term earns half its weight. It is higher in a passage that is long for its kind."""
    totals = np.bincount(kinds, lengths, minlength=len(PassageKind))
    counts = np.bincount(kinds, minlength=len(PassageKind))
    averages = np.maximum(totals, 1) / np.maximum(counts, 1)
    relative_lengths = lengths / averages[kinds]
    damping: Array = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_lengths)
    return damping.astype(np.float32)
