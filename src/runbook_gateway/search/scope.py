"""The index as one caller sees it.

Everything that a search reads from the index passes through here, and every statistic is taken over the caller's
own runbooks. So a hidden runbook sways no score, typo repair or list of missing words.
"""

import math
from typing import NamedTuple

import numpy as np

from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.index import Index
from runbook_gateway.search.passages import Kind
from runbook_gateway.search.postings import Array, Found, starts_of

# BM25's k1 and b: how soon repeats of a word stop adding to a score, and how much a passage's length lowers it.
_SATURATION = 2.0
_LENGTH_EFFECT = 0.85
# Rarity is reckoned as if there were this many more, on other subjects. Otherwise, in a catalog of one or two
# runbooks, the very words of a title would be too common to count.
_IMAGINED_PASSAGES = 50
_HIDDEN = np.iinfo(np.int32).min


class Scores(NamedTuple):
    # For each runbook: the mean of its whole text's, its opening's and its best section's.
    runbooks: Array
    # For each passage, but zero for those that are not sections.
    sections: Array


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
        self.services = np.array([entry.id.service for entry in self.entries], object)
        self._owners = index.owners

        sizes = index.sizes[own]
        self._starts = starts_of(sizes)
        self._wholes = self._starts[:-1] + Kind.WHOLE
        self._openings = self._starts[:-1] + Kind.OPENING
        # What to add to a passage's number in the index to get its number here.
        shifts = self._starts[:-1] - index.starts[own]
        self._shifts = np.full(len(index.keys), _HIDDEN, np.int32)
        self._shifts[own] = shifts
        in_index = np.arange(self._starts[-1]) - np.repeat(shifts, sizes)
        self._damping = _damping(index.kinds[in_index], index.lengths[in_index])

    def find_terms(self, terms: list[int]) -> Found:
        return self._visible(self.index.terms.find(terms))

    def count_spellings(self, words: list[str]) -> list[int]:
        """In how many runbooks each word is written just so."""
        return self._visible(self.index.spellings.find([word.encode() for word in words])).sizes

    def _visible(self, found: Found) -> Found:
        if len(self.entries) == len(self.index.keys):
            return found
        passages = found.passages + self._shifts[self._owners[found.passages]]
        rows = np.flatnonzero(passages >= 0)
        sizes = np.diff(rows.searchsorted(starts_of(np.array(found.sizes))))
        return Found(passages[rows], found.counts[rows], sizes.tolist())

    def rarity(self, holders: int) -> float:
        """BM25's inverse document frequency, for a term that this many passages hold."""
        return math.log((len(self._damping) + _IMAGINED_PASSAGES) / (holders + 0.5))

    def score(self, found: Found, weights: list[float]) -> Scores:
        """By BM25. A term adds at most its weight to a score."""
        gains = np.array(weights, np.float32).repeat(found.sizes)
        gains *= found.counts
        gains /= found.counts + self._damping.take(found.passages)
        passages = np.bincount(found.passages, gains, minlength=len(self._damping))

        runbooks = passages[self._wholes] + passages[self._openings]
        passages[self._wholes] = 0
        passages[self._openings] = 0
        runbooks += np.maximum.reduceat(passages, self._wholes)
        return Scores(runbooks / len(Kind), passages)

    def sections_of(self, runbook: int) -> slice:
        """Its sections' place among the passages."""
        return slice(self._starts.item(runbook) + int(Kind.SECTION), self._starts.item(runbook + 1))


def _damping(kinds: Array, lengths: Array) -> Array:
    """The count at which a term earns half its weight. It is higher in a passage that is long for its kind."""
    totals = np.bincount(kinds, lengths, minlength=len(Kind))
    counts = np.bincount(kinds, minlength=len(Kind))
    averages = np.maximum(totals, 1) / np.maximum(counts, 1)
    relative_lengths = lengths / averages[kinds]
    damping: Array = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_lengths)
    return damping.astype(np.float32)
