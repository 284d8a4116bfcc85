"""An OpenID Connect provider's public keys."""

import asyncio
import logging
import math
import time
from typing import Any

import httpx2

from runbook_gateway.server.denial import Denied

logger = logging.getLogger(__name__)
# A JSON Web Key.
Key = dict[str, Any]
_FRESH_SECONDS = 300
_USABLE_SECONDS = 24 * 3600
_FETCH_GAP_SECONDS = 1
_FETCH_SECONDS = 5


class SigningKeys:
    """Cached. Unknown keys make us look again, but only once a second."""

    def __init__(self, issuer: str) -> None:
        self._issuer = issuer
        self._keys: list[Key] = []
        self._fetched_at = -math.inf
        self._tried_at = -math.inf
        self._fetching: asyncio.Task[bool] | None = None

    def cached(self) -> list[Key]:
        age = time.monotonic() - self._fetched_at
        if age > _FRESH_SECONDS:
            self._start_fetch()
        return self._keys if age < _USABLE_SECONDS else []

    async def fresh(self) -> list[Key]:
        """Raises Denied."""
        # Shielded, because other requests may be waiting for the same fetch.
        has_fetched = await asyncio.shield(self._start_fetch())
        if not has_fetched:
            raise Denied("unavailable", "The identity provider cannot be reached, so the token cannot be checked.")
        return self._keys

    def _start_fetch(self) -> asyncio.Task[bool]:
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch())
        return self._fetching

    async def _fetch(self) -> bool:
        await asyncio.sleep(max(0, self._tried_at + _FETCH_GAP_SECONDS - time.monotonic()))
        try:
            async with asyncio.timeout(_FETCH_SECONDS), httpx2.AsyncClient() as client:
                self._keys = await self._download(client)
        except (httpx2.HTTPError, TimeoutError, ValueError, KeyError, TypeError, AttributeError) as error:
            logger.warning("The identity provider's keys could not be fetched: %r", error)
            return False
        finally:
            self._tried_at = time.monotonic()
        self._fetched_at = time.monotonic()
        return True

    async def _download(self, client: httpx2.AsyncClient) -> list[Key]:
        response = await client.get(self._issuer.rstrip("/") + "/.well-known/openid-configuration")
        if response.status_code == 404:
            response = await client.get(self._issuer.rstrip("/") + "/.well-known/oauth-authorization-server")
        metadata = response.raise_for_status().json()
        if metadata["issuer"] != self._issuer:
            raise ValueError(f"it calls itself {metadata['issuer']!r}; set auth.oidc.issuer to that")
        if not metadata["jwks_uri"].startswith(("https:", self._issuer.partition("/")[0])):
            raise ValueError("its jwks_uri is not https")
        response = await client.get(metadata["jwks_uri"])
        keys = response.raise_for_status().json()["keys"]
        return [key for key in keys if key.get("use", "sig") == "sig"]
