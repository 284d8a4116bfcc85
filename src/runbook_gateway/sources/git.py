"""Reading a repository through the `git` program. Nothing here writes to one or uses the network."""

import os
import shutil
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple

from runbook_gateway.text import one_line

TIMEOUT_SECONDS = 300
# Set for hooks, and about the hook's repository, which need not be ours.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY")
# A repository's own configuration must not start programs or change the output that we parse.
_OVERRIDES = ("core.fsmonitor=false", "protocol.allow=never", "log.showSignature=false", "log.follow=false")
_PARTIAL_CLONE = "this partial clone lacks earlier file contents. Clone it without --filter"


class GitError(Exception):
    """Git is missing, or it failed."""


class TreeItem(NamedTuple):
    mode: str
    blob: str


LINK_MODE, SUBMODULE_MODE = "120000", "160000"


def program() -> str:
    found = shutil.which("git")
    if not found:
        raise GitError("the git program is not on PATH")
    return found


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def _scratch_file() -> IO[bytes]:
    # A container with a read-only file system has no temporary folder.
    return open(os.memfd_create("git"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()


def _abandon(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


class Job:
    """A Git process that runs while we do something else. Its output goes to a file, so it never waits."""

    def __init__(self, command: list[str], directory: str, stdin: bytes = b"") -> None:
        self._input, self._output, self._errors = (_scratch_file() for _ in range(3))
        self._input.write(stdin)
        self._input.seek(0)
        variables = environment() | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_FLUSH": "0"}
        try:
            self._process = subprocess.Popen(
                command, cwd=directory, env=variables, stdin=self._input, stdout=self._output, stderr=self._errors
            )
        except OSError as error:
            raise GitError(f"git could not be started: {error.strerror}") from None
        # A command that never needed the output must not leave Git running.
        weakref.finalize(self, _abandon, self._process)

    def finish(self, accepted: tuple[int, ...] = (0,)) -> IO[bytes]:
        """Wait, and hand over the output. Raises GitError."""
        # wait(timeout) polls, which adds up to 50 ms to every call.
        watchdog = threading.Timer(TIMEOUT_SECONDS, self._process.kill)
        watchdog.daemon = True
        watchdog.start()
        status = self._process.wait()
        watchdog.cancel()
        with self._input, self._errors:
            if status not in accepted:
                self._output.close()
                self._errors.seek(0)
                cause = one_line(self._errors.read(500).decode(errors="replace")) or f"git gave {status}"
                raise GitError(_PARTIAL_CLONE if "promisor" in cause else cause)
        self._output.seek(0)
        return self._output


@dataclass(frozen=True)
class Repository:
    root: str
    is_bare: bool = False

    @classmethod
    def around(cls, folder: str) -> "Repository | None":
        """The repository whose working tree holds `folder`, a real path."""
        while not os.path.exists(os.path.join(folder, ".git")):
            if folder == (folder := os.path.dirname(folder)):
                return None
        return cls(folder)

    def start(self, *arguments: str, stdin: bytes = b"") -> Job:
        # In containers the checkout often belongs to another user. Trust this one only.
        settings = [word for setting in (f"safe.directory={self.root}", *_OVERRIDES) for word in ("-c", setting)]
        place = ["--git-dir=."] if self.is_bare else []
        return Job([program(), *place, *settings, *arguments], self.root, stdin)

    def run(self, *arguments: str, stdin: bytes = b"", accepted: tuple[int, ...] = (0,)) -> str:
        with self.start(*arguments, stdin=stdin).finish(accepted) as output:
            return output.read().decode(errors="surrogateescape")

    def commit_id(self, revision: str) -> str | None:
        arguments = "rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"
        return self.run(*arguments, accepted=(0, 1)).strip() or None

    def head(self) -> tuple[str, str | None]:
        """The Git directory that all worktrees share, and the current commit if there is one yet."""
        output = self.run("rev-parse", "--git-common-dir", "--verify", "--quiet", "HEAD", accepted=(0, 1))
        directory, _, commit = output.removesuffix("\n").partition("\n")
        return os.path.join(self.root, directory), commit or None

    def remote_settings(self) -> dict[str, str]:
        output = self.run("config", "--null", "--get-regexp", r"^remote\..*\.(url|promisor)$", accepted=(0, 1))
        return dict(item.partition("\n")[::2] for item in output.split("\0") if item)

    def tree(self, commit: str, folder: str = "") -> dict[str, TreeItem]:
        items = {}
        for row in self.run("ls-tree", "-r", "-z", "--full-tree", commit, "--", pathspec(folder)).split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            mode, _, blob = facts.split(" ")
            items[path] = TreeItem(mode, blob)
        return items

    def ignores(self, folder: str) -> bool:
        return bool(folder and self.run("check-ignore", "--", "./" + folder, accepted=(0, 1)))

    def ignored(self, folder: str) -> set[str]:
        """Ignored files, and ignored folders with a slash at the end."""
        options = "-z", "--others", "--ignored", "--exclude-standard", "--directory"
        return set(self.run("ls-files", *options, "--", pathspec(folder)).split("\0")[:-1])

    def blobs(self, ids: Iterable[str], limit: int) -> Iterator[bytes | None]:
        """Each blob, cut after `limit` bytes, or None where the clone lacks it. One process reads all."""
        if not (ids := list(ids)):
            return
        with self.start("cat-file", "--batch", "--buffer", stdin="\n".join([*ids, ""]).encode()).finish() as output:
            for _ in ids:
                size = output.readline().split()[-1]
                if not size.isdigit():
                    yield None
                    continue
                data = output.read(min(int(size), limit))
                output.seek(int(size) - len(data) + 1, os.SEEK_CUR)
                yield data


def pathspec(path: str) -> str:
    return f":(literal){path}" if path else "."


def shallow_boundary(git_directory: str) -> frozenset[str]:
    """The commits whose parents a shallow clone left out."""
    try:
        with open(os.path.join(git_directory, "shallow"), encoding="ascii") as file:
            return frozenset(file.read().split())
    except FileNotFoundError:
        return frozenset()
