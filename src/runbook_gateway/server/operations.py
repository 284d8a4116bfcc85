"""What operators see: health, metrics and the audit log."""

import random
import re
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from mcp_types.methods import SPEC_CLIENT_METHODS
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from pydantic_core import to_json
from starlette.responses import JSONResponse, Response

from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.calls import Call
from runbook_gateway.server.handlers import Handlers

_TRACEPARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-")
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)


class _CatalogMetrics(Collector):
    """Anyone may scrape these, so sources go by their position and nothing is named."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[GaugeMetricFamily]:
        catalog = self._runtime.snapshot.catalog
        yield GaugeMetricFamily("runbook_gateway_invalid_files", "Files that are not served.", len(catalog.invalid))
        up = GaugeMetricFamily("runbook_gateway_source_up", "1 if read and, for a remote, in sync.", labels=["source"])
        age = GaugeMetricFamily("runbook_gateway_sync_age_seconds", "Since a remote's last fetch.", labels=["source"])
        for position, source in enumerate(catalog.sources):
            up.add_metric([str(position)], source.is_healthy)
            if source.synced_at:
                age.add_metric([str(position)], time.time() - datetime.fromisoformat(source.synced_at).timestamp())
        yield from (up, age)


class Operations:
    def __init__(self, handlers: Handlers) -> None:
        self._handlers = handlers
        self._registry = CollectorRegistry()
        self._registry.register(_CatalogMetrics(handlers.runtime))
        ProcessCollector(registry=self._registry)
        durations = Histogram(
            "runbook_gateway_request_seconds",
            "Requests to /mcp.",
            ["call", "outcome"],
            registry=self._registry,
            buckets=_BUCKETS,
        )
        self._durations = lru_cache(maxsize=None)(durations.labels)

    def metrics(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

    async def health(self) -> Response:
        catalog, incidents = self._handlers.runtime.snapshot.catalog, self._handlers.incidents
        checks = {"sources": "ok" if all(source.is_healthy for source in catalog.sources) else "degraded"}
        if incidents:
            checks["incident_store"] = "ok" if await incidents.is_reachable() else "unavailable"
        if not catalog.served:
            return JSONResponse({"status": "unavailable", **checks}, 503)
        return JSONResponse({"status": "ok" if set(checks.values()) == {"ok"} else "degraded", **checks})

    def record(self, call: Call, status: int, seconds: float) -> None:
        """One audit line. Arguments are left out: they are users' text, and can hold anything."""
        method = call.method if call.method in SPEC_CLIENT_METHODS else "other"
        outcome = call.outcome or ("ok" if status < 400 else f"http_{status}")
        self._durations(call.tool or method, outcome).observe(seconds)
        trace = _TRACEPARENT.match(call.traceparent) if call.traceparent else None
        line: dict[str, Any] = {
            "time": datetime.now(UTC),
            "level": "info",
            "event": "audit",
            "caller": call.caller and call.caller.id,
            "name": call.caller and call.caller.name,
            "method": method,
            "tool": call.tool,
            "citation": call.citation,
            "outcome": outcome,
            "trace_id": trace[1] if trace else f"{random.getrandbits(128):032x}",
            "ms": round(seconds * 1000, 2),
        }
        if call.incident:
            line["incident"] = call.incident
        # Straight to the stream: the logging module would double the cost of a cached read.
        sys.stderr.buffer.write(to_json(line) + b"\n")
        sys.stderr.buffer.flush()
