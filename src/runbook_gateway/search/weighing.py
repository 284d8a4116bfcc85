"""What each word of a phrasing weighs, and the BM25 scores that follow from that."""

from collections.abc import Container
from typing import NamedTuple

from runbook_gateway.search.phrasing import Phrasing
from runbook_gateway.search.postings import Found
from runbook_gateway.search.scope import Scope, Scores
from runbook_gateway.search.terms import identifier_terms, pairs_of, terms_of
from runbook_gateway.search.typos import repaired
from runbook_gateway.search.words import has_digit, telling_words

# A compound is an identifier or two neighbouring words. It adds this share of what a word as rare would weigh.
# A rephrasing is in a title's words, so it means much if they stand together in a title or a heading. In a query, two
# neighbours are as often a product's name, which would lift every page that has it in a heading.
_COMPOUND_WEIGHT_IN_QUERY = 0.05
_COMPOUND_WEIGHT_IN_REPHRASING = 0.4
# In a pasted line, the words outside its prose are mostly keys and hosts. They keep this share of their weight.
SURROUNDINGS_WEIGHT = 0.3
# The IDs that no runbook has keep this share.
_UNKNOWN_ID_WEIGHT = 0.1
# A number this short is part of a time or an address, and is left out. `503` and `x509` are no such numbers.
_SHORT_NUMBER_CHARS = 2
# A number this long that a runbook has too is an error's code, and keeps its weight.
_ERROR_CODE_CHARS = 5


class Weighed(NamedTuple):
    # The telling words, after typo repair and without repeats.
    words: list[str]
    terms: list[int]
    rarities: list[float]
    # Each word's share of the phrasing. They add up to one.
    weights: list[float]
    # How much the phrasing says: more if it has many rare words.
    information: float
    # As typed.
    missing_words: list[str]
    # The rows of each word, and then of each compound.
    found: Found
    scores: Scores

    def share_in(self, terms: Container[int]) -> float:
        """Gives the share of its weight that these terms make up."""
        return sum([weight for term, weight in zip(self.terms, self.weights, strict=True) if term in terms])


class _Lookup(NamedTuple):
    words: list[str]
    terms: list[int]
    # The rows of each word, then those of each compound.
    found: Found


def weigh(scope: Scope, phrasing: Phrasing, is_rephrasing: bool) -> Weighed | None:
    """Gives None if the phrasing has no words."""
    words = telling_words(phrasing.words)
    if phrasing.is_pasted:
        words = [word for word in words if len(word) > _SHORT_NUMBER_CHARS or not has_digit(word)] or words
    if not words:
        return None
    lookup = _look_up(scope, words, phrasing.identifiers)
    missing_words = [word for word, size in zip(lookup.words, lookup.found.sizes, strict=False) if not size]
    # Neither a program nor an assistant makes typos, so their unknown words are not ours to repair.
    if missing_words and not phrasing.is_pasted and not is_rephrasing:
        repairs = {word: repaired(scope, word) for word in missing_words}
        repaired_words = [repairs.get(word, word) for word in words]
        if repaired_words != words:
            lookup = _look_up(scope, repaired_words, phrasing.identifiers)

    all_rarities = scope.rarities(lookup.found.sizes)
    rarities = all_rarities[: len(lookup.words)]
    worths = rarities
    compound_weight = _COMPOUND_WEIGHT_IN_REPHRASING if is_rephrasing else _COMPOUND_WEIGHT_IN_QUERY
    if phrasing.is_pasted:
        worths = _worths_in_paste(phrasing, lookup, rarities)
        compound_weight *= SURROUNDINGS_WEIGHT
    # Missing words are the rarest of all, so they lower every runbook's fit.
    total = sum(worths)
    weights = [worth / total for worth in worths]
    compound_weights = [compound_weight * rarity / total for rarity in all_rarities[len(weights) :]]
    scores = scope.score(lookup.found, weights + compound_weights)
    return Weighed(lookup.words, lookup.terms, rarities, weights, total, missing_words, lookup.found, scores)


def _look_up(scope: Scope, words: list[str], identifiers: list[str]) -> _Lookup:
    word_by_term = dict(zip(terms_of(words), words, strict=True))
    terms = dict.fromkeys([*word_by_term, *pairs_of(words), *identifier_terms(identifiers)])
    return _Lookup(list(word_by_term.values()), list(word_by_term), scope.find_terms(list(terms)))


def _worths_in_paste(phrasing: Phrasing, lookup: _Lookup, rarities: list[float]) -> list[float]:
    prose = {word for pair in phrasing.prose for word in pair}
    worths = []
    for word, holders, rarity in zip(lookup.words, lookup.found.sizes, rarities, strict=False):
        is_number = has_digit(word)
        if is_number and not holders:
            worths.append(rarity * _UNKNOWN_ID_WEIGHT)
        elif word in prose or (is_number and len(word) >= _ERROR_CODE_CHARS):
            worths.append(rarity)
        else:
            worths.append(rarity * SURROUNDINGS_WEIGHT)
    return worths
