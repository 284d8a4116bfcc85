"""/mcp. A request passes the gate and the size limit before the reply cache or the SDK sees it."""

import time
from collections.abc import Hashable
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import HEADER_MISMATCH, PROTOCOL_VERSION_META_KEY
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Message, Receive, Scope, Send

from runbook_gateway.server.http.audit import Audit
from runbook_gateway.server.http.floods import FloodBrake
from runbook_gateway.server.http.gate import Gate
from runbook_gateway.server.messages import decode, is_request, parameter
from runbook_gateway.server.protocol.handlers import Handlers
from runbook_gateway.server.reply_cache import CacheKey, ReplyCache
from runbook_gateway.server.request_record import SCOPE_KEY, RequestRecord
from runbook_gateway.tools.access import Caller

MAX_BODY_BYTES = 256 * 1024
# Until sign-in says who it is, a caller has no name and may do nothing.
_STRANGER = Caller(id="", name="", readable=frozenset(), writable=frozenset())


class McpEndpoint:
    def __init__(self, handlers: Handlers, gate: Gate, audit: Audit) -> None:
        self._gate = gate
        self._audit = audit
        self._flood_brake = FloodBrake()
        self._logs = handlers.logs
        self._cache = ReplyCache(handlers.runtime)
        self.sdk = StreamableHTTPSessionManager(handlers.server, json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()
        request = Request(scope)
        record = RequestRecord(_STRANGER, traceparent=request.headers.get("traceparent", ""))
        scope[SCOPE_KEY] = record
        status = 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            refusal = await self._gate.refusal(request, record)
            if refusal:
                record.is_part_of_flood = await self._flood_brake.hold_back_refusal()
                await refusal(scope, receive, send_noting_status)
            else:
                await self._answer(record, scope, receive, send_noting_status)
        finally:
            self._audit.write(record, status, time.perf_counter() - started)

    async def _answer(self, record: RequestRecord, scope: Scope, receive: Receive, send: Send) -> None:
        body = await _read_body(receive)
        if body is None:
            too_large = JSONResponse({"error": "too_large", "message": "A request may be at most 256 KiB."}, 413)
            await too_large(scope, receive, send)
            return
        record.body = body
        message = decode(body)
        traceparent = parameter(message, "_meta", "traceparent")
        if traceparent and isinstance(traceparent, str):
            record.traceparent = traceparent

        key = self._cache.key(message, record.caller.readable, _what_the_sdk_reads(scope))
        if key:
            reply = self._cache.get(key)
            if reply:
                record.method = "tools/call"
                record.tool = reply.replayed.tool
                record.citation = reply.replayed.citation
                record.is_cached = True
                self._logs.note_lookup(record.caller, reply.replayed.lookup)
                await _send_json(send, reply.to(message["id"]))
                return
            send = self._keeping_reply(send, key)
        mismatch = _version_mismatch(scope, message)
        if mismatch:
            await mismatch(scope, receive, send)
            return
        await self.sdk.handle_request(scope, _with_body_again(receive, body), send)

    def _keeping_reply(self, send: Send, key: CacheKey) -> Send:
        async def send_and_keep(message: Message) -> None:
            if "body" in message and not message.get("more_body"):
                self._cache.put(key, message["body"])
            await send(message)

        return send_and_keep


def _version_mismatch(scope: Scope, message: dict[str, Any]) -> JSONResponse | None:
    """The SDK picks the era by the header, and compares it with the body only if that era is the new one."""
    in_body = parameter(message, "_meta", PROTOCOL_VERSION_META_KEY)
    if in_body is None or in_body == Headers(scope=scope).get("mcp-protocol-version"):
        return None
    error = {"code": HEADER_MISMATCH, "message": "The MCP-Protocol-Version header must match the version in _meta."}
    request_id = message["id"] if is_request(message) else None
    return JSONResponse({"jsonrpc": "2.0", "id": request_id, "error": error}, 400)


def _what_the_sdk_reads(scope: Scope) -> Hashable:
    """The method, and every header that the SDK's answer can depend on."""
    relevant = [scope["method"]]
    for name, value in scope["headers"]:
        if name.startswith(b"mcp-") or name in (b"accept", b"content-type"):
            relevant += [name, value]
    return tuple(relevant)


async def _read_body(receive: Receive) -> bytes | None:
    """None if it is too large."""
    body = bytearray()
    while True:
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            return None
        if not message.get("more_body"):
            return bytes(body)


def _with_body_again(receive: Receive, body: bytes) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        if unread:
            return unread.pop()
        return await receive()

    return receive_again


async def _send_json(send: Send, content: bytes) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": content})
