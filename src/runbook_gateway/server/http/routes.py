"""The HTTP application: /mcp, and beside it health, metrics and the metadata that leads clients to sign-in."""

from typing import Any

from mcp.server.transport_security import TransportSecurityMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from runbook_gateway.loopback import address_in
from runbook_gateway.server.http.audit import Audit
from runbook_gateway.server.http.exposure import allow_lists, own_url
from runbook_gateway.server.http.gate import Gate
from runbook_gateway.server.http.mcp_endpoint import McpEndpoint
from runbook_gateway.server.http.metrics import Metrics
from runbook_gateway.server.protocol.handlers import Handlers
from runbook_gateway.settings import AuthSettings, HttpSettings

_METADATA_PATH = "/.well-known/oauth-protected-resource"
_PROBE_PATHS = ("/healthz", "/metrics")


class Application:
    def __init__(self, handlers: Handlers) -> None:
        self._handlers = handlers
        settings = handlers.runtime.settings
        gate = Gate(settings)
        metrics = Metrics(handlers.runtime, handlers.logs)
        self.mcp = McpEndpoint(handlers, gate, Audit(handlers.logs.stderr, metrics))

        routes = [Route("/healthz", self._health), Route("/metrics", metrics.page)]
        if isinstance(settings.auth, AuthSettings):
            metadata = JSONResponse(_resource_metadata(settings.http, settings.auth))
            # A proxy may publish /mcp under another path, and older clients ask with no path.
            for path in (gate.metadata_url.path or _METADATA_PATH, _METADATA_PATH + "/mcp", _METADATA_PATH):
                routes.append(Route(path, metadata, methods=["GET"]))
        self._router = Router(routes, redirect_slashes=False, default=Response("Not found. MCP is at /mcp.", 404))

        allowed = allow_lists(settings.http)
        self._check_names = TransportSecurityMiddleware(allowed)
        self._check_origin_only = TransportSecurityMiddleware(allowed.model_copy(update={"validate_host": False}))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Ahead of the router, since it has guards of its own and is nearly every request.
        if scope["path"] in ("/mcp", "/mcp/"):
            await self.mcp(scope, receive, send)
            return
        request = Request(scope)
        guard = self._check_origin_only if _is_probe_by_address(request) else self._check_names
        refusal = await guard.validate_request(request)
        if refusal:
            await refusal(scope, receive, send)
        else:
            await self._router(scope, receive, send)

    async def _health(self, request: Request) -> Response:
        runtime = self._handlers.runtime
        checks = {"sources": "ok" if runtime.is_healthy else "degraded"}
        if self._handlers.incidents:
            is_reachable = await self._handlers.incidents.is_reachable()
            checks["incident_store"] = "ok" if is_reachable else "unavailable"
        if not runtime.snapshot.catalog.served:
            return JSONResponse({"status": "unavailable", **checks}, 503)
        is_well = all(state == "ok" for state in checks.values())
        return JSONResponse({"status": "ok" if is_well else "degraded", **checks})


def _is_probe_by_address(request: Request) -> bool:
    """Probes and scrapers use a pod's address. DNS rebinding needs a name, so an address is safe."""
    if request.scope["path"] not in _PROBE_PATHS:
        return False
    host = request.headers.get("host", "")
    without_port = host.rpartition(":")[0]
    return address_in(host) is not None or address_in(without_port) is not None


def _resource_metadata(http: HttpSettings, auth: AuthSettings) -> dict[str, Any]:
    """RFC 9728. The SDK's model of it insists on an authorization server, which static tokens do not have."""
    metadata: dict[str, Any] = {"resource": own_url(http), "bearer_methods_supported": ["header"]}
    if auth.oidc:
        metadata["authorization_servers"] = [auth.oidc.issuer]
        if auth.oidc.scopes:
            metadata["scopes_supported"] = auth.oidc.scopes
    return metadata
