"""An OpenID Connect provider's public keys."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2

from runbook_gateway.server.sign_in.denial import Denied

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
        # Made once, since loading the certificates would hold up the event loop.
        self._client = httpx2.AsyncClient(follow_redirects=True, event_hooks={"request": [self._refuse_plain_http]})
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
            async with asyncio.timeout(_FETCH_SECONDS):
                self._keys = await self._download()
        except (
            httpx2.HTTPError,
            httpx2.InvalidURL,
            TimeoutError,
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
        ) as error:
            logger.warning("The identity provider's keys could not be fetched: %r", error)
            return False
        finally:
            self._tried_at = time.monotonic()
        self._fetched_at = time.monotonic()
        return True

    async def _download(self) -> list[Key]:
        metadata = await self._discover()
        if metadata["issuer"] != self._issuer:
            raise ValueError(f"it calls itself {metadata['issuer']!r}; set auth.oidc.issuer to that")
        response = await self._client.get(metadata["jwks_uri"])
        keys = response.raise_for_status().json()["keys"]
        return [key for key in keys if key.get("use", "sig") == "sig"]

    async def _discover(self) -> dict[str, Any]:
        answers = []
        for url in _metadata_urls(self._issuer):
            response = await self._client.get(url)
            # Some providers answer every address that they do not know with a sign-in page.
            with suppress(ValueError):
                if response.is_success and "jwks_uri" in response.json():
                    return dict(response.json())
            answers.append(f"{url} (HTTP {response.status_code})")
        raise ValueError(f"no metadata with a jwks_uri is at {', '.join(answers)}")

    async def _refuse_plain_http(self, request: httpx2.Request) -> None:
        """Called for redirects too. Only an issuer on loopback may itself use http."""
        if request.url.scheme not in ("https", urlsplit(self._issuer).scheme):
            raise ValueError(f"it leads to {request.url}, which is not https")


def _metadata_urls(issuer: str) -> list[str]:
    """OpenID Connect puts the well-known name after the issuer's path, and RFC 8414 before it."""
    parts = urlsplit(issuer)
    origin = f"{parts.scheme}://{parts.netloc}"
    path = parts.path.rstrip("/")
    urls = []
    for name in ("openid-configuration", "oauth-authorization-server"):
        urls += [f"{origin}{path}/.well-known/{name}", f"{origin}/.well-known/{name}{path}"]
    return list(dict.fromkeys(urls))
