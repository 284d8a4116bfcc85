"""The audit log: a line for each request to /mcp. Arguments are left out, since they can hold anything."""

import random
import re
from datetime import UTC, datetime
from typing import Any

from mcp_types.methods import SPEC_CLIENT_METHODS

from runbook_gateway.line_queue import LineQueue
from runbook_gateway.server.http.metrics import Metrics
from runbook_gateway.server.request_record import RequestRecord

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?P<trace_id>[0-9a-f]{32})-[0-9a-f]{16}-")


class Audit:
    def __init__(self, lines: LineQueue, metrics: Metrics) -> None:
        self._lines = lines
        self._metrics = metrics

    def write(self, record: RequestRecord, status: int, seconds: float) -> None:
        method = record.method if record.method in SPEC_CLIENT_METHODS else "other"
        outcome = record.outcome or _outcome_of(status)
        self._metrics.count_request(record.tool or method, outcome, seconds)
        if record.is_part_of_flood:
            return
        line: dict[str, Any] = {
            "time": datetime.now(UTC),
            "level": "info",
            "event": "audit",
            "caller": record.caller.id or None,
            "name": record.caller.name or None,
            "method": method,
            "tool": record.tool,
            "citation": record.citation,
            "outcome": outcome,
            "trace_id": _trace_id(record.traceparent),
            "ms": round(seconds * 1000, 2),
        }
        if record.is_cached:
            line["cached"] = True
        if record.incident:
            line["incident"] = record.incident
        # Not through the logging module, which would double the cost of a cached read.
        self._lines.put_json(line)


def _outcome_of(status: int) -> str:
    return "ok" if status < 400 else f"http_{status}"


def _trace_id(traceparent: str) -> str:
    """The caller's, or else a new one."""
    match = _TRACEPARENT.match(traceparent)
    if match:
        return match["trace_id"]
    return f"{random.getrandbits(128):032x}"
