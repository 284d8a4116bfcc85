"""What one caller or one file costs the others, and what the usage log costs a read."""

import json
import os
import select
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import corpus
from harness import ROUNDS, Stdio, http_gateway, listening, medians, peak_megabytes, request, row, serving
from raw_http import raw_request
from support import modern
from traffic import HUGE_PAGE, Caller, connections_to, p99, repeating, seconds_until, wrk

ONE = corpus.arguments_for(7)
LOAD_SECONDS = 5
# Long enough for start-up's background work to be over.
WARM_UP_SECONDS = 3


class Gateway(NamedTuple):
    url: str
    port: int
    pid: int
    log: Path


@contextmanager
def gateway(folder: Path) -> Iterator[Gateway]:
    log = folder.parent / "log"
    with listening(http_gateway(folder), log) as (port, pid):
        url = f"http://127.0.0.1:{port}/mcp"
        Caller(url).succeed("search_runbooks", query="kubectl")
        time.sleep(WARM_UP_SECONDS)
        yield Gateway(url, port, pid, log)


def usage_log(folder: Path) -> None:
    reads = [request("read_runbook", corpus.arguments_for(number), fresh=True) for number in range(400)]
    logging = {"RUNBOOK_GATEWAY_USAGE_LOG": str(folder.parent / "usage.jsonl")}
    with Stdio(serving(folder), logging) as logged, Stdio(serving(folder)) as unlogged:
        for kind, requests in (("uncached", reads), ("repeated", [request("read_runbook", ONE, fresh=False)])):
            medians(3, *(server.round_trip(requests, 1000) for server in (logged, unlogged)))
            # Many short turns, since the difference is smaller than the machine's moods.
            with_log, without = medians(200, *(server.round_trip(requests, 50) for server in (logged, unlogged)))
            row(f"stdio, {kind} read with the usage log", with_log, "ms", "without", without)


def new_connections(folder: Path) -> None:
    template = request("read_runbook", ONE, fresh=False)
    with gateway(folder) as server:
        newcomer = Caller(server.url, reconnects=True)

        def read() -> None:
            newcomer.succeed("read_runbook", **ONE)

        with repeating(read) as calm:
            time.sleep(LOAD_SECONDS)

        log_before = server.log.stat().st_size
        with repeating(read) as in_flood:
            wrk(server.url, template, "", LOAD_SECONDS, 200, token="wrong")
        logged = (server.log.stat().st_size - log_before) / 2**20
        row("a new caller's p99, while 200 connections fail sign-in", p99(in_flood), "ms", "calm", p99(calm))
        row(f"log written in {LOAD_SECONDS} s of that", logged, "MB")

        with repeating(read) as among_silent, connections_to(server.port, 1000):
            time.sleep(LOAD_SECONDS)
        row("a new caller's p99, while 1,000 connections are silent", p99(among_silent), "ms", "calm", p99(calm))

        with repeating(read) as among_busy:
            busy = wrk(server.url, template, "citation", LOAD_SECONDS, 200)
        row("a new caller's p99, among 200 busy connections", p99(among_busy), "ms", "theirs", busy.p99)


def huge_page(folder: Path) -> None:
    """From the moment that it is saved, until eight callers have read it."""
    questions = {
        "read": ("read_runbook", ONE),
        "search": ("search_runbooks", {"query": "kubectl step"}),
        "list": ("list_runbooks", {"service": "service-0"}),
    }
    page = folder / "runbooks/service-0/Huge.md"
    with gateway(folder) as server, ExitStack() as stack, ThreadPoolExecutor(8) as pool:
        waits = {}
        for kind, (tool, arguments) in questions.items():
            caller = Caller(server.url)
            waits[kind] = stack.enter_context(repeating(lambda c=caller, t=tool, a=arguments: c.succeed(t, **a)))

        def read_it(caller: Caller) -> float:
            return seconds_until(lambda: "text" in caller.call("read_runbook", service="service-0", runbook="Huge"))

        page.write_text(HUGE_PAGE)
        served_after = max(pool.map(read_it, [Caller(server.url) for _ in range(8)]))
        time.sleep(1)
        stack.close()
        row("a page of 49,000 list items is served after", served_after, "ms")
        for kind, durations in waits.items():
            row(f"another caller's slowest {kind} meanwhile", max(durations), "ms")
        row("peak memory with that page", peak_megabytes(server.pid), "MB")
    page.unlink()


def subscriptions(folder: Path) -> None:
    with gateway(folder) as server, ExitStack() as stack:
        caller = Caller(server.url)

        def edit_time() -> float:
            time.sleep(0.5)
            mark = f"Edit {time.time()}"
            (folder / corpus.path_of(7)).write_text(corpus.runbook(7) + mark)
            return seconds_until(lambda: mark in caller.succeed("read_runbook", **ONE)["text"])

        [alone] = medians(ROUNDS, edit_time)
        for stream in range(300):
            wanted = {"resourceSubscriptions": [f"runbook://s{stream}/r{number}" for number in range(1000)]}
            listen = raw_request("subscriptions/listen", {"notifications": wanted}, "bench")
            stack.enter_context(connections_to(server.port, 1, listen))
        [crowded] = medians(ROUNDS, edit_time)
        row("a saved edit is served, while a caller asks for 300 streams of 1,000 URIs", crowded, "ms", "none", alone)


def unread_replies(folder: Path) -> None:
    with subprocess.Popen(serving(folder), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for number in range(50_000):
            _, takes_more, _ = select.select([], [server.stdin], [], 5)
            if not takes_more:
                break
            body, _ = modern("tools/call", {"name": "read_runbook", "arguments": ONE}, number)
            os.write(server.stdin.fileno(), json.dumps(body).encode() + b"\n")
        row("peak memory, when a stdio client reads no reply", peak_megabytes(server.pid), "MB")
        server.kill()


def run(bench) -> None:
    folder = corpus.catalog(bench.scratch / "faults" / "site", 400)
    for measure in (usage_log, new_connections, huge_page, subscriptions, unread_replies):
        measure(folder)
