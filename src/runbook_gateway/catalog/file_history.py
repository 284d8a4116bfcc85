"""The past of one include or attachment. It is asked of Git when needed, since few of them ever are."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from runbook_gateway.documents.attachments import digest_of_file
from runbook_gateway.documents.document import MAX_BYTES
from runbook_gateway.ids import DIGEST_CHARS
from runbook_gateway.sources.commits import LOG_OPTIONS, Commit, read_log
from runbook_gateway.sources.git import LacksContent, Repository, pathspec
from runbook_gateway.sources.refs import Depth

_WALK = ("--full-history", "--date-order", "--no-renames")


class FileVersion(NamedTuple):
    digest: str
    blob: str
    # The first of the commits in a row that have it, since a merge only passes a change on.
    commit: Commit


@lru_cache(maxsize=256)
def versions_of(repository: Repository, head: str, path: str, depth: Depth) -> tuple[FileVersion, ...] | None:
    """Gives them newest first, or None in a clone that lacks even the old folders. Raises GitError.

    `path` is a compiled one, and never comes from a request. `depth` is there for the cache, since a fetch can add
    history without moving `head`.
    """
    try:
        logged = read_log(repository.start("log", *_WALK, *LOG_OPTIONS, head, "--", pathspec(path)))
    except LacksContent:
        return None
    runs: list[tuple[str, Commit]] = []
    for commit, _, changes in logged:
        blob = changes[0].blob if changes else None
        if blob and runs and runs[-1][0] == blob:
            runs.pop()
        if blob:
            runs.append((blob, commit))
    digests = _digests(repository, (blob for blob, _ in runs))
    return tuple(FileVersion(digests[blob], blob, commit) for blob, commit in runs)


def digests_at(repository: Repository, commit: str, paths: list[str]) -> list[str | None]:
    """None for each file that the commit lacks. Raises GitError."""
    items = repository.tree(commit, *paths) if paths else {}
    digests = _digests(repository, (items[path].blob for path in paths if path in items))
    return [digests[items[path].blob] if path in items else None for path in paths]


def _digests(repository: Repository, blobs: Iterable[str]) -> dict[str, str]:
    """For a blob that a partial clone lacks, its ID gives the digest, unless it was committed with CRLF or a BOM."""
    wanted = list(dict.fromkeys(blobs))
    digests = {}
    for blob, data in zip(wanted, repository.blobs(wanted, MAX_BYTES + 1), strict=True):
        digests[blob] = blob[:DIGEST_CHARS] if data is None else digest_of_file(data)
    return digests
