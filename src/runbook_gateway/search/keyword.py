"""Scoring the caller's runbooks by the words of a query and of its rephrasings."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from runbook_gateway.search.nearness import best_by_passage, word_windows
from runbook_gateway.search.phrasing import Phrasing
from runbook_gateway.search.postings import Array
from runbook_gateway.search.scope import Scope, Scores, Wording
from runbook_gateway.search.verbatim import Verbatim, find_identifier, find_message
from runbook_gateway.search.weighing import Weighed, weigh
from runbook_gateway.search.words import has_digit

# At most this many sections are looked at word by word.
_CANDIDATES = 40
# A message is only looked for in a section that has this share of a pasted query, of which it may be one line.
_SHARE_OF_A_PASTE = 0.1
# For a short typed query, it takes this share of the words that any runbook has. The others may be names in it.
_SHARE_OF_A_TYPED_MESSAGE = 0.8
_SHORT_QUERY_WORDS = 20
# A runbook gains this much if one window of so many words holds all of the query.
_NEARNESS_WEIGHT = 0.5
_WINDOW_WORDS = 16
# A part of the query stands together by chance in many pages, so only what is beyond this share counts.
_CHANCE_SHARE = 0.5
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

    verbatim = _look_closer(scope, phrasing, asked, is_wanted)
    missing_words = asked.missing_words
    if verbatim:
        # Around a message that was found, these are times and IDs, which say nothing of what the runbooks cover.
        missing_words = [word for word in missing_words if not has_digit(word)]
    scores = _fused(asked, others) if others else asked.scores
    return Fit(scores, [asked, *others], missing_words, verbatim)


def _look_closer(scope: Scope, phrasing: Phrasing, asked: Weighed, is_wanted: Array) -> list[Verbatim]:
    """Adds nearness to the best runbooks' scores, and finds those that have the query verbatim.

    Rephrasings are left out of this. They are the assistant's guesses, and so short that many pages have them whole.
    """
    is_message_likely = phrasing.is_pasted or len(phrasing.words) > _SHORT_QUERY_WORDS
    known_share = sum([weight for weight, holders in zip(asked.weights, asked.found.sizes, strict=False) if holders])
    message_share = _SHARE_OF_A_PASTE if is_message_likely else _SHARE_OF_A_TYPED_MESSAGE * known_share
    sections, shares = scope.fullest_sections(asked.found, asked.weights, min(_CHANCE_SHARE, message_share))
    candidates = _candidates(scope, asked, sections, shares, is_wanted)
    holders = []
    if len(candidates):
        wording = scope.wording(candidates)
        fullest = shares.max()
        if fullest > _CHANCE_SHARE:
            fullest = _add_nearness(asked, wording)
        if is_message_likely or fullest >= message_share:
            holders = find_message(scope, wording, phrasing, asked)
    return holders or find_identifier(scope, phrasing, asked, is_wanted)


def _add_nearness(asked: Weighed, wording: Wording) -> float:
    """Raises the scores of these sections and of their runbooks. Gives the largest share that one window holds."""
    nearness = best_by_passage(wording, word_windows(wording, asked.words, asked.weights, _WINDOW_WORDS))
    nearest: float = nearness.max().item()
    if nearest > _CHANCE_SHARE:
        beyond_chance = np.maximum(nearness - _CHANCE_SHARE, 0) / (1 - _CHANCE_SHARE)
        bonuses = _NEARNESS_WEIGHT * beyond_chance**2
        runbooks, sections = asked.scores
        sections[wording.passages] += bonuses
        np.maximum.at(runbooks, wording.runbooks, runbooks[wording.runbooks] + bonuses)
    return nearest


def _candidates(scope: Scope, asked: Weighed, sections: Array, shares: Array, is_wanted: Array) -> Array:
    """Gives the sections that have the most of the query, in the runbooks that fit it best."""
    if not len(sections):
        return sections
    runbooks = scope.runbooks_of(sections)
    promise = (shares + asked.scores.runbooks[runbooks]) * is_wanted[runbooks]
    if len(sections) > _CANDIDATES:
        promise *= promise >= np.partition(promise, -_CANDIDATES)[-_CANDIDATES]
    kept = promise.nonzero()[0]
    order = np.lexsort((scope.places[runbooks[kept]], -promise[kept]))
    candidates: Array = sections[kept[order[:_CANDIDATES]]]
    return candidates


def _say(phrasing: Weighed) -> float:
    """A phrasing with many rare words has more say among several, but a long paste must not drown the rest."""
    return math.sqrt(phrasing.information)


def _fused(asked: Weighed | None, rephrasings: list[Weighed]) -> Scores:
    """Takes a weighted mean, in which a rephrasing counts for less the less the others support its favourite."""
    phrasings = [asked, *rephrasings] if asked else rephrasings
    total_say = sum(map(_say, phrasings))
    runbooks = np.zeros(len(phrasings[0].scores.runbooks))
    sections = np.zeros(len(phrasings[0].scores.sections))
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
    by_others: Array = np.zeros(len(phrasing.scores.runbooks))
    for other in others:
        by_others += _say(other) * other.scores.runbooks
    top = by_others.max(initial=0)
    if not top:
        return 1
    # Of several equal favourites, the order in the index must not pick one.
    is_favourite = phrasing.scores.runbooks == phrasing.scores.runbooks.max()
    return float(by_others[is_favourite].max() / top)
