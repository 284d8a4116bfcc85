"""The one keyword index of all served runbooks. An update makes a new one, so searching needs no lock."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Self

import numpy as np

from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.passages import Analyser, Analysis
from runbook_gateway.search.postings import Array, Postings, starts_of

MAX_SPELLING_BYTES = 32
MIN_SPELLING_CHARS = 4
# New runbooks join in a few batches: with one, memory would peak; with many, merging would take long.
_BATCHES = 8
_MIN_BATCH = 200
_POSTINGS = ("terms", "spellings")
_COLUMNS = ("keys", "text_hashes", "sizes", "kinds", "lengths", "code_counts", "codes")


@dataclass(frozen=True, eq=False)
class Index:
    """Runbooks and passages are known by number. A runbook's passages have consecutive numbers."""

    # For each runbook: its `key_of`, its `Analysis.text_hash`, and how many passages it has.
    keys: Array
    text_hashes: Array
    sizes: Array
    # For each passage.
    kinds: Array
    lengths: Array
    code_counts: Array
    # Every section's `Passage.codes`, end to end. They tell which words stand together, and in what order.
    codes: Array

    terms: Postings
    # Words as they are written, in UTF-8. Each lists the first passage of the runbooks that have it.
    spellings: Postings
    _spellings_by_letter: dict[str, list[str]] = field(default_factory=dict, init=False)

    @classmethod
    def empty(cls) -> "Index":
        return _index_of([], [], first_passage=0)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each runbook's number, by its key."""
        return {key.decode(): number for number, key in enumerate(self.keys.tolist())}

    @cached_property
    def starts(self) -> Array:
        """Each runbook's first passage."""
        return starts_of(self.sizes)

    @cached_property
    def owners(self) -> Array:
        """Each passage's runbook."""
        return np.repeat(np.arange(len(self.keys)), self.sizes)

    @cached_property
    def code_starts(self) -> Array:
        """Where each passage's codes start."""
        return starts_of(self.code_counts)

    def spellings_from(self, letter: str) -> list[str]:
        """The written words that start with this letter, in any runbook."""
        if letter not in self._spellings_by_letter:
            # No byte of UTF-8 is as high as 0xFF.
            first, last = self.spellings.keys.searchsorted([letter.encode(), letter.encode() + b"\xff"])
            self._spellings_by_letter[letter] = [word.decode() for word in self.spellings.keys[first:last].tolist()]
        return self._spellings_by_letter[letter]

    def updated(self, entries: Mapping[str, Entry], step: Callable[[int, int], None]) -> "Index":
        """The index of exactly these, by key. `step` hears how many new ones are done, of how many."""
        index = self._keeping(entries)
        new_keys = [key for key in entries if key not in self.numbers]
        analyser = Analyser()

        def analysed(first: int, keys: list[str]) -> Iterable[Analysis]:
            for done, key in enumerate(keys, first):
                step(done, len(new_keys))
                yield analyser.analyse(entries[key])

        batch_size = max(_MIN_BATCH, len(new_keys) // _BATCHES + 1)
        for first in range(0, len(new_keys), batch_size):
            keys = new_keys[first : first + batch_size]
            index = index._plus(_index_of(keys, analysed(first, keys), first_passage=len(index.kinds)))
        return index

    def _keeping(self, keys: Mapping[str, object]) -> "Index":
        is_kept = np.array([key in keys for key in self.numbers], bool)
        if is_kept.all():
            return self
        is_passage_kept = np.repeat(is_kept, self.sizes)
        return Index(
            keys=self.keys[is_kept],
            text_hashes=self.text_hashes[is_kept],
            sizes=self.sizes[is_kept],
            kinds=self.kinds[is_passage_kept],
            lengths=self.lengths[is_passage_kept],
            code_counts=self.code_counts[is_passage_kept],
            codes=self.codes[np.repeat(is_passage_kept, self.code_counts)],
            terms=self.terms.keeping(is_passage_kept),
            spellings=self.spellings.keeping(is_passage_kept),
        )

    def _plus(self, other: "Index") -> "Index":
        columns = {name: np.concatenate([getattr(self, name), getattr(other, name)]) for name in _COLUMNS}
        return Index(**columns, terms=self.terms.plus(other.terms), spellings=self.spellings.plus(other.spellings))

    def to_arrays(self) -> dict[str, Array]:
        arrays = {name: getattr(self, name) for name in _COLUMNS}
        for name in _POSTINGS:
            for column in fields(Postings):
                arrays[f"{name}.{column.name}"] = getattr(getattr(self, name), column.name)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        def postings(name: str) -> Postings:
            return Postings(*(arrays[f"{name}.{column.name}"] for column in fields(Postings)))

        columns = {name: arrays[name] for name in _COLUMNS}
        return cls(**columns, terms=postings("terms"), spellings=postings("spellings"))


def _index_of(keys: list[str], analyses: Iterable[Analysis], first_passage: int) -> Index:
    """A batch to add to an index that has `first_passage` passages."""
    text_hashes = []
    sizes = []
    kinds: list[int] = []
    lengths = []
    code_counts = []
    # Typed arrays, since lists of this many numbers would take several times the memory.
    codes = array("H")
    terms = array("q")
    counts = array("q")
    term_passages = array("q")
    spellings: list[bytes] = []
    spelling_passages: list[int] = []
    for analysis in analyses:
        text_hashes.append(analysis.text_hash)
        sizes.append(len(analysis.passages))
        written = _spellings(analysis.words)
        spellings += written
        spelling_passages += [first_passage + len(kinds)] * len(written)
        for passage in analysis.passages:
            terms.fromlist(list(passage.counts))
            counts.fromlist(list(passage.counts.values()))
            term_passages += array("q", [first_passage + len(kinds)]) * len(passage.counts)
            kinds.append(passage.kind)
            lengths.append(passage.length)
            code_counts.append(len(passage.codes))
            codes += passage.codes
    return Index(
        keys=np.array(keys, np.bytes_),
        text_hashes=np.array(text_hashes, np.int64),
        sizes=np.array(sizes, np.int64),
        kinds=np.array(kinds, np.uint8),
        lengths=np.array(lengths, np.int32),
        code_counts=np.array(code_counts, np.int32),
        codes=np.array(codes, np.uint16),
        terms=Postings.of(np.array(terms), np.array(term_passages), np.array(counts)),
        spellings=Postings.of(
            np.array(spellings, f"S{MAX_SPELLING_BYTES}"), np.array(spelling_passages), np.ones(len(spellings))
        ),
    )


def _spellings(words: set[str]) -> list[bytes]:
    """The words that a typo may be repaired to."""
    encoded = [word.encode() for word in words if len(word) >= MIN_SPELLING_CHARS and word.isalpha()]
    return [word for word in encoded if len(word) <= MAX_SPELLING_BYTES]
