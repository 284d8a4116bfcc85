"""What the transports and the handlers share about one request."""

from dataclasses import dataclass
from typing import Any

from mcp.server import ServerRequestContext

from runbook_gateway.tools.access import Caller

Context = ServerRequestContext[Any, Any]
# Where an HTTP request's record is kept in its ASGI scope.
SCOPE_KEY = "runbook_gateway.record"


@dataclass(slots=True)
class RequestRecord:
    """Filled in as a request is answered. Over HTTP, it is then written to the audit log."""

    caller: Caller
    method: str | None = None
    tool: str | None = None
    citation: str | None = None
    incident: str | None = None
    # An error's code. None for success.
    outcome: str | None = None
    traceparent: str = ""
    is_cached: bool = False
    is_part_of_flood: bool = False
    # Only over HTTP, and never logged.
    body: bytes | None = None


def is_over_http(context: Context) -> bool:
    return context.request is not None


def is_handshake_era(context: Context) -> bool:
    """Whether the client speaks a version before 2026-07-28, which opens with `initialize`."""
    return context.protocol_version < "2026"
