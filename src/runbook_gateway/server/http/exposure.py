"""Where the HTTP server may listen, and under which names it may be reached."""

from urllib.parse import urlsplit

from mcp.server.transport_security import TransportSecuritySettings

from runbook_gateway.errors import SetupError
from runbook_gateway.loopback import address_in, is_loopback
from runbook_gateway.settings import AuthSettings, HttpSettings, Settings

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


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
    if http.public_url:
        return http.public_url
    scheme = "https" if http.tls_cert else "http"
    return f"{scheme}://{_listening_name(http)}:{http.port}/mcp"


def listed_origins(http: HttpSettings) -> list[str]:
    return [origin.rstrip("/") for origin in http.allowed_origins]


def allow_lists(http: HttpSettings) -> TransportSecuritySettings:
    own = urlsplit(own_url(http))
    names = [*_LOOPBACK_NAMES, _as_in_url(own.hostname or ""), _listening_name(http), *http.allowed_hosts]
    names_with_any_port = [f"{name}:*" for name in names]
    origins = [f"{own.scheme}://{own.netloc}", *listed_origins(http)]
    # A page from another port of localhost is another program, and gets no access unless listed.
    for name in _LOOPBACK_NAMES:
        origins += [f"http://{name}:{http.port}", f"https://{name}:{http.port}"]
    return TransportSecuritySettings(allowed_hosts=names + names_with_any_port, allowed_origins=origins)


def _listening_name(http: HttpSettings) -> str:
    address = address_in(http.host)
    if address is not None and address.is_unspecified:
        return "localhost"
    return _as_in_url(http.host)


def _as_in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host
