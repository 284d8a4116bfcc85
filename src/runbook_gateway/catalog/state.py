"""What one source held at one moment."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from runbook_gateway.documents.document import Document
from runbook_gateway.documents.outline import Section
from runbook_gateway.ids import RunbookId, without_extension
from runbook_gateway.problems import Problem
from runbook_gateway.settings import SourceSettings
from runbook_gateway.sources.forge import Forge
from runbook_gateway.sources.git import Repository
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.sources.trees import Tree

Sync = Literal["working_tree", "in_sync", "sync_failed"]


class SourceFile(NamedTuple):
    id: RunbookId
    # From the repository's root, or from the folder outside Git. NFC.
    path: str
    # The same file as Git knows it: after symbolic links, and spelled as on disk.
    git_path: str
    document: Document
    # None where Git cannot tell.
    uncommitted: bool | None


@dataclass(frozen=True)
class Checkout:
    repository: Repository
    head: str | None
    log: FolderLog | None
    # One for each remote. Permalinks use the first.
    forges: tuple[Forge, ...]


@dataclass(frozen=True, eq=False)
class SourceState:
    settings: SourceSettings
    tree: Tree | None = None
    # Where the source lies in the tree.
    folder: str = ""
    files: tuple[SourceFile, ...] = ()
    checkout: Checkout | None = None
    sync: Sync = "working_tree"
    synced_at: str | None = None
    # Why some or all of it could not be read.
    outage: str | None = None
    # Services that it held before an outage, which no later source may take.
    reserved: frozenset[str] = field(default_factory=frozenset)

    @property
    def is_remote(self) -> bool:
        return self.settings.git is not None

    @property
    def is_healthy(self) -> bool:
        return self.outage is None and self.sync != "sync_failed"

    @property
    def log(self) -> FolderLog | None:
        return self.checkout.log if self.checkout else None

    def permalink(self, commit: str | None, path: str, lines: tuple[int, int] | None = None) -> str | None:
        forges = self.checkout.forges if self.checkout else ()
        return forges[0].permalink(commit, path, lines) if forges and commit else None


@dataclass(eq=False, slots=True)
class Entry:
    """A file in the catalog. It is served only if it has no `fault` and is not retired."""

    id: RunbookId
    path: str
    git_path: str
    document: Document
    uncommitted: bool | None
    source: SourceState
    fault: Problem | None

    @property
    def is_served(self) -> bool:
        return self.fault is None and self.document.header.meta.status != "retired"

    @property
    def is_retired(self) -> bool:
        """An invalid file counts as invalid, whatever its status says."""
        return self.fault is None and not self.is_served

    @property
    def place(self) -> tuple[str, ...]:
        """Its place in the order of lists."""
        return self.id.service, (self.id.runbook or "").casefold(), self.source.settings.name, self.path

    @property
    def title(self) -> str:
        return self.document.title or self.file_name

    @property
    def file_name(self) -> str:
        return without_extension(self.path).rpartition("/")[2]

    @property
    def content_digest(self) -> str:
        """Changes whenever the text of `parts` may have."""
        return self.document.digest

    def parts(self) -> Iterator[tuple[Section | None, str]]:
        """Each section's own text for search, starting with whatever stands above the first heading."""
        return self.document.parts()

    def permalink(self) -> str | None:
        """The file as of the served commit, unless it has been edited since."""
        checkout = self.source.checkout
        return self.source.permalink(checkout.head, self.git_path) if checkout and self.uncommitted is False else None
