"""A source's tree, as the docs generators look at it."""

from runbook_gateway.paths import lies_in
from runbook_gateway.sources.trees import Tree

_MAX_SETTINGS_BYTES = 1024 * 1024


class TreeFiles:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._texts: dict[str, str] = {}

    def exists(self, path: str) -> bool:
        return lies_in("", path) and self._tree.exists(path)

    def text(self, path: str) -> str:
        if path not in self._texts:
            file = self._tree.file(path) if lies_in("", path) else None
            data = next(self._tree.read([file], _MAX_SETTINGS_BYTES)) if file else None
            self._texts[path] = data.decode("utf-8-sig", errors="replace") if isinstance(data, bytes) else ""
        return self._texts[path]
