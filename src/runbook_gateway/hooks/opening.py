"""Loading the settings and the runbooks for one hook call: only when they are needed, and never from the network."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runbook_gateway.catalog.state import Entry
    from runbook_gateway.settings import Settings
    from runbook_gateway.tools.view import CallerView


class Runbooks:
    """Its methods raise SetupError and GitError."""

    def __init__(self, config: Path | None, folder: Path | None) -> None:
        self._config = config
        self._folder = folder

    @cached_property
    def settings(self) -> "Settings":
        from runbook_gateway.settings import load_settings

        return load_settings(self._config, self._folder)

    @cached_property
    def view(self) -> "CallerView":
        """Has no Git history, which takes long to read. A remote source is as it was last fetched."""
        return self._opened(with_history=False)

    def view_for_citing(self, entries: Iterable["Entry"]) -> "CallerView":
        """Gives a view that can tell whether these pages are merged. That takes the history only if they differ."""
        if all(map(_is_as_reviewed, entries)):
            return self.view
        return self._opened(with_history=True)

    def _opened(self, with_history: bool) -> "CallerView":
        from runbook_gateway.runtime.runtime import Runtime

        return Runtime(self.settings, with_history).snapshot.view()


def _is_as_reviewed(entry: "Entry") -> bool:
    checkout = entry.checkout
    if checkout is None or checkout.reviewed is None:
        return True
    if checkout.is_on_reviewed_commit:
        return not entry.uncommitted
    path = checkout.inner_path(entry.git_path)
    reviewed = checkout.repository.tree(checkout.reviewed.commit, path).get(path)
    return reviewed is not None and reviewed.blob.startswith(entry.document.digest)
