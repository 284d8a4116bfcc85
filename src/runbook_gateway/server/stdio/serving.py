"""Serving one client on stdin and stdout."""

import asyncio
import os
import signal
from contextlib import suppress
from functools import partial
from typing import Any, cast

import mcp_types as types
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import ResourceUpdated, ServerEvent
from mcp.shared.subscriptions import event_to_notification

from runbook_gateway.server.protocol.handlers import Handlers
from runbook_gateway.server.protocol.notifications import Audience, Watched, refuse_too_many_uris
from runbook_gateway.server.reply_cache import Replayed, ReplyCache
from runbook_gateway.server.request_record import Context, is_handshake_era
from runbook_gateway.server.stdio.pipes import open_pipes


class _HandshakeSubscriptions:
    """The SDK's subscription bus reaches only 2026-07-28 clients. This forwards its events to an earlier one."""

    def __init__(self, server: Server[Any], audience: Audience) -> None:
        self._audience = audience
        self._sending: set[asyncio.Task[None]] = set()
        server.add_notification_handler("notifications/initialized", types.NotificationParams, self._initialized)
        server.add_request_handler("resources/subscribe", types.SubscribeRequestParams, self._subscribe)
        server.add_request_handler("resources/unsubscribe", types.UnsubscribeRequestParams, self._unsubscribe)

    async def _initialized(self, context: Context, _: types.NotificationParams) -> None:
        if is_handshake_era(context):
            self._audience.bus.subscribe(partial(self._forward, context))

    def _forward(self, context: Context, event: ServerEvent) -> None:
        if isinstance(event, ResourceUpdated) and Watched.at(event.uri) not in self._audience.watched:
            return
        task = asyncio.create_task(context.session.send_notification(event_to_notification(event, {})))
        # The loop holds a task only weakly.
        self._sending.add(task)
        task.add_done_callback(self._sending.discard)

    async def _subscribe(self, context: Context, params: types.SubscribeRequestParams) -> types.EmptyResult:
        watched = Watched.at(params.uri)
        if watched not in self._audience.watched:
            refuse_too_many_uris(len(self._audience.watched) + 1)
            self._audience.watched[watched] = 1
        return types.EmptyResult()

    async def _unsubscribe(self, context: Context, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        del self._audience.watched[Watched.at(params.uri)]
        return types.EmptyResult()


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
    pipes = cast(Any, await open_pipes(ReplyCache(handlers.runtime), log_replay))
    server = handlers.server
    options = server.create_initialization_options(NotificationOptions(resources_changed=True, tools_changed=True))
    with handlers.notifier.joining(visibility=None) as audience:
        _HandshakeSubscriptions(server, audience)
        async with stdio_server(pipes, pipes) as (incoming, outgoing):
            await server.run(incoming, outgoing, options)
