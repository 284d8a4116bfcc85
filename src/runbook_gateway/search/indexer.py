"""Keeping the keyword index in step with the catalog, from one run to the next."""

import hashlib
import threading
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from weakref import WeakKeyDictionary

import runbook_gateway
from runbook_gateway.catalog.catalog import Catalog
from runbook_gateway.catalog.state import Entry
from runbook_gateway.search.index import Index
from runbook_gateway.search.passages import key_of
from runbook_gateway.search.scope import Scope
from runbook_gateway.search.store import ArrayFile

# Those that have a say in which words are indexed, and in which section.
_LIBRARIES = ("markdown-it-py", "mdit-py-plugins", "pyyaml", "snowballstemmer")


@dataclass(frozen=True)
class Indexed:
    """The index of one whole catalog."""

    index: Index
    numbers: dict[Entry, int]


class Indexer:
    def __init__(self) -> None:
        # An old catalog keeps its index for as long as a request is still using it.
        self._indexed: WeakKeyDictionary[Catalog, Indexed] = WeakKeyDictionary()
        self._scopes: WeakKeyDictionary[Catalog, Scope] = WeakKeyDictionary()
        # Only for catalogs that have no index yet, so that the work is done once. It guards the next two.
        self._building = threading.Lock()
        self._latest: Index | None = None
        self._file: ArrayFile | None = None

    def ready_scope(self, catalog: Catalog) -> Scope | None:
        """Never waits. Once this has given a scope, neither does `scope`."""
        return self._scopes.get(catalog)

    def scope(self, catalog: Catalog, step: Callable[[int, int], None]) -> Scope:
        """`step` hears how many runbooks have been indexed, of how many that need it."""
        scope = self._scopes.get(catalog)
        if scope is None:
            indexed = self._index(catalog.whole, step)
            numbers = [indexed.numbers[entry] for entry in catalog.served]
            scope = Scope(indexed.index, catalog.served, numbers)
            self._scopes[catalog] = scope
        return scope

    def _index(self, whole: Catalog, step: Callable[[int, int], None]) -> Indexed:
        if whole not in self._indexed:
            with self._building:
                if whole not in self._indexed:
                    self._indexed[whole] = self._build(whole, step)
        return self._indexed[whole]

    def _build(self, whole: Catalog, step: Callable[[int, int], None]) -> Indexed:
        if self._file is None:
            self._file = ArrayFile("index", whole, _code_version())
        before = self._latest or _stored_index(self._file)
        entries = {key_of(entry): entry for entry in whole.served}
        index = before.updated(entries, step)
        self._latest = index
        if self._file.is_due(len(entries.keys() ^ before.numbers.keys()), len(entries)):
            self._file.write(index.to_arrays())
        return Indexed(index, {entry: index.numbers[key] for key, entry in entries.items()})


def _stored_index(file: ArrayFile) -> Index:
    empty = Index.empty()
    arrays = file.read(empty.to_arrays())
    if arrays is None:
        return empty
    return Index.from_arrays(arrays)


@cache
def _code_version() -> str:
    """Changes with any of our code, released or not, so that no stored word outlives a change to masking or parsing."""
    digest = hashlib.sha256(f"{runbook_gateway.__version__} {unicodedata.unidata_version}".encode())
    for library in _LIBRARIES:
        digest.update(version(library).encode())
    for path in sorted(Path(runbook_gateway.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()
