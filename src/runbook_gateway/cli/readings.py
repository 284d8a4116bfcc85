"""Printing a reading."""

import sys

from runbook_gateway.cli.output import markdown, say, warn
from runbook_gateway.tools.reading import Reading


def print_reading(reading: Reading) -> None:
    provenance = reading["provenance"]
    facts = [reading["citation"], reading["owner"], provenance["url"] or provenance["path"]]
    if reading["revision"] not in reading["citation"]:
        facts.insert(1, f"revision {reading['revision']}")
    say(" | ".join(filter(None, facts)) + "\n")
    markdown(reading["text"])
    # Last, so that they are still on the screen after a long runbook.
    sys.stdout.flush()
    warn(reading["warnings"])
