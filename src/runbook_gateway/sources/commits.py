"""Commits and their changes, as `git log --raw -z` prints them."""

from collections.abc import Iterator
from typing import NamedTuple

from runbook_gateway.sources.git import GitError, Job, is_regular_file

_CHANGES = ("--root", "--diff-merges=first-parent", "--raw", "--no-abbrev")
_PLAIN = ("-z", "--no-color", "--no-notes", "--encoding=UTF-8")
# What makes `git log` print the form that is read here.
LOG_OPTIONS = (*_CHANGES, *_PLAIN, "--format=%H %P%n%aN%n%cI%n%s")


class Commit(NamedTuple):
    id: str
    author: str
    date: str
    subject: str


class FileChange(NamedTuple):
    # The same as `path`, except for a rename.
    old_path: str
    path: str
    # None where there was, or is, no regular file.
    old_blob: str | None
    blob: str | None


class LoggedCommit(NamedTuple):
    commit: Commit
    parents: list[str]
    # From its first parent.
    changes: list[FileChange]


def read_log(job: Job) -> list[LoggedCommit]:
    """Wait for a `git log` with LOG_OPTIONS. Raises GitError."""
    with job.finish() as output:
        return parse_log(output.read().decode(errors="replace"))


def parse_log(output: str) -> list[LoggedCommit]:
    """Raises GitError."""
    logged = []
    try:
        for header, changes in changes_by_header(output):
            ids, author, date, subject = header.split("\n", 3)
            commit, *parents = ids.split()
            logged.append(LoggedCommit(Commit(commit, author, date, subject), parents, changes))
    except (ValueError, RuntimeError, IndexError):
        raise GitError("the output of git log was not understood") from None
    return logged


def changes_by_header(output: str) -> Iterator[tuple[str, list[FileChange]]]:
    """Each commit's header and changes. Fields end in NUL, which no path or message can hold."""
    fields = iter(output.split("\0"))
    header = ""
    changes: list[FileChange] = []
    for field in fields:
        if field.startswith((":", "\n:")):
            changes.append(_change(field, fields))
        elif field:
            if header:
                yield header, changes
            header = field
            changes = []
    if header:
        yield header, changes


def _change(facts: str, fields: Iterator[str]) -> FileChange:
    """Takes from `fields` the one path that follows `facts`, or for a rename the two."""
    old_mode, mode, old_blob, blob, status = facts.lstrip("\n:").split(" ")
    old_path = next(fields)
    path = next(fields) if status.startswith("R") else old_path
    return FileChange(
        old_path,
        path,
        old_blob if is_regular_file(old_mode) else None,
        blob if is_regular_file(mode) else None,
    )
