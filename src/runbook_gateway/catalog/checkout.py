"""What Git knows about one repository that holds runbooks."""

from dataclasses import dataclass, field

from runbook_gateway.documents.masking import safe_text
from runbook_gateway.sources.forge import Forge
from runbook_gateway.sources.git import Repository
from runbook_gateway.sources.log import FolderLog
from runbook_gateway.sources.moves import MoveFollower
from runbook_gateway.sources.refs import Branch, Depth


@dataclass(frozen=True)
class Checkout:
    repository: Repository
    # None before the first commit.
    head: str | None
    # One for each remote. Permalinks use the first.
    forges: tuple[Forge, ...]
    # None where it is unknown which branch is the reviewed one.
    reviewed: Branch | None
    depth: Depth
    # Up to `head` and up to `reviewed`. None for commands that need no history.
    log: FolderLog | None = None
    reviewed_log: FolderLog | None = None
    # For a submodule, where it lies in the source's tree.
    place: str = ""
    moves: MoveFollower = field(default_factory=MoveFollower, compare=False)

    @property
    def logs(self) -> list[FolderLog]:
        return [log for log in (self.log, self.reviewed_log) if log]

    @property
    def is_on_reviewed_commit(self) -> bool:
        return self.reviewed is not None and self.reviewed.commit == self.head

    def inner_path(self, path: str) -> str:
        """A path in the source's tree, as this repository spells it."""
        return path[len(self.place) + 1 :] if self.place else path

    def outer_path(self, inner_path: str) -> str:
        return f"{self.place}/{inner_path}" if self.place else inner_path

    def permalink(self, commit: str | None, inner_path: str, lines: tuple[int, int] | None = None) -> str | None:
        if not self.forges or not commit:
            return None
        # A link would carry whatever the name holds.
        if safe_text(inner_path) != inner_path:
            return None
        return self.forges[0].permalink(commit, inner_path, lines)
