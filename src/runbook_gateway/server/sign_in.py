"""From a bearer token to a caller: static tokens, and JWTs from an OpenID Connect provider."""

import asyncio
import hashlib
import logging
import time
from typing import Any

import httpx2
import jwt

from runbook_gateway.settings import AccessRule, AuthSettings, OidcSettings
from runbook_gateway.tools.access import Caller, grants

logger = logging.getLogger(__name__)
# Asymmetric only: with HS256, the provider's public key would pass as a shared secret.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_KEYS_FRESH_SECONDS = 300
_KEYS_USABLE_SECONDS = 24 * 3600
_FETCH_GAP_SECONDS = 1
_REMEMBER_SECONDS = 60
_MAX_REMEMBERED = 10_000
_OVERAGE = (
    "Your token lists no groups, because you are in too many for the identity provider to include. "
    "Ask an administrator to send only the groups assigned to this application, or to use roles."
)


class Denied(Exception):
    """`error` is the OAuth error code, if one applies. The message never repeats the token."""

    def __init__(self, status: int, error: str | None, message: str) -> None:
        super().__init__(message)
        self.status, self.error = status, error


class SigningKeys:
    """The provider's keys, cached. Unknown keys make us look again, but only once a second."""

    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._keys: list[dict[str, Any]] = []
        self._fetched_at = self._tried_at = float("-inf")
        self._fetching: asyncio.Task[bool] | None = None

    def cached(self) -> list[dict[str, Any]]:
        age = time.monotonic() - self._fetched_at
        if age > _KEYS_FRESH_SECONDS:
            self._start_fetch()
        return self._keys if age < _KEYS_USABLE_SECONDS else []

    async def fresh(self) -> list[dict[str, Any]]:
        if not await asyncio.shield(self._start_fetch()):
            raise Denied(503, None, "The identity provider cannot be reached, so the token cannot be checked.")
        return self._keys

    def _start_fetch(self) -> asyncio.Task[bool]:
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> bool:
        await asyncio.sleep(max(0, self._tried_at + _FETCH_GAP_SECONDS - time.monotonic()))
        try:
            async with asyncio.timeout(5), httpx2.AsyncClient() as client:
                response = await client.get(self._issuer.rstrip("/") + "/.well-known/openid-configuration")
                if response.status_code == 404:
                    response = await client.get(self._issuer.rstrip("/") + "/.well-known/oauth-authorization-server")
                metadata = response.raise_for_status().json()
                if metadata["issuer"] != self._issuer:
                    raise ValueError(f"it calls itself {metadata['issuer']!r}; set auth.oidc.issuer to that")
                if not metadata["jwks_uri"].startswith(("https:", self._issuer.partition("/")[0])):
                    raise ValueError("its jwks_uri is not https")
                keys = (await client.get(metadata["jwks_uri"])).raise_for_status().json()["keys"]
                self._keys = [key for key in keys if key.get("use", "sig") == "sig"]
        except (httpx2.HTTPError, TimeoutError, ValueError, KeyError, TypeError, AttributeError) as error:
            logger.warning("The identity provider's keys could not be fetched: %r", error)
            return False
        finally:
            self._tried_at = time.monotonic()
        self._fetched_at = time.monotonic()
        return True


class SignIn:
    def __init__(self, auth: AuthSettings, access: tuple[AccessRule, ...] | None) -> None:
        self._oidc, self._access = auth.oidc, access
        self._keys = SigningKeys(auth.oidc.issuer) if auth.oidc else None
        self._static = {
            bytes.fromhex(token.sha256): Caller(
                f"token:{token.name}", token.name, *grants(access, frozenset(token.groups))
            )
            for token in auth.tokens
        }
        # A signature check costs more than a read, so remember its outcome for a short while.
        self._checked: dict[bytes, tuple[Caller, float]] = {}

    async def caller(self, authorization: bytes | None) -> Caller:
        """Raises Denied."""
        scheme, _, token = (authorization or b"").partition(b" ")
        if scheme.lower() != b"bearer" or not (token := token.strip()):
            raise Denied(401, None, "Sign in: send a bearer token in the Authorization header.")
        digest = hashlib.sha256(token).digest()
        if caller := self._static.get(digest):
            return caller
        checked = self._checked.get(digest)
        if checked and time.time() < checked[1]:
            return checked[0]
        if not self._oidc or not self._keys:
            raise Denied(401, "invalid_token", "The token is not known here.")
        claims = await _verified_claims(token, self._oidc, self._keys)
        caller = self._from_claims(claims, self._oidc)
        if len(self._checked) >= _MAX_REMEMBERED:
            self._checked.clear()
        self._checked[digest] = caller, min(float(claims["exp"]), time.time() + _REMEMBER_SECONDS)
        return caller

    def _from_claims(self, claims: dict[str, Any], oidc: OidcSettings) -> Caller:
        scopes = {scope for name in ("scope", "scp") for text in _texts(claims.get(name)) for scope in text.split()}
        # Entra gives an application's own token roles instead of scopes.
        if not set(oidc.scopes) <= (scopes or set(_texts(claims.get("roles")))):
            raise Denied(403, "insufficient_scope", "The token lacks a required scope.")
        subject = _first(claims, "sub", "client_id", "azp", "cid")
        if not subject:
            raise Denied(401, "invalid_token", "The token does not say whose it is.")
        groups = _claim(claims, oidc.groups_claim)
        overflowed = groups is None and (claims.get("hasgroups") or _claim(claims, f"_claim_names.{oidc.groups_claim}"))
        name = _first(claims, "email", "preferred_username") or subject
        readable, writable = grants(self._access, frozenset(_texts(groups)))
        return Caller(f"oidc:{subject}", name, readable, writable, _OVERAGE if overflowed else None)


async def _verified_claims(token: bytes, oidc: OidcSettings, keys: SigningKeys) -> dict[str, Any]:
    try:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in _ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        cached = keys.cached()
        claims = _decode(token, header, cached, oidc)
        if claims is None and not any(key.get("kid") == header.get("kid", "") for key in cached):
            claims = _decode(token, header, await keys.fresh(), oidc)
        if claims is None:
            raise jwt.InvalidSignatureError
        # The leeway is for a provider whose clock runs ahead, not for late use.
        if float(claims["exp"]) <= time.time():
            raise jwt.ExpiredSignatureError
    except (jwt.PyJWTError, RecursionError, TypeError, ValueError) as error:
        causes: dict[type, str] = {
            jwt.ExpiredSignatureError: "has expired",
            jwt.InvalidAudienceError: "is for another audience",
            jwt.InvalidIssuerError: "is from another issuer",
        }
        raise Denied(401, "invalid_token", f"The token {causes.get(type(error), 'is not valid')}.") from None
    return claims


def _decode(
    token: bytes, header: dict[str, Any], keys: list[dict[str, Any]], oidc: OidcSettings
) -> dict[str, Any] | None:
    """None if no key signed it."""
    algorithm = header["alg"]
    for key in keys:
        if header.get("kid") in (None, key.get("kid")) and key.get("alg", algorithm) == algorithm:
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    [algorithm],
                    {"require": ["exp", "iss", "aud"]},
                    audience=oidc.audience,
                    issuer=oidc.issuer,
                    leeway=30,
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                continue
    return None


def _claim(claims: Any, path: str) -> Any:
    """A name can hold dots itself, as Auth0's URLs and Keycloak's client IDs do."""
    if not isinstance(claims, dict):
        return None
    if path in claims:
        return claims[path]
    inner = (_claim(value, path[len(name) + 1 :]) for name, value in claims.items() if path.startswith(name + "."))
    return next((value for value in inner if value is not None), None)


def _texts(value: Any) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _first(claims: dict[str, Any], *names: str) -> str | None:
    return next((text for name in names for text in _texts(claims.get(name)) if text), None)
