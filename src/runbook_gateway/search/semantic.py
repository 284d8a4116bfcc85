"""Ranking by meaning, with a small embedding model. Needs the `semantic` extra."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.outline import Section
from runbook_gateway.search.keyword import Key
from runbook_gateway.search.words import spaced
from runbook_gateway.settings import cache_folder
from runbook_gateway.text import one_line

Vectors = NDArray[np.float32]
_MAX_TOKENS = 256
# The title and the first two passages usually say what a runbook is for.
_OPENING_PASSAGES = 3
_PASSAGE = re.compile(r"\S.{0,800}(?= |\Z)|\S{800}")
_LINK_TARGET = re.compile(r"\]\([^()\s]{1,500}\)|https?://\S+")


class Embedder:
    """A sentence-transformers model in ONNX form, with mean pooling."""

    def __init__(self, name: str) -> None:
        model, tokenizer = _model_files(name)
        options = onnxruntime.SessionOptions()
        # One thread, so that building vectors leaves a core for reads.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        self._inputs = {item.name for item in self._session.get_inputs()}
        self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        with open(model, "rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def embed(self, text: str) -> Vectors:
        # One text at a time: on a CPU, padding a batch costs more than batching saves.
        ids = np.array([self._tokenizer.encode(text, padding=None, truncation=Truncation(_MAX_TOKENS)).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        vector: Vectors = tokens.mean(axis=0)
        return vector / np.float32(np.linalg.norm(vector))


def _model_files(name: str) -> tuple[str, str]:
    if os.path.isdir(name):
        nested = os.path.join(name, "onnx", "model.onnx")
        return nested if os.path.exists(nested) else os.path.join(name, "model.onnx"), os.path.join(
            name, "tokenizer.json"
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(file: str) -> str:
        # Once it is here, an outage of the hub must not hold search up.
        cached = try_to_load_from_cache(name, file)
        return cached if isinstance(cached, str) else hf_hub_download(name, file)

    return fetch("onnx/model.onnx"), fetch("tokenizer.json")


def _passages(entry: Entry) -> Iterator[tuple[Section | None, str]]:
    """Sections in pieces that fit the model, each under the runbook's title."""
    title = spaced(entry.title)
    yield None, f"{title}. {entry.document.meta.summary or ''}".strip()
    for section, text in entry.document.parts():
        prose = one_line(_LINK_TARGET.sub(" ", text.partition("\n")[2] if section else text))
        for piece in _PASSAGE.findall(prose):
            yield section, f"{title}. {section.title if section else ''}: {piece}"


@dataclass(frozen=True)
class Embedded:
    sections: list[Section | None]
    vectors: Vectors


class Closeness(NamedTuple):
    best: float
    opening: float
    section: Section | None


class VectorIndex:
    """Every served runbook's vectors. A caller's search looks only at those of its own view."""

    def __init__(self, model: str) -> None:
        self.embedder = Embedder(model)
        self.embedded: dict[Key, Embedded] = {}

    def update(self, entries: list[Entry], step: Callable[[int, int], bool]) -> None:
        """`step` hears how many runbooks are done of how many, and returns whether to go on."""
        keys = {(entry.id, entry.document): entry for entry in entries}
        missing = [key for key in keys if key not in self.embedded]
        with closing(_open_cache(self.embedder.fingerprint)) as cache:
            for done, key in enumerate(missing):
                if not step(done, len(missing)):
                    return
                passages = list(_passages(keys[key]))
                vectors = self._vectors(cache, [text for _, text in passages])
                self.embedded[key] = Embedded([section for section, _ in passages], vectors)
        self.embedded = {key: self.embedded[key] for key in keys}
        step(len(missing), len(missing))

    def _vectors(self, cache: sqlite3.Connection, texts: list[str]) -> Vectors:
        rows, fresh = [], []
        for text in texts:
            digest = hashlib.sha256(text.encode()).digest()
            stored = cache.execute("SELECT vector FROM vectors WHERE digest = ?", [digest]).fetchone()
            rows.append(np.frombuffer(stored[0], np.float32) if stored else self.embedder.embed(text))
            fresh += [] if stored else [(digest, rows[-1].tobytes())]
        with cache:
            cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh)
        return np.stack(rows)

    def closeness(self, query: str, keys: list[Key]) -> dict[Key, Closeness] | None:
        """None until all of these runbooks have vectors."""
        embedded = self.embedded
        if not all(key in embedded for key in keys):
            return None
        wanted, found = self.embedder.embed(spaced(query)), {}
        for key in keys:
            cosines = (embedded[key].vectors @ wanted).tolist()
            best = max(cosines)
            found[key] = Closeness(best, max(cosines[:_OPENING_PASSAGES]), embedded[key].sections[cosines.index(best)])
        return found


def _open_cache(fingerprint: str) -> sqlite3.Connection:
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    cache = sqlite3.connect(cache_folder() / f"vectors-{fingerprint}.db", timeout=30)
    cache.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)")
    return cache
