"""One search from start to end."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakSet

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.includes import flattened
from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.focus import focus_of
from runbook_gateway.search.indexer import Indexer
from runbook_gateway.search.keyword import Fit, keyword_fit
from runbook_gateway.search.ranking import Ranked, rank
from runbook_gateway.search.request import Focus, Hit, Request, Results
from runbook_gateway.search.scope import Scope
from runbook_gateway.search.snippets import Excerpt, excerpt_of, snippet, stems_of, verbatim_snippet
from runbook_gateway.search.unsearched import Unsearched

if TYPE_CHECKING:
    from runbook_gateway.search.semantic import VectorIndex

logger = logging.getLogger(__name__)
# Up to these sizes a search takes about a millisecond, and a hop to another thread is not worth it.
_QUICK_PASSAGES = 20_000
_QUICK_QUERY_CHARS = 500
_QUICK_PAGE_CHARS = 200_000
# A snippet is placed by this many words of the query.
_SNIPPET_WORDS = 8


class Engine:
    def __init__(self) -> None:
        self.indexer = Indexer()
        self._unsearched = Unsearched()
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
        if not self._unsearched.is_ready(catalog):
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
        is_wanted = scope.in_service(request.service)
        fit = keyword_fit(scope, request.query, request.rephrasings, is_wanted)
        if fit is None:
            return Results(hits=[], missing_words=[], is_hybrid=False, unsearched=[])

        meaning = None
        hits = []
        if scope.entries:
            if self._vectors:
                meaning = self._vectors.meaning(catalog.whole, scope.entries, [request.query, *request.rephrasings])
            hits = self._hits(catalog, fit, rank(scope, fit, meaning, request, is_wanted))
        is_answered = bool(hits) and hits[0].match == "strong"
        unsearched = self._unsearched.likely_answers(catalog, request.service, fit.phrasings, is_answered)
        return Results(hits, fit.missing_words, is_hybrid=meaning is not None, unsearched=unsearched)

    def _hits(self, catalog: Catalog, fit: Fit, ranking: list[Ranked]) -> list[Hit]:
        excerpts = self._excerpts.setdefault(catalog.whole, {})
        stems = stems_of(fit.heaviest_words(_SNIPPET_WORDS))
        hits = []
        for entry, part, match, clue in ranking:
            if (entry, part) not in excerpts:
                excerpts[entry, part] = excerpt_of(entry, part)
            section, summary, texts = excerpts[entry, part]
            shown = None
            focus = None
            if match == ranking[0].match:
                line = None if clue is None else verbatim_snippet(entry, part, clue, stems)
                shown = line or snippet(texts, stems)
                if match == "strong":
                    focus = Focus(line.offset, is_whole_page=False) if line else focus_of(entry, shown.offset, fit)
            hits.append(Hit(entry, section, summary, shown, match, focus))
        return hits


def _is_quick_page(entry: Entry) -> bool:
    """A hit needs its runbook's outline, which an index from the cache comes without."""
    chars = len(entry.document.body) + sum(len(include.text) for include in flattened(entry.searched_includes))
    return entry.document.is_outlined and chars <= _QUICK_PAGE_CHARS
