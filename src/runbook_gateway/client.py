"""A network client for any MCP server. The SDK's client negotiates the protocol and honours cache hints."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel

from runbook_gateway.errors import Refusal, SetupError
from runbook_gateway.loopback import is_loopback
from runbook_gateway.settings import TOKEN_VARIABLE

_Result = TypeVar("_Result")
_ADVICE = {
    401: f"Set {TOKEN_VARIABLE} to a token that it accepts.",
    403: "The token lacks a scope, or the origin is not allowed.",
    404: "Check the path, which is often /mcp.",
    429: "Wait, then try again.",
}


def ask(url: str, timeout: float, question: Callable[[Client], Awaitable[_Result]]) -> _Result:
    """Raises Refusal if the server cannot be reached or says no."""
    headers = _headers(url)
    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        statuses.append(response.status_code)

    async def run() -> _Result:
        # Our own timeout covers the whole exchange, so it should be the one to fire.
        http = httpx2.AsyncClient(headers=headers, timeout=timeout + 1, event_hooks={"response": [note_status]})
        async with asyncio.timeout(timeout), http, Client(streamable_http_client(url, http_client=http)) as client:
            return await question(client)

    try:
        return asyncio.run(run())
    except Exception as error:
        raise Refusal("request_failed", _explain(error, statuses, timeout)) from None


def _explain(error: BaseException, statuses: list[int], timeout: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"No answer within {timeout:g} seconds. Check the address, or raise --timeout."
    if not statuses:
        return f"Cannot connect: {error}. Check the address, and that the server is running."
    status = statuses[-1]
    # A 400 carries a protocol error, which says more than its status.
    if status > 400:
        return f"The server answered HTTP {status}. {_ADVICE.get(status, '')}"
    return f"The server refused the request: {error}"


def _headers(url: str) -> dict[str, str]:
    try:
        address = httpx2.URL(url)
    except httpx2.InvalidURL:
        address = httpx2.URL()
    if address.scheme not in ("http", "https") or not address.host:
        raise SetupError("Give the server's full address, such as https://runbooks.example.com/mcp.")
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and address.scheme == "http" and not is_loopback(address.host):
        raise SetupError(f"The token would cross the network unencrypted. Use https, or unset {TOKEN_VARIABLE}.")
    if not (token.isascii() and token.isprintable()):
        raise SetupError(f"{TOKEN_VARIABLE} holds a line break or another character that no token has.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def _wire(model: BaseModel | None) -> Any:
    if model is None:
        return None
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def describe(client: Client) -> dict[str, Any]:
    return {
        "protocolVersion": client.protocol_version,
        "serverInfo": _wire(client.server_info),
        "capabilities": _wire(client.server_capabilities),
        "instructions": client.instructions,
    }


async def list_tools(client: Client) -> dict[str, Any]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return {"tools": list(map(_wire, tools)), "ttlMs": page.ttl_ms, "cacheScope": page.cache_scope}


class ToolAnswer(NamedTuple):
    value: Any
    is_error: bool


async def call_tool(client: Client, name: str, arguments: dict[str, Any]) -> ToolAnswer:
    result = await client.call_tool(name, arguments)
    if result.structured_content is not None:
        return ToolAnswer(result.structured_content, result.is_error)
    blocks = [_wire(block) for block in result.content]
    # One block of text may be JSON, as our own errors are.
    if len(blocks) == 1 and "text" in blocks[0]:
        with suppress(ValueError):
            return ToolAnswer(json.loads(blocks[0]["text"]), result.is_error)
    return ToolAnswer(blocks, result.is_error)
