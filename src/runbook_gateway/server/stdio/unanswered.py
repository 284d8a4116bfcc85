"""The requests on stdio that the SDK has yet to answer."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import to_json

from runbook_gateway.server.messages import Message, decode, is_request, parameter
from runbook_gateway.server.reply_cache import CacheKey, ReplyCache

MAX_AT_ONCE = 64
# A request can be waiting for a later message, such as the operator's answer, so the limit must give way.
_GIVE_WAY_SECONDS = 1


@dataclass(slots=True)
class _Requests:
    """Those with one id. There should be only one."""

    # Where to keep the reply, if anywhere.
    cache_key: CacheKey | None
    count: int = 1


class Unanswered:
    def __init__(self, cache: ReplyCache) -> None:
        self.count = 0
        self._cache = cache
        self._by_id_as_json: dict[bytes, _Requests] = {}
        self._was_answered = asyncio.Event()

    async def wait_for_room(self) -> None:
        if self.count >= MAX_AT_ONCE:
            self._was_answered.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._was_answered.wait(), _GIVE_WAY_SECONDS)

    def note_from_client(self, message: Message, cache_key: CacheKey | None) -> None:
        if message.get("method") == "notifications/cancelled":
            cancelled = self._by_id_as_json.pop(to_json(parameter(message, "requestId")), None)
            if cancelled:
                self.count -= cancelled.count
        # A subscription is answered only when it ends.
        elif is_request(message) and message["method"] != "subscriptions/listen":
            self._add(message["id"], cache_key)

    def _add(self, request_id: int | str, cache_key: CacheKey | None) -> None:
        self.count += 1
        id_as_json = to_json(request_id)
        earlier = self._by_id_as_json.get(id_as_json)
        if earlier:
            earlier.count += 1
            # When two requests share an id, nobody can tell whose reply is whose.
            earlier.cache_key = None
        else:
            self._by_id_as_json[id_as_json] = _Requests(cache_key)

    def note_to_client(self, line: bytes) -> None:
        message = decode(line)
        id_as_json = to_json(message.get("id"))
        # The server's own requests have IDs too.
        if "method" in message or id_as_json not in self._by_id_as_json:
            return
        requests = self._by_id_as_json[id_as_json]
        if requests.cache_key:
            self._cache.put(requests.cache_key, line)
        requests.count -= 1
        if requests.count == 0:
            del self._by_id_as_json[id_as_json]
        self.count -= 1
        self._was_answered.set()
