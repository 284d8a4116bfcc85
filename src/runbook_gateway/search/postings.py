"""For each key, the passages that hold it and how often: an inverted index in four flat arrays."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# A score has long stopped growing by this count.
_MAX_COUNT = np.iinfo(np.uint8).max


class Found(NamedTuple):
    """The rows of several keys, one key's after another's."""

    passages: Array
    counts: Array
    # How many rows each key has.
    sizes: list[int]


@dataclass(frozen=True)
class Postings:
    # Sorted.
    keys: Array
    # Where each key's rows start in the next two, and where the last one's end.
    starts: Array
    passages: Array
    counts: Array

    @classmethod
    def of(cls, keys: Array, passages: Array, counts: Array) -> Self:
        """From rows in any order."""
        order = np.argsort(keys, kind="stable")
        distinct, sizes = np.unique(keys[order], return_counts=True)
        small_counts = np.minimum(counts[order], _MAX_COUNT).astype(np.uint8)
        return cls(distinct, starts_of(sizes), passages[order].astype(np.int32), small_counts)

    def find(self, keys: list[int] | list[bytes]) -> Found:
        if not len(self.keys):
            return Found(np.zeros(0, np.intp), self.counts, [0] * len(keys))
        wanted = np.array(keys, self.keys.dtype)
        places = self.keys.searchsorted(wanted)
        starts = self.starts[places]
        ends = self.starts[places + (self.keys.take(places, mode="clip") == wanted)]
        spans = [slice(start, end) for start, end in zip(starts.tolist(), ends.tolist(), strict=True) if start < end]
        spans = spans or [slice(0)]
        passages = [self.passages[span] for span in spans]
        counts = [self.counts[span] for span in spans]
        # NumPy would widen narrow numbers again at each use as an index.
        return Found(np.concatenate(passages, dtype=np.intp), np.concatenate(counts), (ends - starts).tolist())

    def keeping(self, is_kept: Array) -> "Postings":
        """With only the passages for which `is_kept` is true, numbered afresh."""
        is_row_kept = is_kept[self.passages]
        dropped_rows = np.flatnonzero(~is_row_kept)
        sizes = np.diff(self.starts - dropped_rows.searchsorted(self.starts))
        new_numbers = np.cumsum(is_kept, dtype=np.int32) - 1
        passages = new_numbers[self.passages[is_row_kept]]
        return Postings(self.keys[sizes > 0], starts_of(sizes[sizes > 0]), passages, self.counts[is_row_kept])

    def plus(self, other: "Postings") -> "Postings":
        """Slots the other's rows in, which is far quicker than sorting everything again."""
        places = self.keys.searchsorted(other.keys, "left")
        is_new = places == self.keys.searchsorted(other.keys, "right")
        keys = np.insert(self.keys, places[is_new], other.keys[is_new])

        other_sizes = np.diff(other.starts)
        sizes = np.insert(np.diff(self.starts), places[is_new], 0)
        sizes[keys.searchsorted(other.keys)] += other_sizes

        row_places = np.repeat(self.starts[places], other_sizes)
        passages = np.insert(self.passages, row_places, other.passages)
        counts = np.insert(self.counts, row_places, other.counts)
        return Postings(keys, starts_of(sizes), passages, counts)


def starts_of(sizes: Array) -> Array:
    """Where runs of these sizes start when laid end to end, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts
