"""What a folder and a mirror have in common: being read again and again, and failing closed."""

import errno
import logging
from abc import ABC, abstractmethod
from dataclasses import replace

from runbook_gateway.catalog.state import SourceState
from runbook_gateway.documents.masking import masked
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.git import GitError
from runbook_gateway.sources.mirror import Mirror

logger = logging.getLogger(__name__)
_ATTEMPTS = 3
# These say something about the folder. Any other error says that the machine is in trouble.
_ABOUT_THE_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.EPERM, errno.ELOOP)


class Source(ABC):
    # What the runtime fetches for this source, if anything.
    mirror: Mirror | None = None

    def __init__(self, settings: SourceSettings) -> None:
        self.settings = settings
        self._last = SourceState(settings)
        # What `_last` was made from: the state that `_read` gave, or the cause of its failure.
        self._outcome: SourceState | str | None = None

    @property
    def watched_paths(self) -> list[str]:
        """The files, and the folders without their subfolders, in which a change calls for a reload."""
        return []

    @abstractmethod
    def _read(self) -> SourceState:
        """The same object as last time, if nothing has changed. Raises OSError and GitError."""

    def read(self) -> SourceState:
        """The same object as last time, if nothing has changed. Never raises: a failure is in the state."""
        outcome: SourceState | str
        try:
            state = outcome = self._read_patiently()
        except (OSError, GitError) as error:
            outcome = masked(_describe(error))
            state = self._after_failure(error, outcome)
        if outcome != self._outcome:
            self._outcome = outcome
            self._last = self._with_reservations(state)
            if state.failure:
                logger.warning("Source %s is degraded: %s", self.settings.name, state.failure)
        return self._last

    def _read_patiently(self) -> SourceState:
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._read()
            except FileNotFoundError:
                pass  # git-sync and ConfigMaps delete the old tree, perhaps while we are in it
        return self._read()

    def _after_failure(self, error: OSError | GitError, cause: str) -> SourceState:
        is_about_the_folder = isinstance(error, OSError) and error.errno in _ABOUT_THE_FOLDER
        if is_about_the_folder or not self._last.files:
            return SourceState(self.settings, outage=cause)
        # Without Git's word, nobody can tell which files are ignored or unreviewed. What was known to be good stays.
        return replace(self._last, failure=cause)

    def _with_reservations(self, state: SourceState) -> SourceState:
        last = self._last
        if not state.files and not state.outage:
            state = replace(state, outage="it holds no runbook (*.md)")
        if not state.outage:
            return state
        known = last.reserved | {file.id.service for file in last.files}
        return replace(state, reserved=state.reserved | known)


def _describe(error: OSError | GitError) -> str:
    if isinstance(error, GitError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return "the folder does not exist"
    return str(error.strerror).lower()
