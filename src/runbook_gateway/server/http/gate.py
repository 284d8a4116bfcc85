"""What a request to /mcp must pass before its body is read: Host and Origin, sign-in, and the rate limit."""

import math

from mcp.server.auth.routes import build_resource_metadata_url
from mcp.server.transport_security import TransportSecurityMiddleware
from pydantic import AnyHttpUrl
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from runbook_gateway.server.http.exposure import allow_lists, own_url
from runbook_gateway.server.http.rate_limit import RateLimit
from runbook_gateway.server.request_record import RequestRecord
from runbook_gateway.server.sign_in.bearer_tokens import SignIn
from runbook_gateway.server.sign_in.denial import Denied
from runbook_gateway.settings import AuthSettings, Settings
from runbook_gateway.tools.access import Caller


class Gate:
    def __init__(self, settings: Settings) -> None:
        self._names = TransportSecurityMiddleware(allow_lists(settings.http))
        self._rate_limit = RateLimit(settings.http.requests_per_minute, seconds=60)
        self.metadata_url = build_resource_metadata_url(AnyHttpUrl(own_url(settings.http).rstrip("/")))
        self._sign_in: SignIn | None = None
        self._scopes: tuple[str, ...] = ()
        if isinstance(settings.auth, AuthSettings):
            self._sign_in = SignIn(settings.auth, settings.access)
            if settings.auth.oidc:
                self._scopes = settings.auth.oidc.scopes

    async def refusal(self, request: Request, record: RequestRecord) -> Response | None:
        """None if the request may pass. Notes the caller in `record`."""
        wrong_name = await self._names.validate_request(request)
        if wrong_name:
            return wrong_name
        try:
            record.caller = await self._identify(request)
        except Denied as denied:
            return self._challenge(denied)
        seconds_to_wait = self._rate_limit.count(record.caller.id)
        if seconds_to_wait is not None:
            return self._slow_down(seconds_to_wait)
        return None

    def _slow_down(self, seconds_to_wait: float) -> Response:
        seconds = max(1, math.ceil(seconds_to_wait))
        message = f"More than {self._rate_limit.requests} requests in a minute. Try again in {seconds} seconds."
        return JSONResponse({"error": "rate_limited", "message": message}, 429, {"Retry-After": str(seconds)})

    async def _identify(self, request: Request) -> Caller:
        if self._sign_in:
            return await self._sign_in.caller(request.headers.get("authorization", ""))
        address = request.client.host if request.client else "unknown"
        return Caller(f"anonymous:{address}", "anonymous")

    def _challenge(self, denied: Denied) -> Response:
        body = {"error": denied.code, "message": denied.message}
        if denied.status == 503:
            return JSONResponse(body, 503, {"Retry-After": "5"})
        fields = []
        # RFC 6750: a request that carried no token is not told of an error.
        if denied.code != "unauthorized":
            fields += [f'error="{denied.code}"', f'error_description="{denied.message}"']
        if self._scopes:
            fields.append(f'scope="{" ".join(self._scopes)}"')
        fields.append(f'resource_metadata="{self.metadata_url}"')
        return JSONResponse(body, denied.status, {"WWW-Authenticate": "Bearer " + ", ".join(fields)})
