"""Serving one client on stdin and stdout."""

import asyncio
import os
import re
import signal
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

import mcp_types as types
from mcp.server import NotificationOptions
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ResourceUpdated, ServerEvent
from mcp.shared.subscriptions import event_to_notification
from pydantic_core import to_json

from runbook_gateway.server.calls import Context
from runbook_gateway.server.handlers import Handlers
from runbook_gateway.server.replies import Key, ReplyCache, decode, is_plain_id

MAX_LINE_BYTES = 32 * 1024 * 1024
_REPLY_ID = re.compile(rb'\{"jsonrpc":"2\.0","id":(-?\d+|"(?:[^"\\]|\\.)*"),"(?:result|error)"')
_TOO_LONG = b'{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"A message may be at most 32 MiB."}}\n'
_LAST_REPLIES_SECONDS = 10


class _Pipes(asyncio.Protocol):
    """The SDK's stdin and stdout, on the event loop. Its own take three thread hops for each call."""

    def __init__(self, output: asyncio.WriteTransport, cache: ReplyCache) -> None:
        self._output, self._cache = output, cache
        self._partial = bytearray()
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        # For each id awaiting a reply: the id, its cache key, and how many requests are using that id.
        self._awaited: dict[bytes, tuple[int | str, Key | None, int]] = {}
        self._handshakes = 0

    def data_received(self, data: bytes) -> None:
        *lines, rest = data.split(b"\n")
        for line in lines:
            if self._partial:
                line = bytes(self._partial + line)
                self._partial.clear()
            self._line_received(line)
        if len(self._partial) <= MAX_LINE_BYTES:
            self._partial += rest

    def _line_received(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            self._output.write(_TOO_LONG)
            return
        request = decode(line)
        key = self._cache.key(request, None, self._handshakes)
        if key and (reply := self._cache.get(key)):
            self._output.write(reply.to(request["id"]))
            return
        method = request.get("method")
        self._handshakes += method == "initialize"
        if method == "notifications/cancelled" and isinstance(params := request.get("params"), dict):
            self._awaited.pop(to_json(params.get("requestId")), None)
        elif method and method != "subscriptions/listen" and is_plain_id(request.get("id")):
            users = self._awaited.get(mark := to_json(request["id"]), (0, None, 0))[2]
            # When two requests share an id, nobody can tell whose reply is whose.
            self._awaited[mark] = request["id"], None if users else key, users + 1
        self._lines.put_nowait(line)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._partial:
            self.data_received(b"\n")
        self._lines.put_nowait(None)

    async def __aiter__(self) -> AsyncIterator[str]:
        while (line := await self._lines.get()) is not None:
            yield line.decode(errors="replace")
        # A script may close its end as soon as it has asked. The SDK would drop the answers.
        for _ in range(_LAST_REPLIES_SECONDS * 100):
            if self._output.is_closing() or not (self._awaited or self._output.get_write_buffer_size()):
                break
            await asyncio.sleep(0.01)

    async def write(self, text: str) -> None:
        reply = text.encode()
        if not self._output.is_closing():
            self._output.write(reply)
        if (mark := _REPLY_ID.match(reply)) and (awaited := self._awaited.pop(mark[1], None)):
            request_id, key, users = awaited
            if users > 1:
                self._awaited[mark[1]] = request_id, None, users - 1
            elif key:
                self._cache.put(key, request_id, reply)

    async def flush(self) -> None:
        pass


async def _open_pipes(cache: ReplyCache) -> _Pipes | None:
    """None where the event loop cannot watch stdin and stdout: files, terminals and Windows."""
    modes = os.fstat(0).st_mode, os.fstat(1).st_mode
    if sys.platform == "win32" or not all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes):
        return None
    wire_in, wire_out = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb", 0)
    # From here on, a stray print goes to stderr and cannot break the protocol.
    os.dup2(2, 1)
    loop = asyncio.get_running_loop()
    output, _ = await loop.connect_write_pipe(asyncio.Protocol, wire_out)
    pipes = _Pipes(output, cache)
    await loop.connect_read_pipe(lambda: pipes, wire_in)
    return pipes


def _notify_handshake_client(handlers: Handlers) -> None:
    """The SDK's subscription bus reaches only 2026-07-28 clients. Forward its events to an earlier one."""
    audience = handlers.notifier.audience(None)
    sending: set[asyncio.Task[None]] = set()

    async def initialized(context: Context, _: types.NotificationParams) -> None:
        def forward(event: ServerEvent) -> None:
            if not isinstance(event, ResourceUpdated) or event.uri in audience.uris:
                task = asyncio.create_task(context.session.send_notification(event_to_notification(event, {})))
                sending.add(task)
                task.add_done_callback(sending.discard)

        if context.protocol_version < "2026":
            audience.bus.subscribe(forward)

    async def subscribe(context: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        audience.uris[params.uri] = 1
        return types.EmptyResult()

    async def unsubscribe(context: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        del audience.uris[params.uri]
        return types.EmptyResult()

    handlers.server.add_notification_handler("notifications/initialized", types.NotificationParams, initialized)
    handlers.server.add_request_handler("resources/subscribe", types.SubscribeRequestParams, subscribe)
    handlers.server.add_request_handler("resources/unsubscribe", types.UnsubscribeRequestParams, unsubscribe)


async def serve_stdio(handlers: Handlers) -> None:
    def terminate() -> None:
        # A fetch runs in a session of its own, and would outlive us.
        handlers.runtime.stop()
        os._exit(0)

    with suppress(NotImplementedError):
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, terminate)
    _notify_handshake_client(handlers)
    pipes = cast(Any, await _open_pipes(ReplyCache(handlers.runtime)))
    server = handlers.server
    options = server.create_initialization_options(NotificationOptions(resources_changed=True, tools_changed=True))
    async with stdio_server(pipes, pipes) as (incoming, outgoing):
        await server.run(incoming, outgoing, options)
