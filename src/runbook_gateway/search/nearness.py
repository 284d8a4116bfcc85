"""Finding where much of a query stands close together.

BM25 marks a long page down for its length, so one sentence that answers the query is lost in it. A window of a few
words does not depend on the length of the page.
"""

from typing import NamedTuple

import numpy as np

from runbook_gateway.search.postings import Array
from runbook_gateway.search.scope import Wording
from runbook_gateway.search.terms import CODE_COUNT, FIRST_DIGIT_CODE, codes_of, terms_of

# Weights are added up as whole numbers, since rounding errors would let the order of the index settle a tie.
_WEIGHT_UNITS = 2**16


class Windows(NamedTuple):
    """One window for each place where something of the query was found. It ends at that place."""

    # As an index into `Wording.codes`.
    ends: Array
    # What was found there: its place among the weighted words or pairs, counting from one.
    numbers: Array
    # As an index into `Wording.passages`. A window never reaches into another passage.
    passages: Array
    # The weight of all that it holds. What it holds twice counts once.
    weights: Array


def word_windows(wording: Wording, terms: list[int], weights: list[float], width: int) -> Windows:
    """Weighs the windows by these words, in any order."""
    numbers = _numbering(codes_of(terms)).take(wording.codes)
    places = (numbers > 0).nonzero()[0]
    return _windows(wording, places, numbers[places], weights, width)


def pair_windows(wording: Wording, pairs: list[tuple[str, str]], weights: list[float], width: int) -> Windows:
    """Weighs the windows by these pairs of words, where they are neighbours or have only numbers and IDs between."""
    first_codes = codes_of(terms_of([first for first, _ in pairs]))
    second_codes = codes_of(terms_of([second for _, second in pairs]))
    codes = np.union1d(first_codes, second_codes)
    numbering = _numbering(codes)
    pair_numbering = np.zeros((len(codes) + 1, len(codes) + 1), np.uint16)
    pair_numbering[numbering[first_codes], numbering[second_codes]] = np.arange(1, len(pairs) + 1)

    plain_places = (wording.codes < FIRST_DIGIT_CODE).nonzero()[0]
    word_numbers = numbering.take(wording.codes.take(plain_places))
    is_asked = word_numbers > 0
    starts = (is_asked[:-1] & is_asked[1:]).nonzero()[0]
    numbers = pair_numbering[word_numbers[starts], word_numbers[starts + 1]]
    is_pair = numbers > 0
    return _windows(wording, plain_places[starts[is_pair]], numbers[is_pair], weights, width)


def _numbering(codes: Array) -> Array:
    """Makes a table that numbers these codes from one, and gives zero for any other."""
    table = np.zeros(CODE_COUNT, np.uint16)
    table[codes] = np.arange(1, len(codes) + 1)
    return table


def _windows(wording: Wording, places: Array, numbers: Array, weights: list[float], width: int) -> Windows:
    """`numbers` says, counting from one, which of the weighted things stands at each of the places."""
    passages = wording.starts.searchsorted(places, "right") - 1
    spaced = places + passages * width
    gains = np.rint(np.array([0, *weights]) * _WEIGHT_UNITS).take(numbers)

    # A find counts from its own place until it falls out of the window, or until the same thing is found again.
    by_number = numbers.argsort(kind="stable")
    earlier = by_number[:-1]
    later = by_number[1:]
    is_repeat = numbers[earlier] == numbers[later]
    repeated = earlier[is_repeat]
    expiries = spaced.searchsorted(spaced + width)
    expiries[repeated] = np.minimum(expiries[repeated], later[is_repeat])
    losses = np.bincount(expiries, gains, minlength=len(places) + 1)[:-1]
    return Windows(places, numbers, passages, (gains - losses).cumsum() / _WEIGHT_UNITS)


def finds_in(windows: Windows, window: int, width: int) -> slice:
    """Gives the finds that lie in one of the windows, as a slice of them all."""
    first_in_reach = windows.ends.searchsorted(windows.ends[window] - width, "right")
    first_in_passage = windows.passages.searchsorted(windows.passages[window])
    return slice(max(first_in_reach, first_in_passage), window + 1)


def best_by_passage(wording: Wording, windows: Windows) -> Array:
    """Gives the weight of the best window in each of `Wording.passages`."""
    best = np.zeros(len(wording.passages))
    np.maximum.at(best, windows.passages, windows.weights)
    return best
