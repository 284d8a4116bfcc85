"""Ranking by meaning, with a small embedding model. Needs the `semantic` extra."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.model import Embedder, unit_vector
from runbook_gateway.search.passages import key_of
from runbook_gateway.search.postings import Array, starts_of
from runbook_gateway.search.ranking import Meaning
from runbook_gateway.search.store import ArrayFile
from runbook_gateway.search.words import spaced
from runbook_gateway.text import one_line

# The title and the first two pieces usually say what a runbook is for.
_OPENING_PIECES = 3
# What one standard deviation of closeness adds to a keyword score. In that unit, it holds for any model.
_BONUS = 0.05
# Closeness, on the default model's scale, from which a runbook is listed at all, and is a `possible` match.
_RELATED = 0.2
_POSSIBLE = 0.5
# A first build can take many minutes, and should survive being interrupted.
_VECTORS_BETWEEN_WRITES = 2000
_DIGEST_BYTES = 16
_PIECE = re.compile(r"\S.{0,800}(?= |\Z)|\S{800}")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)|https?://\S+")


class _Piece(NamedTuple):
    """As much of a section as fits the model."""

    # The section's place in `Entry.parts`.
    part: int
    digest: bytes


@dataclass(frozen=True)
class _Embedded:
    """The pieces of one whole catalog, one runbook's after another's."""

    numbers: dict[Entry, int]
    starts: Array
    # For each piece.
    vectors: Array
    parts: Array
    is_opening: Array


class VectorIndex:
    """One thread may update it while others search."""

    def __init__(self, model: str, whole: Catalog) -> None:
        self._embedder = Embedder(model)
        self._file = ArrayFile("vectors", whole, self._embedder.version)
        # By the digest of their text.
        self._vectors = self._stored_vectors()
        # By `key_of`.
        self._pieces: dict[str, list[_Piece]] = {}
        self._embedded: WeakKeyDictionary[Catalog, _Embedded] = WeakKeyDictionary()

    def update(self, whole: Catalog, step: Callable[[int, int], bool]) -> None:
        entries = {key_of(entry): entry for entry in whole.served}
        new_keys = [key for key in entries if key not in self._pieces]
        written = len(self._vectors)
        for done, key in enumerate(new_keys):
            if not step(done, len(new_keys)):
                self._write_if_due(len(self._vectors) - written)
                return
            self._pieces[key] = self._embed(entries[key])
            if len(self._vectors) - written >= _VECTORS_BETWEEN_WRITES:
                self._write()
                written = len(self._vectors)
        changes = len(self._vectors) - written
        self._pieces = {key: self._pieces[key] for key in entries}
        if entries:
            self._embedded[whole] = self._lay_out(whole.served)
            self._write_if_due(changes)
        step(len(new_keys), len(new_keys))

    def _embed(self, entry: Entry) -> list[_Piece]:
        pieces = []
        for part, text in _texts(entry):
            digest = hashlib.sha256(text.encode()).digest()[:_DIGEST_BYTES]
            if digest not in self._vectors:
                self._vectors[digest] = self._embedder.embed_document(text)
            pieces.append(_Piece(part, digest))
        return pieces

    def _lay_out(self, entries: list[Entry]) -> _Embedded:
        """`_pieces` holds exactly these entries' pieces, in their order."""
        pieces: list[_Piece] = []
        is_opening = []
        for own in self._pieces.values():
            pieces += own
            is_opening += [place < _OPENING_PIECES for place in range(len(own))]
        vectors = np.stack([self._vectors[piece.digest] for piece in pieces])
        # This drops the vectors of old text, and shares the memory of the rest with the matrix.
        self._vectors = {piece.digest: vector for piece, vector in zip(pieces, vectors, strict=True)}
        return _Embedded(
            numbers={entry: number for number, entry in enumerate(entries)},
            starts=starts_of(np.array([len(own) for own in self._pieces.values()])),
            vectors=vectors,
            parts=np.array([piece.part for piece in pieces]),
            is_opening=np.array(is_opening),
        )

    def _stored_vectors(self) -> dict[bytes, Array]:
        stored = self._file.read(["digests", "vectors"])
        if stored is None:
            return {}
        digests = stored["digests"].tolist()
        return dict(zip(digests, stored["vectors"].reshape(len(digests), -1), strict=True))

    def _write_if_due(self, changes: int) -> None:
        if self._file.is_due(changes, len(self._vectors)):
            self._write()

    def _write(self) -> None:
        digests = np.frombuffer(b"".join(self._vectors), f"V{_DIGEST_BYTES}")
        self._file.write({"digests": digests, "vectors": np.stack(list(self._vectors.values()))})

    def meaning(self, whole: Catalog, entries: list[Entry], phrasings: list[str]) -> Meaning | None:
        """For these entries, and from nothing else of the catalog. None until it has its vectors."""
        embedded = self._embedded.get(whole)
        if embedded is None:
            return None
        wanted = unit_vector(np.sum([self._embedder.embed_query(spaced(text)) for text in phrasings], axis=0))
        # Unlike a matrix product, this gives a row the same bits wherever it stands, so copies tie.
        cosines = np.einsum("ij,j->i", embedded.vectors, wanted)
        starts = embedded.starts[:-1]
        best = np.maximum.reduceat(cosines, starts)
        best_opening = np.maximum.reduceat(np.where(embedded.is_opening, cosines, -1), starts)
        best_pieces = np.flatnonzero(cosines == best.repeat(np.diff(embedded.starts)))

        own = np.array([embedded.numbers[entry] for entry in entries])
        closeness = (best[own] + best_opening[own]).astype(np.float64) / 2
        parts = embedded.parts[best_pieces[best_pieces.searchsorted(starts[own])]]
        bonuses = _BONUS * (closeness - closeness.mean()) / (closeness.std() or 1)
        if self._embedder.is_calibrated:
            return Meaning(bonuses, closeness >= _RELATED, closeness >= _POSSIBLE, parts)
        return Meaning(bonuses, is_related=bonuses > 0, is_possible=np.zeros(len(own), bool), parts=parts)


def _texts(entry: Entry) -> Iterator[tuple[int, str]]:
    """What to embed, each under the runbook's title, with its section's place in `Entry.parts`."""
    title = spaced(entry.title)
    yield 0, f"{title}. {entry.document.meta.summary or ''}".strip()
    for place, part in enumerate(entry.parts()):
        heading = ""
        text = part.text
        if part.section:
            heading = part.section.title
            text = text.partition("\n")[2]
        for piece in _PIECE.findall(one_line(_LINK_TARGET.sub(" ", text))):
            yield place, f"{title}. {heading}: {piece}"
