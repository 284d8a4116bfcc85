"""What the transports and the handlers share about one request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio.to_thread
import mcp_types as types
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from pydantic_core import to_json

from runbook_gateway.errors import Refusal
from runbook_gateway.tools.access import Caller

Context = ServerRequestContext[Any, Any]
SCOPE_KEY = "runbook_gateway.call"
_RESOURCE_NOT_FOUND = -32002
_Result = TypeVar("_Result")


@dataclass(slots=True)
class Call:
    """Filled in as a request is answered, and then written to the audit log."""

    caller: Caller | None = None
    method: str | None = None
    tool: str | None = None
    citation: str | None = None
    incident: str | None = None
    outcome: str | None = None
    traceparent: str | None = None


class Workers:
    """A bounded share of threads, so that one kind of slow work cannot starve another."""

    def __init__(self, threads: int) -> None:
        self._limiter = anyio.CapacityLimiter(threads)

    async def run(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        return await anyio.to_thread.run_sync(function, *arguments, limiter=self._limiter)


def tool_result(value: Mapping[str, Any]) -> dict[str, Any]:
    # Some clients show the model only one of the two forms, so each is complete.
    content = [{"type": "text", "text": to_json(value).decode()}]
    return {"content": content, "structuredContent": value, "isError": False, "resultType": "complete"}


def tool_error(refusal: Refusal) -> dict[str, Any]:
    # Text only, because some clients check even an error's structured content against the output schema.
    content = [{"type": "text", "text": to_json(refusal.as_json()).decode()}]
    return {"content": content, "isError": True, "resultType": "complete"}


def protocol_error(refusal: Refusal, context: Context) -> MCPError:
    """Resources and prompts have no error result, so a refusal travels as the error's data."""
    if refusal.code.endswith("_unavailable"):
        code = types.INTERNAL_ERROR
    elif context.method == "resources/read" and context.protocol_version < "2026":
        code = _RESOURCE_NOT_FOUND
    else:
        code = types.INVALID_PARAMS
    return MCPError(code, f"{refusal.code}: {refusal.message}", refusal.as_json())
