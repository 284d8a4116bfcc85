"""From a bearer token to a caller: static tokens, and JWTs from an OpenID Connect provider."""

import hashlib
import time
from dataclasses import replace
from typing import Any

import jwt
from cachetools import TTLCache

from runbook_gateway.server.sign_in.claims import Claims, caller_from
from runbook_gateway.server.sign_in.denial import Denied
from runbook_gateway.server.sign_in.signing_keys import Key, SigningKeys
from runbook_gateway.settings import AccessRule, AuthSettings, OidcSettings, StaticToken
from runbook_gateway.tools.access import Caller, grants

# Asymmetric only: with HS256, the provider's public key would pass as a shared secret.
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_REMEMBER_SECONDS = 60
_MAX_REMEMBERED = 10_000
# For a provider whose clock runs ahead of ours.
_LEEWAY_SECONDS = 30
_EXPIRED = "The token has expired."
_CAUSES: dict[type, str] = {
    jwt.ExpiredSignatureError: _EXPIRED,
    jwt.InvalidIssuerError: "The token is from another issuer.",
}
_Rules = tuple[AccessRule, ...] | None


class SignIn:
    def __init__(self, auth: AuthSettings, access: _Rules) -> None:
        self._by_digest = {bytes.fromhex(token.sha256): _holder_of(token, access) for token in auth.tokens}
        self._provider = _Provider(auth.oidc, access) if auth.oidc else None

    async def caller(self, authorization: str) -> Caller:
        """Raises Denied."""
        scheme, _, rest = authorization.encode("latin-1").partition(b" ")
        token = rest.strip()
        if scheme.lower() != b"bearer" or not token:
            raise Denied("unauthorized", "Sign in: send a bearer token in the Authorization header.")
        digest = hashlib.sha256(token).digest()
        if digest in self._by_digest:
            return self._by_digest[digest]
        if self._provider is None:
            raise Denied("invalid_token", "The token is not known here.")
        return await self._provider.caller(token, digest)


def _holder_of(token: StaticToken, access: _Rules) -> Caller:
    granted = grants(access, frozenset(token.groups))
    return Caller(f"token:{token.name}", token.name, granted.readable, granted.writable, is_signed_in=True)


class _Provider:
    def __init__(self, oidc: OidcSettings, access: _Rules) -> None:
        self._oidc = oidc
        self._access = access
        self._keys = SigningKeys(oidc.issuer)
        # A signature check costs more than a read, so its outcome is remembered for a short while.
        self._remembered: TTLCache[bytes, Caller] = TTLCache(_MAX_REMEMBERED, _REMEMBER_SECONDS)

    async def caller(self, token: bytes, digest: bytes) -> Caller:
        caller = self._remembered.get(digest)
        if caller is None:
            claims = await self._verified_claims(token)
            caller = replace(caller_from(claims, self._oidc, self._access), expires_at=float(claims["exp"]))
            self._remembered[digest] = caller
        # With no leeway: that is not for late use.
        if caller.expires_at <= time.time():
            raise Denied("invalid_token", _EXPIRED)
        return caller

    async def _verified_claims(self, token: bytes) -> Claims:
        try:
            header = jwt.get_unverified_header(token)
            if header.get("alg") not in _ALGORITHMS:
                raise jwt.InvalidAlgorithmError
            cached = self._keys.cached()
            claims = self._decode(token, header, cached)
            names_a_known_key = any(key.get("kid") == header.get("kid", "") for key in cached)
            if claims is None and not names_a_known_key:
                claims = self._decode(token, header, await self._keys.fresh())
            if claims is None:
                raise jwt.InvalidSignatureError
        except (jwt.PyJWTError, RecursionError, TypeError, ValueError) as error:
            raise Denied("invalid_token", _CAUSES.get(type(error), "The token is not valid.")) from None
        return claims

    def _decode(self, token: bytes, header: dict[str, Any], keys: list[Key]) -> Claims | None:
        """None if no key signed it."""
        algorithm = header["alg"]
        for key in keys:
            is_named = header.get("kid") in (None, key.get("kid"))
            if not is_named or key.get("alg", algorithm) != algorithm:
                continue
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    algorithms=[algorithm],
                    # `caller_from` checks the audience, which not every provider puts in `aud`.
                    options={"require": ["exp", "iss"], "verify_aud": False},
                    issuer=self._oidc.issuer,
                    leeway=_LEEWAY_SECONDS,
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError, jwt.PyJWKError):
                continue
        return None
