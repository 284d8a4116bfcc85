"""Search over a caller's catalog: keywords, blended with meaning where that is switched on."""

import logging
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from runbook_gateway.catalog.catalog import Catalog, Visibility
from runbook_gateway.catalog.state import Entry
from runbook_gateway.documents.outline import Section
from runbook_gateway.errors import SetupError
from runbook_gateway.search.keyword import Candidate, Key, KeywordIndex
from runbook_gateway.search.snippets import snippet
from runbook_gateway.search.words import query_words
from runbook_gateway.settings import SearchSettings

if TYPE_CHECKING:
    from runbook_gateway.search.semantic import Closeness, VectorIndex

logger = logging.getLogger(__name__)
_CANDIDATES = 20
_STRONG_FIT = 0.75
_MAX_INDEXED_RUNBOOKS = 40_000
# Up to here, a search is over sooner than a thread hop would be worth.
_QUICK_RUNBOOKS = 1000


class Hit(NamedTuple):
    entry: Entry
    section: Section | None
    snippet: str
    is_strong: bool


@dataclass
class _Shelf:
    """One view's own index. With a shared one, hidden runbooks would sway scores and typo repair."""

    index: KeywordIndex = field(default_factory=KeywordIndex)
    lock: threading.Lock = field(default_factory=threading.Lock)
    indexed: Callable[[], Catalog | None] = lambda: None

    def catch_up(self, catalog: Catalog, pause: Callable[[], None] = lambda: None) -> None:
        """Call with the lock held, so that nobody searches half an index."""
        if self.indexed() is not catalog:
            self.indexed = lambda: None
            self.index.update(catalog.served, pause)
            self.indexed = weakref.ref(catalog)


class Searcher:
    def __init__(self, settings: SearchSettings) -> None:
        """Raises SetupError."""
        if settings.semantic and not all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
            raise SetupError("`search.semantic` needs the `semantic` extra. Install runbook-gateway[semantic].")
        self._settings = settings
        self._shelves: OrderedDict[Visibility, _Shelf] = OrderedDict()
        self._shelves_lock = threading.Lock()
        self._vectors: VectorIndex | None = None

    def _shelf(self, visibility: Visibility) -> _Shelf:
        with self._shelves_lock:
            if visibility not in self._shelves:
                while sum(len(shelf.index) + 100 for shelf in self._shelves.values()) > _MAX_INDEXED_RUNBOOKS:
                    self._shelves.popitem(last=False)
                self._shelves[visibility] = _Shelf()
            self._shelves.move_to_end(visibility)
            return self._shelves[visibility]

    def is_quick(self, catalog: Catalog) -> bool:
        shelf = self._shelves.get(catalog.visibility)
        is_ready = shelf is not None and shelf.indexed() is catalog and not shelf.lock.locked()
        return is_ready and len(catalog.served) <= _QUICK_RUNBOOKS and not self._settings.semantic

    def build_index(self, catalog: Catalog, pause: Callable[[], None]) -> None:
        shelf = self._shelf(catalog.visibility)
        with shelf.lock:
            shelf.catch_up(catalog, pause)

    def build_vectors(self, catalog: Catalog, step: Callable[[int, int], bool]) -> bool:
        """False if the model could not be used, in which case keywords alone go on answering."""
        if not self._settings.semantic:
            return True
        try:
            from runbook_gateway.search.semantic import VectorIndex

            self._vectors = self._vectors or VectorIndex(self._settings.model)
            self._vectors.update(catalog.served, step)
        except Exception as error:
            # The hub, the tokenizer, ONNX Runtime and the cache share no narrower exception.
            logger.warning("Searching by keyword only: the model %s cannot be used: %s", self._settings.model, error)
            return False
        return True

    def search(self, catalog: Catalog, query: str, service: str | None, limit: int) -> tuple[list[Hit], bool]:
        """The hits, and whether meaning took part in ranking them."""
        shelf = self._shelf(catalog.visibility)
        with shelf.lock:
            shelf.catch_up(catalog)
            words = shelf.index.repaired(query_words(query))
            candidates = shelf.index.search(words, service, max(_CANDIDATES, limit))
        closeness = None
        if self._vectors:
            keys = [(entry.id, entry.document) for entry in catalog.served if service in (None, entry.id.service)]
            closeness = self._vectors.closeness(query, keys)
        if closeness is not None and words:
            candidates = _blended(candidates, closeness)
        hits = []
        for found in sorted(candidates, key=lambda found: (-found.score, str(found.key[0])))[:limit]:
            entry = catalog.find(*found.key[0])
            hits.append(
                Hit(entry, found.section, snippet(entry.document, found.section, words), found.fit >= _STRONG_FIT)
            )
        return hits, closeness is not None


def _blended(candidates: list[Candidate], closeness: "dict[Key, Closeness]") -> list[Candidate]:
    """The weights were chosen with benchmarks/search_quality.py."""
    by_key = {found.key: found for found in candidates}
    blended = []
    for key, close in closeness.items():
        if key in by_key or close.best > 0.2:
            keyword = by_key.get(key) or Candidate(key, 0, None, 0)
            score = 0.35 * keyword.score + (close.best + close.opening) / 2
            fit = (close.best + 0.1 * min(keyword.fit, 2)) * _STRONG_FIT / 0.52
            section = keyword.section if keyword.fit >= _STRONG_FIT else close.section or keyword.section
            blended.append(Candidate(key, score, section, fit))
    return blended
