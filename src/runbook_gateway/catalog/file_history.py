"""The past of one include or attachment. It is asked of Git when needed, since few of them ever are."""

from functools import lru_cache
from typing import NamedTuple

from runbook_gateway.documents.attachments import digest_of_file
from runbook_gateway.documents.document import MAX_BYTES
from runbook_gateway.sources.commits import LOG_OPTIONS, Commit, read_log
from runbook_gateway.sources.git import Repository, pathspec

_WALK = ("--full-history", "--date-order", "--no-renames")


class FileVersion(NamedTuple):
    digest: str
    blob: str
    # The first of the commits in a row that have it, since a merge only passes a change on.
    commit: Commit


@lru_cache(maxsize=256)
def versions_of(repository: Repository, head: str, path: str) -> tuple[FileVersion, ...]:
    """Newest first. `path` is a compiled one, and never comes from a request. Raises GitError."""
    logged = read_log(repository.start("log", *_WALK, *LOG_OPTIONS, head, "--", pathspec(path)))
    runs: list[tuple[str, Commit]] = []
    for commit, _, changes in logged:
        blob = changes[0].blob if changes else None
        if blob and runs and runs[-1][0] == blob:
            runs.pop()
        if blob:
            runs.append((blob, commit))
    contents = repository.blobs((blob for blob, _ in runs), MAX_BYTES + 1)
    return tuple(
        FileVersion(digest_of_file(data), blob, commit)
        for (blob, commit), data in zip(runs, contents, strict=True)
        if data is not None
    )


def digests_at(repository: Repository, commit: str, paths: list[str]) -> list[str | None]:
    """None for each file that the commit lacks. Raises GitError."""
    contents = repository.blobs((f"{commit}:{path}" for path in paths), MAX_BYTES + 1)
    return [None if data is None else digest_of_file(data) for data in contents]
