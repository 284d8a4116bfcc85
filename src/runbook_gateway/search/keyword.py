"""Scoring the caller's runbooks by the words of a query and of its rephrasings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from runbook_gateway.search.postings import Array, Found
from runbook_gateway.search.scope import Scope, Scores
from runbook_gateway.search.terms import pairs_of, terms_of
from runbook_gateway.search.typos import repaired
from runbook_gateway.search.words import telling_words, words_of

MAX_QUERY_WORDS = 48
# Beside a single word of the same rarity.
_PAIR_WEIGHT = 0.4
# What a rephrasing still counts for when nothing else supports it. It may be the only one with the right word.
_LONE_WEIGHT = 0.25


class Fit(NamedTuple):
    """How well runbooks fit one phrasing, or several fused."""

    # Near 1 where a passage repeats every word, and 1/3 where one of average length has each word once.
    scores: Scores
    # Its say among several phrasings: more if it has many rare words, but a long paste must not drown the rest.
    say: float
    # After typo repair.
    words: list[str]
    # As typed.
    missing_words: list[str]


def keyword_fit(scope: Scope, query: str, rephrasings: Sequence[str]) -> Fit | None:
    """None if there is no word to search for."""
    asked = _fit(scope, query)
    others = []
    for rephrasing in rephrasings:
        if fit := _fit(scope, rephrasing):
            others.append(fit)
    if not others:
        return asked
    return _fused(asked, others)


class _Lookup(NamedTuple):
    # Without repeats.
    words: list[str]
    # The rows of each word, then those of each pair of neighbours.
    found: Found


def _look_up(scope: Scope, words: list[str]) -> _Lookup:
    word_by_term = dict(zip(terms_of(words), words, strict=True))
    terms = dict.fromkeys([*word_by_term, *pairs_of(words)])
    return _Lookup(list(word_by_term.values()), scope.find_terms(list(terms)))


def _fit(scope: Scope, phrasing: str) -> Fit | None:
    words = _first_words(telling_words(words_of(phrasing)))
    if not words:
        return None
    lookup = _look_up(scope, words)
    missing_words = [word for word, size in zip(lookup.words, lookup.found.sizes, strict=False) if not size]
    repairs = {word: repaired(scope, word) for word in missing_words}
    repaired_words = [repairs.get(word, word) for word in words]
    if repaired_words != words:
        lookup = _look_up(scope, repaired_words)

    rarities = [scope.rarity(size) for size in lookup.found.sizes]
    word_count = len(lookup.words)
    # Missing words are the rarest of all, so they lower every runbook's fit.
    total = sum(rarities[:word_count])
    weights = [rarity / total for rarity in rarities[:word_count]]
    weights += [_PAIR_WEIGHT * rarity / total for rarity in rarities[word_count:]]
    return Fit(scope.score(lookup.found, weights), math.sqrt(total), lookup.words, missing_words)


def _first_words(words: list[str]) -> list[str]:
    """Up to the limit. A pasted log repeats itself, and repeats do not count."""
    seen = set()
    for place, word in enumerate(words):
        seen.add(word)
        if len(seen) > MAX_QUERY_WORDS:
            return words[:place]
    return words


def _fused(asked: Fit | None, rephrasings: list[Fit]) -> Fit:
    """A weighted mean, in which a rephrasing counts for less the less the others support its favourite."""
    fits = [asked, *rephrasings] if asked else rephrasings
    total_say = sum(fit.say for fit in fits)
    runbooks = np.zeros(len(fits[0].scores.runbooks))
    sections = np.zeros(len(fits[0].scores.sections))
    words = []
    for fit in fits:
        weight = fit.say / total_say
        if fit is not asked:
            others = [other for other in fits if other is not fit]
            weight *= _LONE_WEIGHT + (1 - _LONE_WEIGHT) * _support(fit, others)
        runbooks += weight * fit.scores.runbooks
        sections += weight * fit.scores.sections
        words += fit.words
    missing_words = asked.missing_words if asked else []
    return Fit(Scores(runbooks, sections), total_say, list(dict.fromkeys(words)), missing_words)


def _support(fit: Fit, others: list[Fit]) -> float:
    """From 0 to 1: how near its favourite runbook comes to the top by the other phrasings alone."""
    by_others: Array = np.zeros(len(fit.scores.runbooks))
    for other in others:
        by_others += other.say * other.scores.runbooks
    top = by_others.max(initial=0)
    if not top:
        return 1
    # Of several equal favourites, the order in the index must not pick one.
    is_favourite = fit.scores.runbooks == fit.scores.runbooks.max()
    return float(by_others[is_favourite].max() / top)
