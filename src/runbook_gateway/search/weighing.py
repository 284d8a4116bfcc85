"""What each word of a phrasing weighs, and the BM25 scores that follow from that."""

from collections.abc import Container
from typing import NamedTuple

from runbook_gateway.search.phrasing import Phrasing
from runbook_gateway.search.postings import Found
from runbook_gateway.search.scope import Scope, Scores
from runbook_gateway.search.terms import identifier_terms, pairs_of, terms_of
from runbook_gateway.search.typos import repaired
from runbook_gateway.search.words import has_digit, telling_words

# In a pasted line, the words outside its prose are mostly keys and hosts. They keep this share of their weight.
SURROUNDINGS_WEIGHT = 0.3
# Its short numbers, and the IDs that no runbook has, keep this share.
_NUMBER_WEIGHT = 0.1
_SHORT_NUMBER_CHARS = 4


class Weighed(NamedTuple):
    # The telling words, after typo repair and without repeats.
    words: list[str]
    rarities: list[float]
    # Each word's share of the phrasing. They add up to one.
    weights: list[float]
    # How much the phrasing says: more if it has many rare words.
    information: float
    # As typed.
    missing_words: list[str]
    scores: Scores

    def share_in(self, terms: Container[int]) -> float:
        """Gives the share of its weight that these terms make up."""
        return sum(weight for term, weight in zip(terms_of(self.words), self.weights, strict=True) if term in terms)


class _Lookup(NamedTuple):
    words: list[str]
    # The rows of each word, then those of each compound.
    found: Found


def weigh(scope: Scope, phrasing: Phrasing, compound_weight: float) -> Weighed | None:
    """Gives None if the phrasing has no words.

    Two neighbouring words and an identifier are compounds. Each adds `compound_weight` times what a word as rare would.
    """
    words = telling_words(phrasing.words)
    if not words:
        return None
    lookup = _look_up(scope, words, phrasing.identifiers)
    missing_words = [word for word, size in zip(lookup.words, lookup.found.sizes, strict=False) if not size]
    # A program makes no typos, and the names in its output are not ours to repair.
    if missing_words and not phrasing.is_pasted:
        repairs = {word: repaired(scope, word) for word in missing_words}
        repaired_words = [repairs.get(word, word) for word in words]
        if repaired_words != words:
            lookup = _look_up(scope, repaired_words, phrasing.identifiers)

    all_rarities = [scope.rarity(size) for size in lookup.found.sizes]
    rarities = all_rarities[: len(lookup.words)]
    worths = rarities
    if phrasing.is_pasted:
        worths = _worths_in_paste(phrasing, lookup, rarities)
        compound_weight *= SURROUNDINGS_WEIGHT
    # Missing words are the rarest of all, so they lower every runbook's fit.
    total = sum(worths)
    weights = [worth / total for worth in worths]
    compound_weights = [compound_weight * rarity / total for rarity in all_rarities[len(weights) :]]
    scores = scope.score(lookup.found, weights + compound_weights)
    return Weighed(lookup.words, rarities, weights, total, missing_words, scores)


def _look_up(scope: Scope, words: list[str], identifiers: list[str]) -> _Lookup:
    word_by_term = dict(zip(terms_of(words), words, strict=True))
    terms = dict.fromkeys([*word_by_term, *pairs_of(words), *identifier_terms(identifiers)])
    return _Lookup(list(word_by_term.values()), scope.find_terms(list(terms)))


def _worths_in_paste(phrasing: Phrasing, lookup: _Lookup, rarities: list[float]) -> list[float]:
    prose = {word for pair in phrasing.prose for word in pair}
    worths = []
    for word, holders, rarity in zip(lookup.words, lookup.found.sizes, rarities, strict=False):
        if not has_digit(word):
            worths.append(rarity if word in prose else rarity * SURROUNDINGS_WEIGHT)
        elif holders and len(word) > _SHORT_NUMBER_CHARS:
            # A runbook has this very number, so it is an error's code and not an ID.
            worths.append(rarity)
        else:
            worths.append(rarity * _NUMBER_WEIGHT)
    return worths
