"""`make soak`: 200 connections read and record incidents through nginx, while one fault after another is injected.

It fails if an answer is wrong, an acknowledged event is lost or doubled, a replica does not heal, memory grows, or a
fault makes the 99th percentile more than five times that of the calm phases.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import NamedTuple

import corpus
from harness import memory_megabytes, request
from soak_site import EDITED, Site
from traffic import Caller, p99, repeating, seconds_until, wrk

from runbook_gateway.ids import Citation
from runbook_gateway.incidents.record import IncidentRecorder
from runbook_gateway.incidents.stores import open_store

PHASES = [
    Site.calm,
    Site.killed_replica,
    Site.stalled_log,
    Site.damaged_mirror,
    Site.database_restart,
    Site.huge_file,
    Site.silent_connections,
    Site.failed_sign_ins,
]
LONGEST_PHASE_SECONDS = 20
WRITERS = 3
# Twice over: for reads that repeat, and for reads that miss the cache. With the writers and the checker, 200.
BUSY_CONNECTIONS = 98
WARM_UP_SECONDS = 10
SLOWDOWN_ALLOWED = 5
GROWTH_ALLOWED = 1.15
UNCHANGING = corpus.arguments_for(8)


class Figures(NamedTuple):
    phase: str
    p99: float
    p99_of_new_connections: float
    megabytes: float


class Soak:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.failures: list[str] = []
        # Each event's own text, which no other has.
        self._acknowledged: list[str] = []
        self._numbers = count()
        self._wait_until_healed()
        self._newcomer = Caller(site.proxy.url, reconnects=True)
        self._writers = [Caller(site.proxy.url) for _ in range(WRITERS)]
        self._unchanging_citation = self._newcomer.succeed("read_runbook", **UNCHANGING)["citation"]

    def run_phase(self, fault, seconds: int) -> Figures:
        with ExitStack() as stack:
            stack.enter_context(repeating(self._site.edit, pause=2))
            for writer in self._writers:
                stack.enter_context(repeating(lambda writer=writer: self._record_incident(writer), pause=0.1))
            on_new_connections = stack.enter_context(repeating(self._check_a_reading))
            with fault(self._site, seconds), ThreadPoolExecutor() as pool:
                loads = list(pool.map(lambda fresh: self._read_busily(fresh, seconds), [False, True]))
        self._wait_until_healed()

        failed = sum(load.failed for load in loads)
        if failed:
            self.failures.append(f"{fault.__name__}: {failed} reads failed or were wrong")
        if not all(load.per_second for load in loads):
            self.failures.append(f"{fault.__name__}: busy connections got no answer at all")
        memory = memory_megabytes(self._site.survivor.process.pid)
        figures = Figures(fault.__name__, max(load.p99 for load in loads), p99(on_new_connections), memory)
        print(
            f"| {figures.phase} | {sum(load.per_second for load in loads):,.0f} | {figures.p99 * 1000:.0f} ms "
            f"| {figures.p99_of_new_connections * 1000:.0f} ms | {memory:.0f} MB | {failed} |",
            flush=True,
        )
        return figures

    def _read_busily(self, fresh: bool, seconds: int):
        template = request("read_runbook", UNCHANGING, fresh)
        return wrk(self._site.proxy.url, template, self._unchanging_citation, seconds, BUSY_CONNECTIONS)

    def _check_a_reading(self) -> None:
        reading = self._newcomer.call("read_runbook", **corpus.arguments_for(EDITED))
        if "error" in reading or self._site.versions.get(Citation.parse(reading["citation"]).digest) != reading["text"]:
            self.failures.append(f"wrong reading: {reading}")

    def _record_incident(self, caller: Caller) -> None:
        def write(tool: str, field: str, text: str, **arguments: str) -> dict | None:
            result = caller.call(tool, **{field: text}, **arguments)
            if "error" not in result:
                self._acknowledged.append(text)
                return result
            # An honest answer while the database or the mirror is being mended.
            if result["error"] not in ("store_unavailable", "history_unavailable"):
                self.failures.append(f"{tool}: {result}")
            return None

        number = next(self._numbers)
        opened = write("create_incident", "title", f"Incident {number}", service="service-0")
        if opened is None:
            return
        incident_id = opened["incident_id"]
        # The other replica may not have fetched the newest edit yet, but both have the first.
        citation = f"service-0/Alert{EDITED}@{next(iter(self._site.versions))}"
        for step in range(3):
            write(
                "propose_remediation", "step", f"restart n{number}-{step}", incident_id=incident_id, citation=citation
            )
        write("resolve_incident", "summary", f"Resolved {number}", incident_id=incident_id)

    def _wait_until_healed(self) -> None:
        """Every replica is healthy, and serves the latest edit."""
        latest = list(self._site.versions.values())[-1]
        for replica in self._site.replicas:
            caller = Caller(replica.url)
            seconds_until(replica.is_healthy)
            arguments = corpus.arguments_for(EDITED)
            seconds_until(lambda c=caller, a=arguments: c.call("read_runbook", **a).get("text") == latest)

    def check_events(self) -> None:
        stored = Counter()
        for incident in IncidentRecorder(open_store(self._site.database.url), retention=None).all():
            for event in incident.events:
                stored[event.get("title") or event.get("step") or event["summary"]] += 1
        self.failures += [f"lost: {text}" for text in self._acknowledged if text not in stored]
        self.failures += [f"doubled: {text}" for text, times in stored.items() if times > 1]
        if not self._acknowledged:
            self.failures.append("no event was ever acknowledged")
        print(f"{len(self._acknowledged):,} events acknowledged, {stored.total():,} stored")

    def check_latency(self, figures: list[Figures]) -> None:
        for measure in ("p99", "p99_of_new_connections"):
            calm = statistics.median(getattr(each, measure) for each in figures if each.phase == "calm")
            for each in figures:
                slowdown = getattr(each, measure) / calm
                if slowdown > SLOWDOWN_ALLOWED:
                    self.failures.append(f"{each.phase}: {measure} is {slowdown:.1f} times that of calm")

    def check_memory(self, figures: list[Figures]) -> None:
        """The first round fills the caches, so growth shows only in the later ones."""
        first_round = figures[: len(PHASES)]
        later = figures[len(PHASES) :]
        if not later:
            print("Memory is not judged: that takes a second round.")
        elif later[-1].megabytes > GROWTH_ALLOWED * max(each.megabytes for each in first_round):
            self.failures.append(f"memory grew to {later[-1].megabytes:.0f} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=10, help="under load; by default 10")
    total_seconds = parser.parse_args().minutes * 60
    phase_seconds = max(2, min(LONGEST_PHASE_SECONDS, int(total_seconds / len(PHASES) / 2)))
    rounds = max(1, round(total_seconds / phase_seconds / len(PHASES)))
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        soak = Soak(Site(Path(scratch), stack))
        # Until its pages are parsed, a busy replica is several times slower, which would flatter every later phase.
        time.sleep(WARM_UP_SECONDS)
        print("| fault | reads a second | p99 | p99, new connections | memory | failed |\n|---|---|---|---|---|---|")
        figures = [soak.run_phase(fault, phase_seconds) for fault in PHASES * rounds]
        soak.check_events()
    soak.check_latency(figures)
    soak.check_memory(figures)
    print("\n".join(soak.failures[:50]) or "Passed.")
    return 1 if soak.failures else 0


if __name__ == "__main__":
    sys.exit(main())
