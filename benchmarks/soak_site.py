"""The deployment that `make soak` tries to break: nginx, two replicas of a remote source, and PostgreSQL."""

import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import corpus
import httpx2
from harness import GATEWAY, request
from services import nginx, postgres
from support import free_port, is_listening, tokens, until
from traffic import HUGE_PAGE, connections_to, wrk

from runbook_gateway.documents.document import digest_of

EDITED = 7


class Replica:
    def __init__(self, config: Path, cache: Path) -> None:
        self.port = free_port()
        self.cache = cache
        self._command = [GATEWAY, "serve", "--config", config, "--http", "--port", str(self.port)]

    def start(self) -> None:
        variables = os.environ | {"XDG_CACHE_HOME": str(self.cache)}
        self.process = subprocess.Popen(self._command, env=variables, stderr=subprocess.PIPE)
        self.log_collector = subprocess.Popen(["cat"], stdin=self.process.stderr, stdout=subprocess.DEVNULL)
        self.process.stderr.close()
        until(lambda: is_listening(self.port), seconds=120)

    def kill(self) -> None:
        for process in (self.process, self.log_collector):
            process.kill()
            process.wait()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/mcp"

    def is_healthy(self) -> bool:
        return httpx2.get(f"http://127.0.0.1:{self.port}/healthz", timeout=30).json()["status"] == "ok"


class Site:
    """Each fault lasts for as long as its context."""

    def __init__(self, scratch: Path, stack: ExitStack) -> None:
        self._origin = corpus.catalog(scratch / "origin", 400)
        self._committing = threading.Lock()
        # Each body that the edited runbook has had, by its digest.
        self.versions: dict[str, str] = {}
        self.edit()
        self.database = stack.enter_context(postgres())
        settings = {
            "sources": [{"git": self._origin.as_uri(), "path": "runbooks", "refresh_seconds": 1}],
            "auth": tokens(bench=["sre"]),
            "access": [{"services": ["service-*"], "groups": ["sre"], "record_incidents": True}],
            "http": {"requests_per_minute": 10**9},
            "incidents": {"store": self.database.url},
            "request_state_secret": "s" * 32,
            "usage_log": "stderr",
        }
        config = scratch / "runbook-gateway.yaml"
        config.write_text(json.dumps(settings))
        # The survivor is never killed, so its memory tells of the whole run.
        self.survivor = Replica(config, scratch / "survivor")
        self.victim = Replica(config, scratch / "victim")
        self.replicas = [self.survivor, self.victim]
        for replica in self.replicas:
            replica.start()
            stack.callback(replica.kill)
        # With TLS, the load generator's own handshakes would be most of each phase's slowest requests.
        self.proxy = stack.enter_context(nginx([replica.port for replica in self.replicas], with_tls=False))

    def edit(self) -> None:
        text = f"# Edited\n\nEdit {len(self.versions)}.\n\n```sh\nrestart <name>\n```\n"
        self.versions[digest_of(text.encode())] = text
        self._commit(corpus.path_of(EDITED), text)

    def _commit(self, path: str, text: str | None) -> None:
        with self._committing:
            if text is None:
                (self._origin / path).unlink()
            else:
                (self._origin / path).write_text(text)
            corpus.git(self._origin, "add", path)
            corpus.git(self._origin, "commit", "-qm", "Edit")

    @contextmanager
    def calm(self, seconds: int) -> Iterator[None]:
        yield

    @contextmanager
    def killed_replica(self, seconds: int) -> Iterator[None]:
        def kill_and_restart() -> None:
            self.victim.kill()
            self.victim.start()

        with _meanwhile(kill_and_restart):
            yield

    @contextmanager
    def stalled_log(self, seconds: int) -> Iterator[None]:
        for replica in self.replicas:
            replica.log_collector.send_signal(signal.SIGSTOP)
        yield
        for replica in self.replicas:
            replica.log_collector.send_signal(signal.SIGCONT)

    @contextmanager
    def damaged_mirror(self, seconds: int) -> Iterator[None]:
        """As after a power cut."""
        files = [path for path in (self.survivor.cache / "runbook-gateway/git").rglob("*") if path.is_file()]
        assert files
        for file in files:
            file.unlink(missing_ok=True)
            file.touch()
        yield

    @contextmanager
    def database_restart(self, seconds: int) -> Iterator[None]:
        def restart() -> None:
            self.database.stop()
            self.database.start()

        with _meanwhile(restart):
            yield

    @contextmanager
    def huge_file(self, seconds: int) -> Iterator[None]:
        path = "runbooks/service-0/Huge.md"
        self._commit(path, HUGE_PAGE + f"\n{time.time()}\n")
        yield
        self._commit(path, None)

    @contextmanager
    def silent_connections(self, seconds: int) -> Iterator[None]:
        """Straight to a replica, since nginx would absorb them."""

        def open_and_hold() -> None:
            with connections_to(self.survivor.port, 1000):
                time.sleep(seconds - 1)

        with _meanwhile(open_and_hold):
            yield

    @contextmanager
    def failed_sign_ins(self, seconds: int) -> Iterator[None]:
        template = request("read_runbook", {}, fresh=False)
        with _meanwhile(lambda: wrk(self.proxy.url, template, "", max(1, seconds - 1), 200, token="wrong")):
            yield


@contextmanager
def _meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Starts once the load is under way."""

    def soon() -> None:
        time.sleep(1)
        work()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(soon)
        yield
        running.result()
