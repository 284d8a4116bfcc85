"""A remote repository, mirrored in the user's cache directory."""

import hashlib
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from runbook_gateway.documents.masking import masked
from runbook_gateway.settings import cache_folder
from runbook_gateway.sources.fetching import Fetcher
from runbook_gateway.sources.forge import without_credentials
from runbook_gateway.sources.git import GitError, Repository
from runbook_gateway.text import one_line, shorten

# Not a branch, since a branch cannot hold an annotated tag.
_SERVED = "refs/tags/served"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow")
_LITTER = ("*.lock", "refs/*/*.lock", "objects/*/tmp_*", "objects/pack/*.keep")
_NEVER_EMPTY = ("HEAD", "config", _SERVED, "objects/??/*", "objects/pack/*.pack", "objects/pack/*.idx")
_SHA256_DIGITS = 64


class Mirror:
    """A bare repository with one ref. Git moves a ref atomically, so readers need no lock."""

    def __init__(self, url: str, ref: str) -> None:
        self._url = url
        self._ref = ref
        # The URL is never stored, and a new token in it keeps the same cache.
        name = hashlib.sha256(f"{without_credentials(url)}\n{ref}".encode()).hexdigest()[:24]
        self._folder = cache_folder() / "git" / name
        self._path = self._folder / "repository"
        self._success_mark = self._folder / "fetched"
        self._fetcher = Fetcher()
        self._is_suspect = False
        self.repository = Repository(str(self._path), is_bare=True)
        # Why the mirror may be behind. None once a fetch has succeeded.
        self.error: str | None = "the first fetch has not finished"

    def fetch_mark(self) -> int | None:
        """Changes with every fetch by any gateway that shares this cache. None before the first."""
        try:
            return self._success_mark.stat().st_mtime_ns
        except OSError:
            return None

    def last_success(self) -> str | None:
        mark = self.fetch_mark()
        if mark is None:
            return None
        return datetime.fromtimestamp(mark / 1e9, UTC).isoformat(timespec="seconds")

    def commit(self) -> str | None:
        return self.repository.commit_id(_SERVED) if self.fetch_mark() else None

    def suspect_damage(self) -> None:
        """Have the next fetch check the whole mirror, which is too slow to do each time."""
        self._is_suspect = True

    def fetch(self, timeout: float) -> None:
        """Never raises: the outcome is in `error`."""
        from filelock import FileLock

        try:
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self._folder / "lock", timeout=timeout):
                try:
                    self._update(timeout)
                finally:
                    self._clear_litter()
                self._success_mark.touch()
        except (GitError, OSError) as error:
            self.error = self._safe(str(error))
        else:
            self.error = None

    def stop(self) -> None:
        """For good."""
        self._fetcher.stop()

    def _update(self, timeout: float) -> None:
        self._clear_litter()
        if self._looks_damaged() or (self._is_suspect and not self._passes_check(timeout)):
            self._fetch_afresh(timeout)
            return
        try:
            self._fetch_into(self._path, timeout)
        except GitError as error:
            # Damage and an unreachable remote fail alike. Check once for each new cause.
            is_new_cause = self._safe(str(error)) != self.error
            if not is_new_cause or self._passes_check(timeout):
                raise
            self._fetch_afresh(timeout)

    def _looks_damaged(self) -> bool:
        """Whether it is not there, or has the empty files that a power cut leaves."""
        if not (self._path / "HEAD").exists():
            return True
        return any(file.stat().st_size == 0 for pattern in _NEVER_EMPTY for file in self._path.glob(pattern))

    def _passes_check(self, timeout: float) -> bool:
        try:
            self._fetcher.run(self._path, timeout, "fsck", "--no-dangling", "--no-progress")
        except GitError as error:
            # A check that could not finish proves nothing.
            return self._fetcher.is_stopped or "did not finish" in str(error)
        self._is_suspect = False
        return True

    def _fetch_afresh(self, timeout: float) -> None:
        """Beside the old one, which is kept for whatever it can still serve until this succeeds."""
        fresh = self._folder / "fresh"
        fresh.mkdir()
        # A repository holds one kind of object ID, which must be the remote's whatever the user's default is.
        listing = self._fetcher.run(fresh, timeout, "ls-remote", "--", self._url, self._ref)
        is_sha256 = len(listing.partition("\t")[0]) == _SHA256_DIGITS
        object_format = "--object-format=" + ("sha256" if is_sha256 else "sha1")
        self._fetcher.run(fresh, timeout, "init", "--quiet", "--bare", "--template=", object_format)
        self._fetch_into(fresh, timeout)
        with suppress(FileNotFoundError):
            self._path.rename(self._folder / "damaged")
        fresh.rename(self._path)
        self._is_suspect = False

    def _fetch_into(self, repository: Path, timeout: float) -> None:
        self._fetcher.run(repository, timeout, *_FETCH, "--", self._url, f"+{self._ref}:{_SERVED}")

    def _clear_litter(self) -> None:
        # We hold the lock, so these are from a fetch that failed or was killed.
        for name in ("fresh", "damaged"):
            shutil.rmtree(self._folder / name, ignore_errors=True)
        for pattern in _LITTER:
            for file in self._path.glob(pattern):
                file.unlink(missing_ok=True)

    def _safe(self, message: str) -> str:
        message = without_credentials(message)
        with suppress(ValueError):
            parts = urlsplit(self._url)
            # Over HTTP, a token can stand alone where the user's name goes.
            secret = parts.password or (parts.username if parts.scheme != "ssh" else None)
            if secret:
                message = message.replace(secret, "***").replace(unquote(secret), "***")
        return shorten(one_line(masked(message)), 300)
