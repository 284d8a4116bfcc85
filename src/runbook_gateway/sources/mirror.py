"""A remote repository, mirrored in the user's cache directory."""

import hashlib
import os
import signal
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from runbook_gateway.documents.masking import masked
from runbook_gateway.settings import cache_folder
from runbook_gateway.sources import git
from runbook_gateway.sources.forge import without_credentials
from runbook_gateway.sources.git import GitError, Repository
from runbook_gateway.text import one_line, shorten

_SERVED = "refs/heads/served"
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Mirror:
    """A bare repository with one branch. Git moves a branch atomically, so readers need no lock."""

    def __init__(self, url: str, ref: str) -> None:
        self._url, self._ref = url, ref
        # The URL is never stored, and a new token in it keeps the same cache.
        name = hashlib.sha256(f"{without_credentials(url)}\n{ref}".encode()).hexdigest()[:24]
        self._folder = cache_folder() / "git" / name
        self._success_mark = self._folder / "fetched"
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False
        self.repository = Repository(str(self._folder / "repository"), is_bare=True)
        # Why the mirror may be behind. None once a fetch has succeeded.
        self.error: str | None = "the first fetch has not finished"

    def last_success(self) -> str | None:
        """When any gateway that shares this cache last fetched it."""
        try:
            return datetime.fromtimestamp(self._success_mark.stat().st_mtime, UTC).isoformat(timespec="seconds")
        except OSError:
            return None

    def commit(self) -> str | None:
        return self.repository.commit_id(_SERVED) if self.last_success() else None

    def fetch(self, timeout: float) -> None:
        """Never raises: the outcome is in `error`."""
        from filelock import FileLock

        try:
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            (self._folder / "repository").mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "lock", timeout=timeout):
                self._clear_leftovers()
                self._run(timeout, "init", "--quiet", "--bare", "--template=")
                options = (
                    "--quiet",
                    "--no-tags",
                    "--no-write-fetch-head",
                    "--no-recurse-submodules",
                    "--update-shallow",
                )
                self._run(timeout, "fetch", *options, "--", self._url, f"+{self._ref}:{_SERVED}")
                self._success_mark.touch()
        except (GitError, OSError) as error:
            self.error = self._safe(str(error))
        else:
            self.error = None

    def stop(self) -> None:
        """For good."""
        self._is_stopped = True
        self._kill()

    def _kill(self) -> None:
        """End a fetch in progress, with the helpers that Git started."""
        if (process := self._process) and process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()

    def _clear_leftovers(self) -> None:
        # We hold the lock, so these are from a fetch that was killed.
        for pattern in ("*.lock", "refs/heads/*.lock", "objects/pack/tmp_*"):
            for leftover in (self._folder / "repository").glob(pattern):
                leftover.unlink(missing_ok=True)

    def _run(self, timeout: float, *arguments: str) -> None:
        # In a session of its own it has no terminal to prompt on, and can be ended as a group.
        with subprocess.Popen(
            [git.program(), "--git-dir=.", "-c", "gc.autoDetach=false", *arguments],
            cwd=self.repository.root,
            env=git.environment() | _NO_PROMPTS,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as self._process:
            try:
                if self._is_stopped:
                    raise GitError("the fetch was stopped")
                _, errors = self._process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                raise GitError(f"the fetch did not finish within {timeout:g} seconds") from None
            finally:
                self._kill()
            if self._process.returncode:
                raise GitError(errors.decode(errors="replace") or "the fetch was stopped")

    def _safe(self, message: str) -> str:
        message = without_credentials(message)
        with suppress(ValueError):
            parts = urlsplit(self._url)
            if secret := parts.password or (parts.scheme != "ssh" and parts.username):
                message = message.replace(secret, "***").replace(unquote(secret), "***")
        return shorten(one_line(masked(message)), 300)
