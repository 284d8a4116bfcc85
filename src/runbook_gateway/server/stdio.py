"""Serving one client on stdin and stdout."""

import asyncio
import os
import signal
from contextlib import suppress
from typing import Any, cast

import mcp_types as types
from mcp.server import NotificationOptions
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ResourceUpdated, ServerEvent
from mcp.shared.subscriptions import event_to_notification

from runbook_gateway.server.handlers import Handlers
from runbook_gateway.server.pipes import open_pipes
from runbook_gateway.server.reply_cache import Replayed, ReplyCache
from runbook_gateway.server.request_record import Context, is_handshake_era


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

        if is_handshake_era(context):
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
        handlers.logs.drain_usage()
        handlers.logs.stderr.drain()
        os._exit(0)

    def log_replay(replayed: Replayed) -> None:
        handlers.logs.note_lookup(handlers.local_caller, replayed.lookup)

    with suppress(NotImplementedError):
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, terminate)
    _notify_handshake_client(handlers)
    pipes = cast(Any, await open_pipes(ReplyCache(handlers.runtime), log_replay))
    server = handlers.server
    options = server.create_initialization_options(NotificationOptions(resources_changed=True, tools_changed=True))
    async with stdio_server(pipes, pipes) as (incoming, outgoing):
        await server.run(incoming, outgoing, options)
