"""Hooks: the time of a whole call, from starting Python to its answer."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

import corpus
from harness import GATEWAY, ROUNDS, import_time, medians, row, seconds
from hook_events import prompt_event, shell_event

from runbook_gateway.assistants.hook_format import TIMEOUT_SECONDS

STEP = "kubectl -n shop rollout restart deployment/<name>"
RESTART = STEP.replace("<name>", "web")
# What is done, its event, and some words of the answer.
CALLS = [
    ("a command that only reads", shell_event("claude-code", "cd app && kubectl get pods | grep web"), ""),
    ("an everyday command", shell_event("claude-code", "git commit -m Fix"), ""),
    ("a program that no runbook uses", shell_event("claude-code", "terraform apply"), ""),
    ("a runbook's command", shell_event("claude-code", RESTART), "<name> = web"),
    ("a changed command", shell_event("claude-code", RESTART + " --all"), "nearest"),
    ("an ordinary prompt", prompt_event("claude-code", "Add a test for the parser, and tidy its imports."), ""),
    ("a pasted page", prompt_event("claude-code", "[FIRING:1] StoreFailing (shop critical)"), "rollout restart"),
]


def repository(folder: Path, runbooks: int, commits: int) -> Path:
    """Every page uses kubectl, so that none can be passed over for its program alone."""
    files = {corpus.path_of(number): corpus.runbook(number) for number in range(runbooks - 1)}
    files["runbooks/store/StoreFailing.md"] = f"{corpus.runbook(runbooks)}\n```sh\n{STEP}\n```\n"
    return corpus.repository(folder, files, commits)


def call_time(folder: Path, event: dict, expected: str) -> Callable[[], float]:
    def call() -> None:
        command = [GATEWAY, "hook", "claude-code", "--runbooks", folder / "runbooks"]
        answer = subprocess.check_output(command, input=json.dumps(event), text=True, cwd=folder)
        assert expected in answer if expected else not answer, answer

    return lambda: seconds(call)


def run(bench) -> None:
    usual = repository(bench.scratch / "hooks", 400, commits=10_000)
    imported, *times = medians(ROUNDS, import_time, *(call_time(usual, *call[1:]) for call in CALLS))
    for (work, _, _), time in zip(CALLS, times, strict=True):
        row(f"hook: {work}, 400 runbooks", time, "ms", "import", imported)

    large = repository(bench.scratch / "hooks-large", 10_000, commits=1)
    slowest = max(medians(3, *(call_time(large, *call[1:]) for call in CALLS)))
    row("hook: the slowest of those, 10,000 runbooks", slowest, "s", "time-out", TIMEOUT_SECONDS)
