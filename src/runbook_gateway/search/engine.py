"""One search from start to end."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.indexer import Indexer
from runbook_gateway.search.keyword import keyword_fit
from runbook_gateway.search.ranking import rank
from runbook_gateway.search.request import Hit, Request, Results
from runbook_gateway.search.scope import Scope
from runbook_gateway.search.snippets import Excerpt, excerpt_of, snippet, stems_of

if TYPE_CHECKING:
    from runbook_gateway.search.semantic import VectorIndex

logger = logging.getLogger(__name__)
# Up to these sizes a search takes about a millisecond, and a hop to another thread is not worth it.
_QUICK_PASSAGES = 20_000
_QUICK_QUERY_CHARS = 500
_QUICK_PAGE_CHARS = 200_000


class Engine:
    def __init__(self) -> None:
        self.indexer = Indexer()
        self._vectors: VectorIndex | None = None
        self._with_quick_pages: WeakSet[Catalog] = WeakSet()
        # By whole catalog, for the sections that have been hits.
        self._excerpts: WeakKeyDictionary[Catalog, dict[tuple[Entry, int], Excerpt]] = WeakKeyDictionary()

    def is_quick(self, catalog: Catalog, request: Request) -> bool:
        scope = self.indexer.ready_scope(catalog)
        if scope is None or len(scope.index.kinds) > _QUICK_PASSAGES:
            return False
        if len(request.query) + sum(map(len, request.rephrasings)) > _QUICK_QUERY_CHARS:
            return False
        if catalog not in self._with_quick_pages:
            if not all(map(_is_quick_page, catalog.served)):
                return False
            self._with_quick_pages.add(catalog)
        return True

    def build_vectors(self, model: str, whole: Catalog, step: Callable[[int, int], bool]) -> bool:
        try:
            from runbook_gateway.search.semantic import VectorIndex

            if self._vectors is None:
                self._vectors = VectorIndex(model, whole)
            self._vectors.update(whole, step)
        except Exception as error:
            # The hub, the tokenizer and ONNX Runtime share no narrower exception.
            logger.warning("Searching by keyword only: the model %s cannot be used: %s", model, error)
            return False
        return True

    def search(self, scope: Scope, catalog: Catalog, request: Request) -> Results:
        fit = keyword_fit(scope, request.query, request.rephrasings)
        if fit is None:
            return Results(hits=[], missing_words=[], is_hybrid=False)
        if not scope.entries:
            return Results(hits=[], missing_words=fit.missing_words, is_hybrid=False)

        meaning = None
        if self._vectors:
            meaning = self._vectors.meaning(catalog.whole, scope.entries, [request.query, *request.rephrasings])
        excerpts = self._excerpts.setdefault(catalog.whole, {})
        stems = stems_of(fit.words)
        hits = []
        for entry, part, match in rank(scope, fit.scores, meaning, request):
            if (entry, part) not in excerpts:
                excerpts[entry, part] = excerpt_of(entry, part)
            section, summary, texts = excerpts[entry, part]
            hits.append(Hit(entry, section, summary, snippet(texts, stems), match))
        return Results(hits, fit.missing_words, is_hybrid=meaning is not None)


def _is_quick_page(entry: Entry) -> bool:
    """A hit needs its runbook's outline, which an index from the cache comes without."""
    return entry.document.is_outlined and len(entry.document.body) <= _QUICK_PAGE_CHARS
