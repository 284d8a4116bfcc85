"""Our answers and refusals, in the protocol's shapes."""

import base64
from collections.abc import Mapping
from typing import Any

import mcp_types as types
from mcp.shared.exceptions import MCPError
from pydantic_core import to_json

from runbook_gateway.errors import Refusal
from runbook_gateway.server.request_record import Context, is_handshake_era
from runbook_gateway.tools.files import ReadingWithImage

_RESOURCE_NOT_FOUND = -32002


def tool_result(value: Mapping[str, Any]) -> dict[str, Any]:
    # Some clients show the model only one of the two forms, so each is complete.
    content = [{"type": "text", "text": to_json(value).decode()}]
    if isinstance(value, ReadingWithImage):
        encoded = base64.b64encode(value.image.data).decode()
        content.append({"type": "image", "data": encoded, "mimeType": value.image.media_type})
    return {"content": content, "structuredContent": value, "isError": False, "resultType": "complete"}


def tool_error(refusal: Refusal) -> dict[str, Any]:
    # Text only, because some clients check even an error's structured content against the output schema.
    content = [{"type": "text", "text": to_json(refusal.as_json()).decode()}]
    return {"content": content, "isError": True, "resultType": "complete"}


def protocol_error(refusal: Refusal, context: Context) -> MCPError:
    """Resources and prompts have no error result, so a refusal travels as the error's data."""
    if refusal.code.endswith("_unavailable"):
        code = types.INTERNAL_ERROR
    elif context.method == "resources/read" and is_handshake_era(context):
        code = _RESOURCE_NOT_FOUND
    else:
        code = types.INVALID_PARAMS
    return MCPError(code, f"{refusal.code}: {refusal.message}", refusal.as_json())
