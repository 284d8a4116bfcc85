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
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
# For commands that answer "no" with exit status 1.
YES_OR_NO = (0, 1)
_NOT_INHERITED = (
    # Set for hooks, and about the hook's repository, which need not be ours.
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
    # These change what the paths that we pass mean.
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
_READING_ONLY = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "GIT_FLUSH": "0"}
# A repository's own configuration must not start programs or change the output that we parse.
_OVERRIDES = ("core.fsmonitor=false", "protocol.allow=never", "log.showSignature=false", "log.follow=false")


class GitError(Exception):
    """Git is missing, or it failed."""


class LacksContent(GitError):
    """A partial clone would have to download something."""

    def __init__(self) -> None:
        super().__init__("this partial clone lacks earlier file contents. Clone it without --filter")


class TreeItem(NamedTuple):
    mode: str
    # For a submodule, its commit.
    blob: str


def is_regular_file(mode: str) -> bool:
    return mode.startswith("100")


def is_installed() -> bool:
    return shutil.which("git") is not None


def program() -> str:
    found = shutil.which("git")
    if not found:
        raise GitError("the git program is not on PATH")
    return found


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}


def pathspec(path: str) -> str:
    return f":(literal){path}" if path else "."


def split_at_nul(output: str) -> list[str]:
    """The items of output in which each one ends in NUL."""
    return output.split("\0")[:-1]


def as_lines(ids: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in ids).encode()


def _scratch_file() -> IO[bytes]:
    # A container with a read-only file system has no temporary folder.
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("git"), "w+b")
    return tempfile.TemporaryFile()


def _abandon(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


class Job:
    """A Git process that runs while we do something else. Its output goes to a file, so it never waits."""

    def __init__(self, command: list[str], directory: str, stdin: bytes = b"") -> None:
        try:
            self._output = _scratch_file()
            self._errors = _scratch_file()
            with _scratch_file() as given:
                given.write(stdin)
                given.seek(0)
                self._process = subprocess.Popen(
                    command,
                    cwd=directory,
                    env=environment() | _READING_ONLY,
                    stdin=given,
                    stdout=self._output,
                    stderr=self._errors,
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
        with self._errors:
            if status not in accepted:
                self._output.close()
                raise self._error(status)
        self._output.seek(0)
        return self._output

    def text(self, accepted: tuple[int, ...] = (0,)) -> str:
        with self.finish(accepted) as output:
            return output.read().decode(errors="surrogateescape")

    def _error(self, status: int) -> GitError:
        self._errors.seek(0)
        cause = one_line(self._errors.read(500).decode(errors="replace"))
        if "promisor" in cause:
            return LacksContent()
        return GitError(cause or f"git gave {status}")


@dataclass(frozen=True)
class Repository:
    root: str
    is_bare: bool = False

    @classmethod
    def at(cls, folder: str) -> "Repository | None":
        """The repository whose working tree starts at `folder`."""
        return cls(folder) if os.path.exists(os.path.join(folder, ".git")) else None

    @classmethod
    def around(cls, folder: str) -> "Repository | None":
        """The repository whose working tree holds `folder`, a real path."""
        while True:
            repository = cls.at(folder)
            parent = os.path.dirname(folder)
            if repository or parent == folder:
                return repository
            folder = parent

    def git_folder(self) -> str:
        """Gives .git or, in a submodule or a linked worktree, the folder that this file names. Raises OSError."""
        path = os.path.join(self.root, ".git")
        if not os.path.isfile(path):
            return path
        with open(path, "rb") as file:
            return os.path.join(self.root, os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\r\n"))

    def start(self, *arguments: str, stdin: bytes = b"") -> Job:
        # Named outright, so that Git neither refuses a checkout that belongs to another user, as is usual in
        # containers, nor passes over a damaged repository for one further up.
        place = ["--git-dir=."] if self.is_bare else ["--git-dir=.git", "--work-tree=."]
        command = [program(), *place]
        for setting in _OVERRIDES:
            command += ["-c", setting]
        return Job([*command, *arguments], self.root, stdin)

    def run(self, *arguments: str, stdin: bytes = b"", accepted: tuple[int, ...] = (0,)) -> str:
        return self.start(*arguments, stdin=stdin).text(accepted)

    def commit_id(self, revision: str) -> str | None:
        arguments = "rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"
        return self.run(*arguments, accepted=YES_OR_NO).strip() or None

    def tree(self, commit: str, *places: str) -> dict[str, TreeItem]:
        """Lists the commit's files in these folders or of these names, or else all of them."""
        items = {}
        for row in split_at_nul(self.run("ls-tree", "-r", "-z", "--full-tree", commit, "--", *map(pathspec, places))):
            facts, _, path = row.partition("\t")
            mode, _, blob = facts.split(" ")
            items[path] = TreeItem(mode, blob)
        return items

    def blobs(self, ids: Iterable[str], limit: int) -> Iterator[bytes | None]:
        """Each blob, cut after `limit` bytes, or None where the clone lacks it. One process reads all."""
        ids = list(ids)
        if not ids:
            return
        readable = set(ids)
        try:
            contents = self._contents(ids)
        except LacksContent:
            # Git gives up at the first blob that a partial clone lacks, so it is asked again without those.
            readable = self._present(ids)
            contents = self._contents([blob for blob in ids if blob in readable])
        with contents as output:
            for blob in ids:
                size = output.readline().split()[-1] if blob in readable else b""
                if not size.isdigit():
                    yield None
                    continue
                data = output.read(min(int(size), limit))
                # Past the rest of it, and the newline that follows.
                output.seek(int(size) - len(data) + 1, os.SEEK_CUR)
                yield data

    def _contents(self, ids: list[str]) -> IO[bytes]:
        return self.start("cat-file", "--batch", "--buffer", stdin=as_lines(ids)).finish()

    def _present(self, ids: list[str]) -> set[str]:
        options = "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin"
        return set(self.run("rev-list", *options, stdin=as_lines(ids)).split())
