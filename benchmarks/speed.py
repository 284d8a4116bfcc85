"""`make bench`: every figure in docs/performance.md, beside its peer. Name parts to run only those."""

import argparse
import importlib
import json
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import corpus
import httpx2
from harness import (
    GATEWAY,
    HERE,
    PEERS,
    ROUNDS,
    VAULT,
    Stdio,
    first_answer,
    http_gateway,
    import_time,
    listening,
    medians,
    request,
    row,
    run_time,
    seconds,
    serving,
    vault_settings,
)
from services import postgres
from support import modern, until
from traffic import wrk

ONE = corpus.arguments_for(7)


def edit_time(server: Stdio, folder: Path) -> Callable[[], float]:
    def measure() -> float:
        mark = f"Edit {time.time()}"
        time.sleep(random.uniform(0.3, 0.8))
        (folder / corpus.path_of(7)).write_text(corpus.runbook(7) + mark)
        return seconds(lambda: until(lambda: mark in server.call("read_runbook", **ONE)["text"]))

    return measure


class Benchmarks:
    def __init__(self, scratch: Path, runbooks: Path | None, queries: Path | None) -> None:
        self.scratch, self.runbooks, self.queries = scratch, runbooks, queries

    @cached_property
    def usual(self) -> Path:
        return corpus.catalog(self.scratch / "usual", 400, commits=10_000)

    @cached_property
    def reading(self) -> Path:
        """What the peers return: the gateway's own answer."""
        with Stdio(serving(self.usual)) as server:
            (self.scratch / "reading.json").write_text(json.dumps(server.call("read_runbook", **ONE)))
        return self.scratch / "reading.json"

    def start(self) -> None:
        ours, imported, vault, node = medians(
            ROUNDS,
            first_answer(serving(self.usual), "read_runbook", ONE),
            import_time,
            first_answer(VAULT, "read", {"path": "service-0/Alert7.md"}, vault_settings(self.usual)),
            first_answer(["node", HERE / "peers/one_tool.mjs", self.reading], "read_runbook", ONE),
        )
        for peer, theirs in (("import", imported), ("markdown-vault-mcp", vault), ("TypeScript", node)):
            row("first read, 400 runbooks, 10,000 commits", ours, "ms", peer, theirs)

    def stdio(self) -> None:
        same = [request("read_runbook", ONE, False)]
        fresh = [request("read_runbook", corpus.arguments_for(number), True) for number in range(400)]
        with (
            Stdio(serving(self.usual)) as ours,
            Stdio(["node", HERE / "peers/one_tool.mjs", self.reading]) as node,
            Stdio([sys.executable, HERE / "peers/one_tool.py", "mcp", self.reading]) as python,
        ):
            measures = [
                server.round_trip(requests, 1000)
                for server, requests in ((ours, same), (node, same), (ours, fresh), (python, fresh))
            ]
            medians(5, *measures)
            cached, typescript, uncached, sdk = medians(ROUNDS, *measures)
        row("stdio, repeated read", cached, "ms", "TypeScript", typescript)
        row("stdio, uncached read", uncached, "ms", "MCPServer", sdk)
        row("stdio, uncached read", uncached, "ms", "TypeScript", typescript)

    def http(self) -> None:
        def measure(command: list[str | Path], fresh: bool) -> tuple[float, float]:
            with listening(command, self.scratch / "log") as (port, _):
                url = f"http://127.0.0.1:{port}/mcp"
                template = request("read_runbook", ONE, fresh)
                _, *runs = [wrk(url, template, '"citation"', duration=5, connections=16) for _ in range(4)]
            assert not any(run.failed for run in runs), (self.scratch / "log").read_text()[-2000:]
            return statistics.median(run.per_second for run in runs), statistics.median(run.p99 for run in runs)

        for work, fresh, peer, command in [
            ("HTTP, repeated reads", False, "TypeScript", ["node", HERE / "peers/one_tool.mjs", self.reading]),
            (
                "HTTP, uncached reads",
                True,
                "fastmcp",
                [PEERS / "fastmcp/bin/python", HERE / "peers/one_tool.py", "fastmcp", self.reading],
            ),
        ]:
            ours, theirs = measure(http_gateway(self.usual), fresh), measure(command, fresh)
            row(work, ours[0], "a second", peer, theirs[0])
            row(work + ", p99", ours[1], "ms", peer, theirs[1])

    def cli(self) -> None:
        (self.usual / corpus.path_of(9)).write_text(corpus.runbook(9) + "An edit.\n")
        for command in (
            "show service-0/Alert7",
            "history service-0/Alert7",
            "search kubectl",
            "check --base HEAD",
            "diff --base HEAD",
            "check",
        ):
            ours, imported = medians(ROUNDS, run_time(GATEWAY, *command.split(), cwd=self.usual), import_time)
            row(
                f"`{command.replace(' service-0/Alert7', '').replace(' kubectl', '')}`, 400 runbooks",
                ours,
                "ms",
                "import",
                imported,
            )

    def live(self) -> None:
        with Stdio(serving(self.usual)) as server:
            server.call("read_runbook", **ONE)
            numbers = iter(range(20, 400))

            def history() -> float:
                return seconds(lambda: server.call("runbook_history", **corpus.arguments_for(next(numbers))))

            first = history()
            later, imported = medians(ROUNDS, history, import_time)
            row("history of a runbook, 10,000 commits, first call", first, "ms", "import", imported)
            row("history of another runbook", later, "ms", "import", imported)
            row("a saved edit is served, 400 runbooks", *medians(ROUNDS, edit_time(server, self.usual)), "ms")

    def scale(self) -> None:
        starts = []
        edits = []
        for size in (10_000, 1000):
            folder = corpus.catalog(self.scratch / f"scale-{size}", size)
            starts += medians(5, first_answer(serving(folder), "read_runbook", ONE))
            with Stdio(serving(folder)) as server:
                server.call("search_runbooks", query="kubectl")
                edits += medians(5, edit_time(server, folder))
        row("first read, 10,000 runbooks", starts[0], "ms", "1,000", starts[1])
        row("a saved edit is served, 10,000 runbooks", edits[0], "ms", "1,000", edits[1])

    def extremes(self) -> None:
        figures = [self._extremes(fraction) for fraction in (1, 10)]
        for name in figures[0]:
            row(name, figures[0][name], "ms", *(() if "meanwhile" in name else ("a tenth", figures[1][name])))

    def _extremes(self, fraction: int) -> dict[str, float]:
        figures, root = {}, self.scratch / f"extreme-{fraction}"
        folder = corpus.repository(root / "revisions", {corpus.path_of(7): corpus.runbook(7)}, 1000 // fraction)
        huge = corpus.runbook(8, 3400 // fraction).replace("\n- ", " - ")
        (folder / corpus.path_of(8)).write_text(huge)
        corpus.git(folder, "add", ".")
        corpus.git(folder, "commit", "-qm", "Add")
        (folder / corpus.path_of(8)).write_text(huge.replace("kubectl get b", "kubectl delete b"))
        link = "https://docs.example.com/runbooks/service-0/alert7/"
        rules = "".join(
            f"  - alert: A{n}\n    expr: up == 0\n    annotations:\n      runbook_url: {link}\n"
            for n in range(10_000 // fraction)
        )
        (folder / "rules.yaml").write_text("groups:\n- name: g\n  rules:\n" + rules)
        figures["`check`, 10,000 alert rules"] = run_time(
            GATEWAY, "check", "--alerts", "rules.yaml", "--runbooks", self._alone(root), cwd=folder
        )()

        with listening(http_gateway(folder), self.scratch / "log") as (port, _), httpx2.Client(timeout=120) as client:

            def call(tool: str, **arguments: str) -> float:
                body, headers = modern("tools/call", {"name": tool, "arguments": arguments})
                body["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = {
                    "name": str(time.time()),
                    "version": "1",
                }
                start = time.perf_counter()
                reply = client.post(
                    f"http://127.0.0.1:{port}/mcp", json=body, headers=headers | {"authorization": "Bearer bench"}
                )
                assert '"isError":false' in reply.text, reply.text
                return time.perf_counter() - start

            def read_meanwhile() -> None:
                while not finished.wait(0.01):
                    waits.append(call("read_runbook", **ONE))

            call("read_runbook", **ONE)
            waits, finished, big = [], threading.Event(), corpus.arguments_for(8)
            (reader := threading.Thread(target=read_meanwhile)).start()
            figures["first read of a 2 MiB runbook"] = call("read_runbook", **big)
            figures["diff of a 2 MiB runbook"] = call(
                "diff_runbook", **big, from_revision=corpus.git(folder, "rev-parse", "HEAD")
            )
            figures["history of 1,000 revisions"] = call("runbook_history", **ONE)
            finished.set()
            reader.join()
        figures["another caller's read meanwhile, median"] = statistics.median(waits)
        figures["another caller's read meanwhile, slowest"] = max(waits)

        folder = corpus.catalog(root / "change", 1000 // fraction)
        for path in folder.rglob("*.md"):
            path.write_text(path.read_text().replace("kubectl get", "kubectl describe", 1))
        for command in ("check", "diff"):
            figures[f"`{command} --base`, 1,000 changed files"] = run_time(
                GATEWAY, command, "--base", "HEAD", cwd=folder
            )()
        return figures

    def _alone(self, root: Path) -> Path:
        return corpus.repository(root / "alone", {corpus.path_of(7): "# Alone\n"}) / "runbooks"

    def incidents(self) -> None:
        with postgres() as database:
            for name, store in (("SQLite", f"sqlite:///{self.scratch}/incidents.db"), ("PostgreSQL", database.url)):
                with Stdio(serving(self.usual), {"RUNBOOK_GATEWAY_INCIDENTS__STORE": store}) as server:
                    step = {"citation": server.call("read_runbook", **ONE)["citation"], "step": "kubectl get"}
                    time.sleep(3)
                    for events in (10, 1000):
                        incident = {
                            "incident_id": server.call("create_incident", service="service-0", title="T")["incident_id"]
                        }
                        append = [request("propose_remediation", incident | step, True)]
                        server.round_trip(append, events - 6)()
                        row(f"incident of {events:,} events on {name}: append", server.round_trip(append, 5)(), "ms")
                        row(
                            f"incident of {events:,} events on {name}: read",
                            server.round_trip([request("get_incident", incident, True)], 21)(),
                            "ms",
                        )


OWN_PARTS = ["start", "stdio", "http", "cli", "live", "scale", "extremes", "incidents"]
# Each speed_NAME.py beside this file is a part too.
PARTS = OWN_PARTS + sorted(path.stem.removeprefix("speed_") for path in HERE.glob("speed_*.py"))

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--runbooks", type=Path, help="a folder of real runbooks, for `search` and `errand`")
    parser.add_argument("--queries", type=Path, help="their queries, as for search_quality.py")
    options = parser.parse_args()
    print("| work | gateway | beside | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        # Keeps indexes out of the user's cache.
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        benchmarks = Benchmarks(Path(scratch), options.runbooks, options.queries)
        for part in options.parts or PARTS:
            if part in OWN_PARTS:
                getattr(benchmarks, part)()
            else:
                importlib.import_module(f"speed_{part}").run(benchmarks)
