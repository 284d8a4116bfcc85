"""Checking commands: the size of an answer, and the cost of the longest proposals."""

import json
import statistics
from pathlib import Path

import corpus
from harness import Stdio, medians, request, row, seconds, serving

COMMANDS = 2000
PROPOSAL_CHARS = 20_000
ROUNDS = 3
VERBS = ("restart", "drain", "describe", "purge", "scale")
USUAL_PAGE = """# Catalog

## Purge a dataset

```sh
catalogctl status <dataset> -n shop
catalogctl purge DATASET_NAME -n shop --batch 50
```
"""
USUAL_PROPOSALS = {
    "same": "catalogctl status roads-2024 -n shop",
    "adapted": "catalogctl purge roads-2024 -n shop --batch 50",
    "changed": "catalogctl status roads-2024 -n shop --force",
    "absent": "helm uninstall shop",
}


def written(number: int) -> str:
    return f"fleetctl {VERBS[number % len(VERBS)]} <pod> -n shop --shard={number}"


def proposed(number: int) -> str:
    return written(number).replace("<pod>", "web-1")


def as_many_as_fit(parts: list[str], separator: str) -> str:
    return separator.join(parts)[:PROPOSAL_CHARS].rpartition(separator)[0]


def long_proposals() -> dict[str, str]:
    steps = [proposed(number) for number in range(COMMANDS)]
    return {
        "one command of many words": as_many_as_fit([proposed(7), *(f"--o{n}" for n in range(5000))], " "),
        "one command with one long value": proposed(7).replace("web-1", "w" * (PROPOSAL_CHARS - 100)),
        "the runbook's own commands": as_many_as_fit(steps, "\n"),
        "commands that are all adapted": as_many_as_fit([step.replace("shop", "prod") for step in steps], "\n"),
        "commands that are all changed": as_many_as_fit([step + " --force" for step in steps], "\n"),
    }


def cpu_seconds(pid: int) -> float:
    """Of all its threads."""
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def answer_sizes(server: Stdio) -> None:
    citation = server.call("read_runbook", service="catalog", section="purge-a-dataset")["citation"]
    for match, command in USUAL_PROPOSALS.items():
        answer = server.call("verify_citation", citation=citation, command=command)
        assert answer["command"]["match"] == match
        row(f"the answer about a command that is {match}", len(json.dumps(answer, separators=(",", ":"))), "characters")


def long_checks(server: Stdio, citation: str) -> None:
    for name, command in long_proposals().items():

        def cost(command: str = command) -> float:
            before = cpu_seconds(server.process.pid)
            server.call("verify_citation", citation=citation, command=command)
            return cpu_seconds(server.process.pid) - before

        row(f"CPU for 20,000 characters against 2,000 commands: {name}", medians(ROUNDS, cost)[0], "ms")


def others_wait(server: Stdio, citation: str) -> None:
    """Four long proposals are sent first, which is more than there are threads for them."""
    command = long_proposals()["commands that are all changed"]
    long = request("verify_citation", {"citation": citation, "command": command}, fresh=True)
    history = request("runbook_history", {"service": "catalog"}, fresh=True)
    [alone] = medians(ROUNDS, server.round_trip([history], 10))
    waits = []
    for turn in range(ROUNDS):
        for number in range(4):
            server.process.stdin.write(long.replace("@N@", str(10**6 + 4 * turn + number)).encode() + b"\n")
        replies = []

        def wait_for_history(replies: list[bytes] = replies) -> None:
            replies.append(server.exchange(history))
            while b'"revisions"' not in replies[-1]:
                replies.append(server.process.stdout.readline())

        waits.append(seconds(wait_for_history))
        for _ in range(5 - len(replies)):
            server.process.stdout.readline()
    row("a runbook's history, behind four such proposals", statistics.median(waits), "ms", "alone", alone)


def run(bench) -> None:
    fleet = "# Fleet\n\n```sh\n" + "\n".join(map(written, range(COMMANDS))) + "\n```\n"
    files = {"runbooks/catalog.md": USUAL_PAGE, "runbooks/fleet.md": fleet}
    with Stdio(serving(corpus.repository(bench.scratch / "commands", files))) as server:
        answer_sizes(server)
        citation = server.call("read_runbook", service="fleet")["citation"]
        long_checks(server, citation)
        others_wait(server, citation)
