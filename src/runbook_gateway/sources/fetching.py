"""Running the Git commands that use the network: without prompts, within a time limit, and ready to be stopped."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from runbook_gateway.sources import git
from runbook_gateway.sources.git import GitError

_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# No process may outlive a fetch, and what a fetch wrote must outlive a power cut.
_SETTINGS = ("-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false", "-c", "core.fsync=committed")
_STOPPED = "the fetch was stopped"


class Fetcher:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self.is_stopped = False

    def run(self, repository: Path, timeout: float, *arguments: str) -> str:
        """In a bare repository, or in a folder that is to become one. Raises GitError and OSError."""
        # In a session of its own it has no terminal to prompt on, and can be ended as a group.
        with subprocess.Popen(
            [git.program(), "--git-dir=.", *_SETTINGS, *arguments],
            cwd=repository,
            env=git.environment() | _NO_PROMPTS,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as self._process:
            try:
                if self.is_stopped:
                    raise GitError(_STOPPED)
                output, errors = self._process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                raise GitError(f"the fetch did not finish within {timeout:g} seconds") from None
            finally:
                self._kill()
            if self._process.returncode:
                raise GitError(errors.decode(errors="replace") or _STOPPED)
        return output.decode(errors="replace")

    def stop(self) -> None:
        """For good."""
        self.is_stopped = True
        self._kill()

    def _kill(self) -> None:
        """End a command in progress, with the helpers that Git started."""
        process = self._process
        if process is None or process.returncode is not None:
            return
        with suppress(ProcessLookupError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL)
            else:
                process.kill()
