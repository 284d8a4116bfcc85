"""/metrics. Anyone may scrape it, so sources go by their position and nothing is named."""

import time
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response

from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.logs import Logs

_BUCKET_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10)


class _CatalogMetrics(Collector):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[Metric]:
        catalog = self._runtime.snapshot.catalog
        yield GaugeMetricFamily("runbook_gateway_invalid_files", "Files that are not served.", len(catalog.invalid))
        up = GaugeMetricFamily("runbook_gateway_source_up", "1 if read and, for a remote, in sync.", labels=["source"])
        age = GaugeMetricFamily("runbook_gateway_sync_age_seconds", "Since a remote's last fetch.", labels=["source"])
        for position, source in enumerate(catalog.sources):
            up.add_metric([str(position)], source.is_healthy)
            if source.synced_at:
                synced_at = datetime.fromisoformat(source.synced_at).timestamp()
                age.add_metric([str(position)], time.time() - synced_at)
        yield up
        yield age


class _LogMetrics(Collector):
    def __init__(self, logs: Logs) -> None:
        self._logs = logs

    def collect(self) -> Iterator[Metric]:
        lost = CounterMetricFamily("runbook_gateway_log_lines_lost", "Lines that could not be written.", labels=["log"])
        for log, count in self._logs.lines_lost().items():
            lost.add_metric([log], count)
        yield lost


class Metrics:
    def __init__(self, runtime: Runtime, logs: Logs) -> None:
        self._registry = CollectorRegistry()
        self._registry.register(_CatalogMetrics(runtime))
        self._registry.register(_LogMetrics(logs))
        ProcessCollector(registry=self._registry)
        durations = Histogram(
            "runbook_gateway_request_seconds",
            "Requests to /mcp.",
            ["call", "outcome"],
            registry=self._registry,
            buckets=_BUCKET_SECONDS,
        )
        # The library's own look-up takes a lock. Both labels come from closed sets.
        self._durations_for = cache(durations.labels)

    def count_request(self, call: str, outcome: str, seconds: float) -> None:
        self._durations_for(call, outcome).observe(seconds)

    async def page(self, request: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
