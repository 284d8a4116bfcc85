"""Ruling out most words of a long text at once, before the rest are compared with known names one by one.

A word's sum is that of a random number for each of its letters. So the sum of DiskFull is that of disk plus that of
full, and a table of sums can tell which runs of words cannot be a name.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TABLE_SIZE = 2**20
_LOW_BITS = _TABLE_SIZE - 1
_SPACE = ord(" ")
# A letter outside ASCII is encoded as "?". It may fold to several letters, so a word that has one is never ruled out.
_NOT_ASCII = ord("?")


def _letter_values() -> NDArray[np.int64]:
    values = np.random.default_rng(0).integers(_TABLE_SIZE, size=256)
    values[ord("A") : ord("Z") + 1] = values[ord("a") : ord("z") + 1]
    values[_SPACE] = 0
    # This is below what the other letters of any text add up to, so it makes a word's sum negative.
    values[_NOT_ASCII] = -(_TABLE_SIZE**2)
    return values


_VALUES = _letter_values()


class _Words(NamedTuple):
    starts: NDArray[np.intp]
    sums: NDArray[np.int64]


def _words_in(spaced: str) -> _Words:
    codes = np.frombuffer(f" {spaced}".encode("ascii", "replace"), np.uint8)
    is_space = codes == _SPACE
    starts = np.flatnonzero(is_space[:-1] > is_space[1:])
    return _Words(starts, np.add.reduceat(_VALUES.take(codes[1:]), starts))


def _table_of(words: Iterable[str]) -> NDArray[np.bool_]:
    table = np.zeros(_TABLE_SIZE, np.bool_)
    table[_words_in(" ".join(words)).sums & _LOW_BITS] = True
    return table


class WordSieve:
    def __init__(self, names: Iterable[str], beginnings: Iterable[str]) -> None:
        """Both are spelt in letters and digits alone."""
        self._names = _table_of(names)
        self._beginnings = _table_of(beginnings)

    def starts(self, spaced: str) -> list[int]:
        """Lists where a name may start. `spaced` has nothing but spaces between its words."""
        starts, sums = _words_in(spaced)
        may_start_name = np.zeros(len(starts), np.bool_)
        # Each run of words grows by one word at a time, for as long as some name may begin with it.
        firsts = np.arange(len(starts))
        run_sums = sums
        length = 1
        while len(firsts):
            is_found = self._names.take(run_sums & _LOW_BITS) | (run_sums < 0)
            may_start_name[firsts[is_found]] = True
            goes_on = self._beginnings.take(run_sums & _LOW_BITS) & ~is_found & (firsts + length < len(starts))
            firsts = firsts[goes_on]
            run_sums = run_sums[goes_on] + sums[firsts + length]
            length += 1
        found: list[int] = starts[may_start_name].tolist()
        return found
