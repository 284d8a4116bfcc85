"""The second stage of a search: looking word by word at the few sections that hold much of the query.

Rephrasings are left out of this. They are the assistant's guesses, and so short that many pages have them whole.
"""

import numpy as np

from runbook_gateway.search.nearness import best_by_passage, word_windows
from runbook_gateway.search.phrasing import Phrasing
from runbook_gateway.search.postings import Array
from runbook_gateway.search.scope import Scope, Wording
from runbook_gateway.search.verbatim import Verbatim, find_identifier, find_message
from runbook_gateway.search.weighing import Weighed

# At most this many sections are looked at word by word.
_CANDIDATES = 40
# A message is only looked for in a section that has this share of a pasted query, of which it may be one line.
_SHARE_OF_A_PASTE = 0.05
# For a short typed query, it takes this share of the words that any runbook has. The others may be names in it.
_SHARE_OF_A_TYPED_MESSAGE = 0.8
_SHORT_QUERY_WORDS = 20
# A runbook gains this much if one window of so many words holds all of the query.
_NEARNESS_WEIGHT = 0.5
_WINDOW_WORDS = 16
# A part of the query stands together by chance in many pages, so only what is beyond this share counts.
_CHANCE_SHARE = 0.5
# Below this share, the gain is too small to be worth the look.
_TELLING_SHARE = 0.6


def look_closer(scope: Scope, phrasing: Phrasing, asked: Weighed, is_wanted: Array) -> list[Verbatim]:
    """Adds nearness to the query's scores, and gives the runbooks that have the query verbatim."""
    message_share = _share_for_a_message(phrasing, asked)
    sections, shares = scope.fullest_sections(asked.found, asked.weights, min(_TELLING_SHARE, message_share))
    candidates = _candidates(scope, asked, sections, shares, is_wanted)
    holders = []
    if len(candidates):
        wording = scope.wording(candidates)
        best_share = shares.max()
        if best_share > _TELLING_SHARE:
            best_share = _add_nearness(asked, wording)
        if _is_long_or_pasted(phrasing) or best_share >= message_share:
            holders = find_message(scope, wording, phrasing, asked)
    return holders or find_identifier(scope, phrasing, asked, is_wanted)


def _is_long_or_pasted(phrasing: Phrasing) -> bool:
    return phrasing.is_pasted or len(phrasing.words) > _SHORT_QUERY_WORDS


def _share_for_a_message(phrasing: Phrasing, asked: Weighed) -> float:
    """Gives the share of the query that a section needs before it is worth looking for a message there."""
    if _is_long_or_pasted(phrasing):
        return _SHARE_OF_A_PASTE
    known = [weight for weight, holders in zip(asked.weights, asked.found.sizes, strict=False) if holders]
    return _SHARE_OF_A_TYPED_MESSAGE * sum(known)


def _add_nearness(asked: Weighed, wording: Wording) -> float:
    """Raises the scores of these sections and of their runbooks. Gives the largest share that one window holds."""
    nearness = best_by_passage(wording, word_windows(wording, asked.terms, asked.weights, _WINDOW_WORDS))
    nearest: float = nearness.max().item()
    if nearest > _CHANCE_SHARE:
        beyond_chance = np.maximum(nearness - _CHANCE_SHARE, 0) / (1 - _CHANCE_SHARE)
        bonuses = (_NEARNESS_WEIGHT * beyond_chance**2).astype(np.float32)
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
