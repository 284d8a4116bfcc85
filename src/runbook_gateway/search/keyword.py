"""Scoring the caller's runbooks by the words of a query and of its rephrasings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from runbook_gateway.search.closer_look import look_closer
from runbook_gateway.search.phrasing import Phrasing
from runbook_gateway.search.postings import Array
from runbook_gateway.search.scope import Scope, Scores
from runbook_gateway.search.verbatim import Verbatim
from runbook_gateway.search.weighing import Weighed, weigh
from runbook_gateway.search.words import has_digit

# What a rephrasing still counts for when nothing else supports it. It may be the only one with the right word.
_LONE_WEIGHT = 0.25


class Fit(NamedTuple):
    """How well runbooks fit a query and its rephrasings."""

    # About 1/3 where a passage of average length has each word once. Repeats and nearness add to that.
    scores: Scores
    # The query, unless it has no words, and then each rephrasing.
    phrasings: list[Weighed]
    # As typed.
    missing_words: list[str]
    # The runbooks that have the query's own message or identifier.
    verbatim: list[Verbatim]

    def heaviest_words(self, count: int) -> list[str]:
        """Gives those that weigh most in all the phrasings together, and that some runbook has."""
        weights: dict[str, float] = {}
        for phrasing in self.phrasings:
            for word, weight, holders in zip(phrasing.words, phrasing.weights, phrasing.found.sizes, strict=False):
                if holders:
                    weights[word] = weights.get(word, 0) + weight
        return sorted(weights, key=weights.__getitem__, reverse=True)[:count]


def keyword_fit(scope: Scope, query: str, rephrasings: Sequence[str], is_wanted: Array) -> Fit | None:
    """Gives None if there is no word to search for. `is_wanted` says of each runbook whether it may be a hit."""
    phrasing = Phrasing(query)
    asked = weigh(scope, phrasing, is_rephrasing=False)
    others = []
    for rephrasing in rephrasings:
        if other := weigh(scope, Phrasing(rephrasing), is_rephrasing=True):
            others.append(other)
    if asked is None:
        return Fit(_fused(None, others), others, [], []) if others else None

    verbatim = look_closer(scope, phrasing, asked, is_wanted)
    missing_words = asked.missing_words
    if verbatim:
        # Around a message that was found, these are times and IDs, which say nothing of what the runbooks cover.
        missing_words = [word for word in missing_words if not has_digit(word)]
    scores = _fused(asked, others) if others else asked.scores
    return Fit(scores, [asked, *others], missing_words, verbatim)


def _say(phrasing: Weighed) -> float:
    """A phrasing with many rare words has more say among several, but a long paste must not drown the rest."""
    return math.sqrt(phrasing.information)


def _fused(asked: Weighed | None, rephrasings: list[Weighed]) -> Scores:
    """Takes a weighted mean, in which a rephrasing counts for less the less the others support its favourite."""
    phrasings = [asked, *rephrasings] if asked else rephrasings
    total_say = sum(map(_say, phrasings))
    runbooks = np.zeros_like(phrasings[0].scores.runbooks)
    sections = np.zeros_like(phrasings[0].scores.sections)
    for phrasing in phrasings:
        weight = _say(phrasing) / total_say
        if phrasing is not asked:
            others = [other for other in phrasings if other is not phrasing]
            weight *= _LONE_WEIGHT + (1 - _LONE_WEIGHT) * _support(phrasing, others)
        runbooks += weight * phrasing.scores.runbooks
        sections += weight * phrasing.scores.sections
    return Scores(runbooks, sections)


def _support(phrasing: Weighed, others: list[Weighed]) -> float:
    """From 0 to 1: how near its favourite runbook comes to the top by the other phrasings alone."""
    by_others: Array = np.zeros_like(phrasing.scores.runbooks)
    for other in others:
        by_others += _say(other) * other.scores.runbooks
    top = by_others.max(initial=0)
    if not top:
        return 1
    # Of several equal favourites, the order in the index must not pick one.
    is_favourite = phrasing.scores.runbooks == phrasing.scores.runbooks.max()
    return float(by_others[is_favourite].max() / top)
