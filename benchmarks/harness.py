"""Timing commands and servers from outside, with as little client overhead as possible."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
from support import free_port, is_listening, modern, tokens, until  # noqa: E402

GATEWAY = str(Path(sys.executable).with_name("runbook-gateway"))
PEERS = HERE.parent / "build" / "peers"
VAULT = [PEERS / "vault/bin/markdown-vault-mcp", "serve"]
ROUNDS = 9
Command = Sequence[str | Path]
_numbers = count(1)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(rounds: int, *measures: Callable[[], float]) -> list[float]:
    """Taken in turn, so that the machine's moods hit each alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def run_time(*command: str | Path, cwd: Path | None = None) -> Callable[[], float]:
    return lambda: seconds(lambda: subprocess.run(command, cwd=cwd, check=True, capture_output=True))


import_time = run_time(sys.executable, "-c", "import mcp")


def request(tool: str, arguments: dict[str, Any], fresh: bool) -> str:
    """With @N@ where a number goes. A fresh request names a new client, so that no cache has seen it."""
    body, _ = modern("tools/call", {"name": tool, "arguments": arguments}, "@N@")
    body["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = {"name": "@N@" if fresh else "b", "version": "1"}
    return json.dumps(body).replace('"id": "@N@"', '"id": @N@')


def peak_megabytes(pid: int) -> float:
    return memory_megabytes(pid, "VmHWM")


def memory_megabytes(pid: int, field: str = "VmRSS") -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition(field + ":")[2].split()[0]) / 1024


class Stdio:
    def __init__(self, command: Command, env: dict[str, str] | None = None) -> None:
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env=os.environ | (env or {}), **streams)

    def __enter__(self) -> "Stdio":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def exchange(self, template: str) -> bytes:
        self.process.stdin.write(template.replace("@N@", str(next(_numbers))).encode() + b"\n")
        self.process.stdin.flush()
        while b'"result"' not in (reply := self.process.stdout.readline()):
            assert b'"method"' in reply, reply
        assert b'"isError":true' not in reply, reply
        return reply

    def call(self, tool: str, **arguments: Any) -> Any:
        return json.loads(self.exchange(request(tool, arguments, True)))["result"]["structuredContent"]

    def round_trip(self, templates: Sequence[str], calls: int) -> Callable[[], float]:
        def measure() -> float:
            turns = (templates[number % len(templates)] for number in range(calls))
            return statistics.median(seconds(lambda turn=turn: self.exchange(turn)) for turn in turns)

        return measure


def first_answer(
    command: Command, tool: str, arguments: dict[str, Any], env: dict[str, str] | None = None
) -> Callable[[], float]:
    def measure() -> float:
        start = time.perf_counter()
        with Stdio(command, env) as server:
            server.exchange(request(tool, arguments, True))
            return time.perf_counter() - start

    return measure


@contextmanager
def listening(command: Command, log: Path) -> Iterator[tuple[int, int]]:
    """Start `command` with a free port as its last argument. Gives the port and the process's ID."""
    port = free_port()
    with log.open("w") as errors, subprocess.Popen([*command, str(port)], stdout=errors, stderr=errors) as process:
        try:
            until(lambda: is_listening(port))
            yield port, process.pid
        finally:
            process.kill()


def http_gateway(folder: Path) -> Command:
    """With a token, access rules, the rate limit and the audit log all on."""
    access = [{"services": ["service-*"], "groups": ["sre"]}]
    settings = {"auth": tokens(bench=["sre"]), "access": access, "http": {"requests_per_minute": 10**9}}
    (folder / "http.yaml").write_text(json.dumps(settings))
    return [GATEWAY, "serve", "--config", folder / "http.yaml", "--http", "--port"]


def shown(value: float, unit: str) -> str:
    value *= 1000 if unit == "ms" else 1
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def row(work: str, ours: float, unit: str, peer: str = "", theirs: float = 0) -> None:
    beside = f"{peer}: {shown(theirs, unit)} | {ours / theirs:.2f}" if peer else " | "
    print(f"| {work} | {shown(ours, unit)} | {beside} |", flush=True)


def serving(folder: Path) -> list[str | Path]:
    return [GATEWAY, "serve", "--runbooks", folder / "runbooks"]


def vault_settings(folder: Path) -> dict[str, str]:
    return {"MARKDOWN_VAULT_MCP_SOURCE_DIR": str(folder / "runbooks"), "MARKDOWN_VAULT_MCP_READ_ONLY": "true"}
