"""Where the HTTP server may listen, and under which names it may be reached."""

from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings

from runbook_gateway.errors import SetupError
from runbook_gateway.loopback import address_in, is_loopback
from runbook_gateway.settings import AuthSettings, HttpSettings, Settings


def refuse_unsafe(settings: Settings) -> None:
    """Raises SetupError."""
    http = settings.http
    is_exposed = not is_loopback(http.host)
    if is_exposed and settings.auth is None:
        raise SetupError(
            f"Listening on {http.host} would let anyone on the network read every runbook. "
            "Configure `auth`, or write `auth: none` if that is what you want."
        )
    if settings.access is not None and not isinstance(settings.auth, AuthSettings):
        raise SetupError("`access` rules need `auth`, to tell callers apart. Configure `auth`, or remove `access`.")
    if is_exposed and settings.incidents and not settings.request_state_secret:
        raise SetupError(
            "Incidents over HTTP need `request_state_secret`, the same on every replica. Set "
            "RUNBOOK_GATEWAY_REQUEST_STATE_SECRET to 32 or more random characters, as from `openssl rand -hex 32`."
        )


def own_url(http: HttpSettings) -> str:
    address = address_in(http.host)
    host = "localhost" if address and address.is_unspecified else f"[{http.host}]" if ":" in http.host else http.host
    return http.public_url or f"{'https' if http.tls_cert else 'http'}://{host}:{http.port}/mcp"


def allow_lists(http: HttpSettings) -> TransportSecuritySettings:
    own = urlsplit(own_url(http))
    name = f"[{own.hostname}]" if ":" in (own.hostname or "") else own.hostname or ""
    names = ["localhost", "127.0.0.1", "[::1]", name, *http.allowed_hosts]
    names += [] if (bound := address_in(http.host)) and bound.is_unspecified else [http.host]
    # A page from another port of localhost is another program, and gets no access unless listed.
    origins = [f"{own.scheme}://{own.netloc}", *(origin.rstrip("/") for origin in http.allowed_origins)]
    origins += [f"{scheme}://{host}:{http.port}" for scheme in ("http", "https") for host in names[:3]]
    return TransportSecuritySettings(allowed_hosts=[*names, *(f"{name}:*" for name in names)], allowed_origins=origins)
