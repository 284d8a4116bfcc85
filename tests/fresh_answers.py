"""Prints a newly started gateway's answers. It runs as a process of its own, so that it shares no cache with a test."""

import json
import sys
from pathlib import Path

from runbook_gateway.errors import Refusal
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.settings import load_settings
from runbook_gateway.tools.table import run_tool


def answers(runtime, requests):
    view = runtime.snapshot.view()
    given = []
    for tool, arguments in requests:
        try:
            given.append(run_tool(view, tool, **arguments))
        except Refusal as refusal:
            given.append(refusal.as_json())
    return json.loads(json.dumps(given))


if __name__ == "__main__":
    json.dump(answers(Runtime(load_settings(Path(sys.argv[1]))), json.load(sys.stdin)), sys.stdout)
