"""Serving an organisation over Streamable HTTP, with uvicorn."""

import logging
import signal
import socket
import sys

import uvicorn
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from runbook_gateway.errors import SetupError
from runbook_gateway.server.http.connections import LimitedConnection, room_for_connections
from runbook_gateway.server.http.exposure import listed_origins, own_url
from runbook_gateway.server.http.routes import Application
from runbook_gateway.server.protocol.handlers import Handlers
from runbook_gateway.settings import HttpSettings

logger = logging.getLogger(__name__)
_SHUTDOWN_SECONDS = 15
# Longer than proxies keep theirs, or they would send into a connection that we are closing.
_KEEP_ALIVE_SECONDS = 75
_ACCEPTS_PER_TURN = 64


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, handlers: Handlers) -> None:
        super().__init__(config)
        self._handlers = handlers

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Subscription streams never end by themselves.
        self._handlers.notifier.close()
        await super().shutdown(sockets)


async def serve_http(handlers: Handlers) -> None:
    """Raises SetupError."""
    http = handlers.runtime.settings.http
    application = Application(handlers)
    config = _configure(_with_cors(application, http), http)
    LimitedConnection.room = room_for_connections()
    listener = _listen(http, config.backlog)
    for number in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again once it has shut down. That is a clean exit, not a kill.
        signal.signal(number, lambda *_: None)
    logger.info("Serving MCP at %s", own_url(http))
    async with application.mcp.sdk.run():
        await _Server(config, handlers).serve(_copies_of(listener))


def _with_cors(application: ASGIApp, http: HttpSettings) -> ASGIApp:
    if not http.allowed_origins:
        return application
    return CORSMiddleware(
        application,
        allow_origins=listed_origins(http),
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate", "Retry-After"],
    )


def _configure(application: ASGIApp, http: HttpSettings) -> uvicorn.Config:
    config = uvicorn.Config(
        application,
        interface="asgi3",
        http=LimitedConnection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        ssl_certfile=http.tls_cert,
        ssl_keyfile=http.tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise SetupError(f"Cannot use http.tls_cert and http.tls_key: {error}. Give two PEM files.") from None
    return config


def _listen(http: HttpSettings, backlog: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in http.host else socket.AF_INET
    try:
        return socket.create_server((http.host, http.port), family=family, backlog=backlog)
    except OSError as error:
        message = f"Cannot listen on {http.host}:{http.port}: {error.strerror}. Change --host or --port."
        raise SetupError(message) from None


def _copies_of(listener: socket.socket) -> list[socket.socket]:
    """uvloop accepts one connection per socket in each turn of the loop, and a busy server's turns are long."""
    if sys.platform == "win32":
        return [listener]
    return [listener] + [listener.dup() for _ in range(_ACCEPTS_PER_TURN - 1)]
