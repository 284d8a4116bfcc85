"""`make soak`: 200 connections while a runbook is edited and committed. Fails on any failed request."""

import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus
from harness import http_gateway, listening, load, memory_megabytes, request


def soak(folder: Path, minutes: int) -> int:
    finished, failures = threading.Event(), 0

    def edit() -> int:
        edits = 0
        while not finished.wait(0.5):
            (folder / "next").write_text(corpus.runbook(7) + f"Edit {edits}.\n")
            (folder / "next").replace(folder / corpus.path_of(7))
            if (edits := edits + 1) % 10 == 0:
                corpus.git(folder, "commit", "-qam", "Edit")
        return edits

    with listening(http_gateway(folder), folder / "log") as (port, pid), ThreadPoolExecutor() as pool:
        editing = pool.submit(edit)
        try:
            for minute in range(1, minutes + 1):
                # Half of the connections repeat a read, and half miss the cache.
                requests = [request("read_runbook", corpus.arguments_for(7), fresh) for fresh in (False, True)]
                rates, p99s, failed = zip(*pool.map(lambda body: load(port, body, 60, 100), requests), strict=True)
                failures += sum(failed)
                figures = f"{sum(rates):,.0f} a second, p99 {max(p99s) * 1000:.0f} ms, {memory_megabytes(pid):.0f} MB"
                print(f"minute {minute}: {figures}, {sum(failed)} failed", flush=True)
        finally:
            finished.set()
        print(f"{editing.result()} edits")
    return failures


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(soak(corpus.catalog(Path(scratch, "soak"), 400, 1000), int(sys.argv[1]) if sys.argv[1:] else 10) > 0)
