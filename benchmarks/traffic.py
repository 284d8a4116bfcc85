"""Well- and ill-behaved HTTP callers, for the soak test and the benchmarks of faults."""

import json
import socket
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any, NamedTuple

import httpx2
from harness import HERE, seconds
from support import modern

# Just under the limits of 2 MiB and 50,000 lines, in the shape that is slowest to parse.
HUGE_PAGE = "# Huge\n\n" + "".join(f"- step {number} of `{number}` and *then* more\n" for number in range(49_000))
_request_ids = count(1)


class Load(NamedTuple):
    per_second: float
    p99: float
    failed: int


def wrk(url: str, template: str, expected: str, duration: int, connections: int, token: str = "bench") -> Load:
    """Busy connections that read a runbook. A reply without the `expected` text has failed."""
    headers = modern("tools/call", {"name": "read_runbook"})[1]
    headers |= {"content-type": "application/json", "authorization": f"Bearer {token}"}
    options = [f"-H{name}: {value}" for name, value in headers.items()]
    options += ["-t1", f"-c{connections}", f"-d{duration}s", "--timeout=10s", "-s", str(HERE / "load.lua")]
    output = subprocess.check_output(["wrk", *options, url, "--", template, expected])
    requests, microseconds, p99, failed = map(int, output.splitlines()[-1].split())
    return Load(requests / microseconds * 1e6, p99 / 1e6, failed)


class Caller:
    """Signed in. No cache has seen its requests."""

    def __init__(self, url: str, reconnects: bool = False) -> None:
        self._url = url
        limits = httpx2.Limits(max_keepalive_connections=0 if reconnects else 1)
        self._http = httpx2.Client(timeout=120, limits=limits)

    def call(self, tool: str, **arguments: Any) -> Any:
        """The result or the refusal."""
        number = next(_request_ids)
        body, headers = modern("tools/call", {"name": tool, "arguments": arguments}, number)
        body["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = {"name": str(number), "version": "1"}
        reply = self._http.post(self._url, json=body, headers=headers | {"authorization": "Bearer bench"})
        return json.loads(reply.raise_for_status().json()["result"]["content"][0]["text"])

    def succeed(self, tool: str, **arguments: Any) -> Any:
        result = self.call(tool, **arguments)
        assert "error" not in result, result
        return result


@contextmanager
def repeating(work: Callable[[], object], pause: float = 0.01) -> Iterator[list[float]]:
    """Do `work` again and again in the background. Gives the list of how long each time took."""
    durations: list[float] = []
    is_over = threading.Event()

    def repeat() -> None:
        while not is_over.wait(pause):
            durations.append(seconds(work))

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield durations
        finally:
            is_over.set()
        running.result()


def p99(durations: list[float]) -> float:
    return statistics.quantiles(durations, n=100, method="inclusive")[-1] if len(durations) > 1 else durations[0]


@contextmanager
def connections_to(port: int, number: int, sending: bytes = b"") -> Iterator[list[socket.socket]]:
    """They send that, and never read."""
    with ExitStack() as stack:
        connections = []
        for _ in range(number):
            connections.append(stack.enter_context(socket.create_connection(("127.0.0.1", port))))
            connections[-1].sendall(sending)
        yield connections


def seconds_until(condition: Callable[[], object], patience: float = 60) -> float:
    start = time.perf_counter()
    while not condition():
        assert time.perf_counter() - start < patience, "it never happened"
        time.sleep(0.01)
    return time.perf_counter() - start
