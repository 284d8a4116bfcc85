"""Search over a caller's catalog: keywords, blended with meaning where that is switched on.

Every command imports this module, so it leaves NumPy and the rest unimported until something is searched.
"""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING

from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.errors import SetupError
from runbook_gateway.search.request import Request, Results
from runbook_gateway.settings import SearchSettings

if TYPE_CHECKING:
    from runbook_gateway.search.engine import Engine

_SEMANTIC_MODULES = ("onnxruntime", "tokenizers", "huggingface_hub")


def _ignore_progress(done: int, total: int) -> None:
    pass


class Searcher:
    def __init__(self, settings: SearchSettings) -> None:
        """Raises SetupError."""
        if settings.semantic and not all(map(find_spec, _SEMANTIC_MODULES)):
            raise SetupError("`search.semantic` needs the `semantic` extra. Install runbook-gateway[semantic].")
        self._settings = settings
        self._engine: Engine | None = None
        self._starting = threading.Lock()

    def _started(self) -> "Engine":
        if self._engine is None:
            from runbook_gateway.search.engine import Engine

            with self._starting:
                if self._engine is None:
                    self._engine = Engine()
        return self._engine

    def is_quick(self, catalog: Catalog, request: Request) -> bool:
        """If so, this search is short and takes no lock, whatever other threads start meanwhile."""
        if self._engine is None or self._settings.semantic:
            return False
        return self._engine.is_quick(catalog, request)

    def build_index(
        self, catalog: Catalog, pause: Callable[[], None], progress: Callable[[int, int], None] = _ignore_progress
    ) -> None:
        """Before each runbook that needs indexing, `pause` may wait, or raise to give up."""

        def step(done: int, total: int) -> None:
            pause()
            progress(done, total)

        self._started().indexer.scope(catalog, step)

    def build_vectors(self, catalog: Catalog, step: Callable[[int, int], bool]) -> bool:
        """False if the model could not be used, in which case keywords alone go on answering.

        `step` hears how many runbooks are done of how many, and returns whether to go on.
        """
        if not self._settings.semantic:
            return True
        return self._started().build_vectors(self._settings.model, catalog.whole, step)

    def search(self, catalog: Catalog, request: Request) -> Results:
        """Waits for the index, if this catalog has none yet."""
        engine = self._started()
        return engine.search(engine.indexer.scope(catalog, _ignore_progress), catalog, request)
