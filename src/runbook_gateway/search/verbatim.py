"""Finding the runbooks that have a query's very words: a pasted message, or a flag, a metric or a path.

A message is compared as pairs of neighbouring words, leaving out the words with digits. `lock on orders-7 timed out`
and `lock on carts-12 timed out` then share `lock on` and `timed out`, whatever stands before and after them.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from runbook_gateway.search.nearness import Windows, finds_in, pair_windows
from runbook_gateway.search.phrasing import Pair, Phrasing, QueryLine
from runbook_gateway.search.postings import Array
from runbook_gateway.search.scope import Scope, Wording
from runbook_gateway.search.terms import identifier_terms, terms_of
from runbook_gateway.search.weighing import SURROUNDINGS_WEIGHT, Weighed
from runbook_gateway.search.words import has_digit, words_of


class _Bar(NamedTuple):
    # A pair of the rarest words weighs 1, and one of everyday words about 0.4.
    weight: float
    # How much of the query's line has to be found.
    share: float


_PASTED = _Bar(weight=0.6, share=0.6)
# A few words that somebody typed may stand in a page by chance, and prove little.
_TYPED = _Bar(weight=2, share=0.8)
# So much prose is no chance, whatever else its line holds.
_LONG_MESSAGE_WEIGHT = 3.5
# Stop words are not looked up, so they are given this share of the highest rarity.
_STOP_WORD_RARITY = 0.2
# A runbook's line may have other IDs than the query's, or more of them, so the window is twice as wide as the query.
_MIN_WINDOW_WORDS = 30
# A runbook that has this share of what the best one has, has the message too.
_SAME_MESSAGE_SHARE = 0.9
# An identifier is what the query is about if its words carry this share of the query's weight.
_IDENTIFIER_SHARE = 0.5


class Verbatim(NamedTuple):
    runbook: int
    # The place in `Entry.parts` of the section that has it.
    part: int
    # This says where in that section: the number of a word in the middle of the message, or else the identifier.
    clue: int | str


def find_message(scope: Scope, wording: Wording, phrasing: Phrasing, asked: Weighed) -> list[Verbatim]:
    """Gives those of the runbooks in `wording` that have the query's message."""
    weights = _pair_weights(scope, phrasing, asked)
    if sum(weights.values()) < _bar_for(phrasing).weight:
        return []
    pairs = list(weights)
    width = max(_MIN_WINDOW_WORDS, 2 * len(phrasing.words))
    windows = pair_windows(wording, pairs, list(weights.values()), width)
    if not len(windows.ends):
        return []
    best = int(windows.weights.argmax())
    found = {pairs[number - 1] for number in windows.numbers[finds_in(windows, best, width)].tolist()}
    if not _is_message(found, weights, phrasing):
        return []
    return _holders(scope, wording, windows, width)


def _pair_weights(scope: Scope, phrasing: Phrasing, asked: Weighed) -> dict[Pair, float]:
    words = [word for word in phrasing.words if not has_digit(word)]
    [highest] = scope.rarities([0])
    known = dict(zip(asked.terms, asked.rarities, strict=True))
    rarities = [known.get(term, _STOP_WORD_RARITY * highest) for term in terms_of(words)]
    prose = phrasing.prose
    weights = {}
    for pair, (first, second) in zip(pairwise(words), pairwise(rarities), strict=True):
        weight = (first + second) / 2 / highest
        weights[pair] = weight if pair in prose else weight * SURROUNDINGS_WEIGHT
    return weights


def _is_message(found: set[Pair], weights: dict[Pair, float], phrasing: Phrasing) -> bool:
    blanks = _blanks(list(weights), found)

    def weight_of(pairs: set[Pair]) -> float:
        return math.fsum(weights.get(pair, 0) for pair in pairs)

    def clears(bar: _Bar, prose: set[Pair]) -> bool:
        # Only prose counts against a message, since no runbook has the query's own hosts and keys.
        weight = weight_of(found)
        return weight >= bar.weight and weight >= bar.share * (weight + weight_of(prose - found - blanks))

    if weight_of(found & phrasing.prose) >= _LONG_MESSAGE_WEIGHT or clears(_bar_for(phrasing), phrasing.prose):
        return True
    # One line is enough, as the others may be the operator's question, or more of the log.
    return any(found & line.prose and clears(_bar_for(line), line.prose) for line in phrasing.lines)


def _blanks(pairs: list[Pair], found: set[Pair]) -> set[Pair]:
    """Gives the pairs around each lone word that differs, such as the name in `lock on invoices timed out`."""
    blanks = set()
    for before, first, second, after in zip(pairs, pairs[1:], pairs[2:], pairs[3:], strict=False):
        if before in found and after in found:
            blanks |= {first, second}
    return blanks


def _bar_for(text: Phrasing | QueryLine) -> _Bar:
    return _PASTED if text.is_pasted else _TYPED


def _holders(scope: Scope, wording: Wording, windows: Windows, width: int) -> list[Verbatim]:
    close = (windows.weights >= _SAME_MESSAGE_SHARE * windows.weights.max()).nonzero()[0]
    best_first = close[np.argsort(-windows.weights[close], kind="stable")]
    runbooks = wording.runbooks[windows.passages[best_first]]
    _, best_of_each = np.unique(runbooks, return_index=True)
    holders = []
    for window in best_first[best_of_each].tolist():
        passage = windows.passages[window]
        places = windows.ends[finds_in(windows, window, width)]
        word = places[len(places) // 2] - wording.starts[passage]
        holders.append(Verbatim(*scope.part_of(wording.passages[passage]), int(word)))
    return holders


def find_identifier(scope: Scope, phrasing: Phrasing, asked: Weighed, is_wanted: Array) -> list[Verbatim]:
    """Gives the runbook, with its copies, that alone has the identifier which the query is about."""
    for identifier in sorted(phrasing.identifiers, key=len, reverse=True):
        if asked.share_in(terms_of(words_of(identifier))) < _IDENTIFIER_SHARE:
            continue
        sections = np.sort(scope.find_terms(identifier_terms([identifier])).passages)
        sections = sections[is_wanted[scope.runbooks_of(sections)]]
        runbooks, first_of_each = np.unique(scope.runbooks_of(sections), return_index=True)
        if len(np.unique(scope.text_hashes[runbooks])) == 1:
            return [Verbatim(*scope.part_of(section), identifier) for section in sections[first_of_each].tolist()]
    return []
