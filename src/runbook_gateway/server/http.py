"""Serving an organisation over Streamable HTTP.

Each request passes the Host and Origin check, sign-in, the rate limit and the size limit, in that order,
before the reply cache or the SDK sees it. All of them leave an audit line.
"""

import logging
import math
import signal
import socket
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

import uvicorn
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from runbook_gateway.errors import SetupError
from runbook_gateway.loopback import address_in
from runbook_gateway.server.calls import SCOPE_KEY, Call
from runbook_gateway.server.exposure import allow_lists, own_url
from runbook_gateway.server.handlers import Handlers
from runbook_gateway.server.operations import Operations
from runbook_gateway.server.replies import ReplyCache, decode
from runbook_gateway.server.sign_in import Denied, SignIn
from runbook_gateway.settings import AuthSettings
from runbook_gateway.tools.access import Caller

logger = logging.getLogger(__name__)
MAX_BODY_BYTES = 256 * 1024
_METADATA_PATH = "/.well-known/oauth-protected-resource"
_SHUTDOWN_SECONDS = 15


class Application:
    def __init__(self, handlers: Handlers) -> None:
        settings = handlers.runtime.settings
        self._auth = settings.auth if isinstance(settings.auth, AuthSettings) else None
        self._sign_in = SignIn(self._auth, settings.access) if self._auth else None
        self._url = own_url(settings.http)
        allowed = allow_lists(settings.http)
        self._guard = TransportSecurityMiddleware(allowed)
        # Probes and scrapers use a pod's address. DNS rebinding needs a name, so an address is safe.
        self._probe_guard = TransportSecurityMiddleware(allowed.model_copy(update={"validate_host": False}))
        self._limit = RateLimitItemPerMinute(settings.http.requests_per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._cache = ReplyCache(handlers.runtime)
        self._operations = Operations(handlers)
        self.sessions = StreamableHTTPSessionManager(handlers.server, json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] not in ("/mcp", "/mcp/"):
            await (await self._side_route(Request(scope)))(scope, receive, send)
            return
        started, status = time.perf_counter(), 500
        call = scope[SCOPE_KEY] = Call()

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            if refusal := await self._exchange(call, scope, receive, send_noting_status):
                await refusal(scope, receive, send_noting_status)
        finally:
            self._operations.record(call, status, time.perf_counter() - started)

    async def _side_route(self, request: Request) -> Response:
        path, host = request.scope["path"], request.headers.get("host", "")
        by_address = path in ("/healthz", "/metrics") and (address_in(host) or address_in(host.rpartition(":")[0]))
        if refusal := await (self._probe_guard if by_address else self._guard).validate_request(request):
            return refusal
        if request.method not in ("GET", "HEAD"):
            return Response(status_code=405, headers={"Allow": "GET, HEAD"})
        if path == "/healthz":
            return await self._operations.health()
        if path == "/metrics":
            return self._operations.metrics()
        if self._auth and path in (_METADATA_PATH, _METADATA_PATH + "/mcp", _METADATA_PATH + urlsplit(self._url).path):
            metadata: dict[str, Any] = {"resource": self._url, "bearer_methods_supported": ["header"]}
            if oidc := self._auth.oidc:
                metadata |= {"authorization_servers": [oidc.issuer]} | (
                    {"scopes_supported": oidc.scopes} if oidc.scopes else {}
                )
            return JSONResponse(metadata)
        return Response("Not found. MCP is at /mcp.", 404)

    async def _exchange(self, call: Call, scope: Scope, receive: Receive, send: Send) -> Response | None:
        """Answers the request, or returns the response that refuses it."""
        if refusal := await self._guard.validate_request(Request(scope)):
            return refusal
        headers = dict(scope["headers"])
        call.traceparent = headers.get(b"traceparent", b"").decode("latin-1")
        try:
            caller = call.caller = await self._identify(scope, headers.get(b"authorization"))
        except Denied as denied:
            return self._challenge(denied)
        if not self._limiter.hit(self._limit, caller.id):
            wait = max(1, math.ceil(self._limiter.get_window_stats(self._limit, caller.id).reset_time - time.time()))
            message = f"More than {self._limit.amount} requests in a minute. Try again in {wait} seconds."
            return JSONResponse({"error": "rate_limited", "message": message}, 429, {"Retry-After": str(wait)})
        body = await _read_body(receive)
        if body is None:
            return JSONResponse({"error": "too_large", "message": "A request may be at most 256 KiB."}, 413)

        request = decode(body)
        call.traceparent = _traceparent_in(request) or call.traceparent
        key = self._cache.key(request, caller.readable, (scope["method"], *_protocol_headers(scope["headers"])))
        if key and (reply := self._cache.get(key)):
            call.method, call.tool, call.citation = "tools/call", reply.tool, reply.citation
            content = reply.to(request["id"])
            described = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
            await send({"type": "http.response.start", "status": 200, "headers": described})
            await send({"type": "http.response.body", "body": content})
            return None

        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_and_keep(message: Message) -> None:
            if key and "body" in message and not message.get("more_body"):
                self._cache.put(key, request["id"], message["body"], call.tool, call.citation)
            await send(message)

        await self.sessions.handle_request(scope, receive_again, send_and_keep)
        return None

    async def _identify(self, scope: Scope, authorization: bytes | None) -> Caller:
        if self._sign_in:
            return await self._sign_in.caller(authorization)
        return Caller(f"anonymous:{(scope.get('client') or ['unknown'])[0]}", "anonymous")

    def _challenge(self, denied: Denied) -> Response:
        body = {
            "error": denied.error or ("unauthorized" if denied.status == 401 else "unavailable"),
            "message": str(denied),
        }
        if denied.status == 503:
            return JSONResponse(body, 503, {"Retry-After": "5"})
        own = urlsplit(self._url)
        fields = {"error": denied.error, "error_description": denied.error and str(denied)}
        fields["scope"] = " ".join(self._auth.oidc.scopes) if self._auth and self._auth.oidc else None
        fields["resource_metadata"] = f"{own.scheme}://{own.netloc}{_METADATA_PATH}{own.path.rstrip('/')}"
        challenge = ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)
        return JSONResponse(body, denied.status, {"WWW-Authenticate": f"Bearer {challenge}"})


def _protocol_headers(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    """Every header that the SDK's answer can depend on."""
    return [item for item in headers if item[0].startswith((b"mcp-", b"content-type")) or item[0] == b"accept"]


def _traceparent_in(request: dict[str, Any]) -> str | None:
    found: Any = request
    for name in ("params", "_meta", "traceparent"):
        found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, str) else None


async def _read_body(receive: Receive) -> bytes | None:
    """None if it is too large."""
    body = bytearray()
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        body += message.get("body", b"")
        if not message.get("more_body"):
            break
    return bytes(body) if len(body) <= MAX_BODY_BYTES else None


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, handlers: Handlers) -> None:
        super().__init__(config)
        self._handlers = handlers

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Subscription streams never end by themselves.
        self._handlers.notifier.close()
        await super().shutdown(sockets)
        self._handlers.runtime.stop()


async def serve_http(handlers: Handlers) -> None:
    """Raises SetupError."""
    http = handlers.runtime.settings.http
    application = Application(handlers)
    outermost: ASGIApp = application
    if http.allowed_origins:
        origins = [origin.rstrip("/") for origin in http.allowed_origins]
        exposed = ["WWW-Authenticate", "Retry-After"]
        outermost = CORSMiddleware(application, origins, ["GET", "POST"], ["*"], expose_headers=exposed)
    config = uvicorn.Config(
        outermost,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        # Longer than proxies keep theirs, or they would send into a connection that we are closing.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        ssl_certfile=http.tls_cert,
        ssl_keyfile=http.tls_key,
    )
    try:
        config.load()
    except OSError as error:
        raise SetupError(f"Cannot use http.tls_cert and http.tls_key: {error}. Give two PEM files.") from None
    try:
        family = socket.AF_INET6 if ":" in http.host else socket.AF_INET
        listener = socket.create_server((http.host, http.port), family=family, backlog=config.backlog)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {http.host}:{http.port}: {error.strerror}. Change --host or --port."
        ) from None
    for number in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again once it has shut down. That is a clean exit, not a kill.
        signal.signal(number, lambda *_: None)
    logger.info("Serving MCP at %s", own_url(http))
    async with application.sessions.run():
        await _Server(config, handlers).serve([listener])
