"""One small cache of the SDK's own replies, for both transports.

A snapshot never changes, so the same request gets the same bytes but for its JSON-RPC id. Whatever is
unusual about a request makes it a miss, and the SDK then deals with it.
"""

from collections.abc import Hashable
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from cachetools import LRUCache
from pydantic_core import from_json, to_json

from runbook_gateway.catalog.catalog import Visibility
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.server.messages import Message, parameter
from runbook_gateway.tools.table import TOOLS
from runbook_gateway.usage.format import LoggedLookup
from runbook_gateway.usage.lookups import lookup_of

MAX_BYTES = 16 * 1024 * 1024
# Room for the largest notification, however it is escaped.
_MAX_REQUEST_BYTES = 256 * 1024
# What Python needs to hold one entry, besides its bytes.
_ENTRY_BYTES = 1000
_ENVELOPE = {"jsonrpc", "id", "method", "params"}
_PARAMETERS = {"name", "arguments", "_meta"}
_LARGEST_EXACT_NUMBER = 2**53


class CacheKey(NamedTuple):
    snapshot: int
    # Reviews fall due at midnight.
    day: date
    visibility: Visibility
    # What the transport adds: HTTP headers, or the state of the stdio connection.
    transport: Hashable
    params: bytes


class Replayed(NamedTuple):
    """What the logs say of a reply that no handler saw."""

    tool: str
    citation: str | None
    lookup: LoggedLookup | None


class CachedReply:
    """A reply is taken apart only on its first replay, since most are never asked for again."""

    def __init__(self, params: bytes, reply: bytes) -> None:
        self._params = params
        self._reply = reply
        self._size = len(params) + len(reply) + _ENTRY_BYTES

    def to(self, request_id: int | str) -> bytes:
        return b'{"jsonrpc":"2.0","id":' + to_json(request_id) + self._after_id

    def size(self) -> int:
        return self._size

    @cached_property
    def _after_id(self) -> bytes:
        reply = self._reply
        self._reply = b""
        line_end = b"\n" if reply.endswith(b"\n") else b""
        return b',"result":' + to_json(from_json(reply)["result"]) + b"}" + line_end

    @cached_property
    def replayed(self) -> Replayed:
        params = from_json(self._params)
        result = from_json(self.to(0))["result"]["structuredContent"]
        tool = TOOLS[params["name"]]
        lookup = lookup_of(tool.name, params.get("arguments") or {}, result)
        return Replayed(tool.name, tool.citation(result), lookup)


class ReplyCache:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._replies: LRUCache[CacheKey, CachedReply] = LRUCache(MAX_BYTES, getsizeof=CachedReply.size)
        self._newest_snapshot = runtime.snapshot.number
        self._tools: list[str] = []
        if runtime.settings.reply_cache:
            self._tools = [name for name, tool in TOOLS.items() if tool.is_cacheable(runtime.settings)]

    def key(self, request: Message, visibility: Visibility, transport: Hashable) -> CacheKey | None:
        """None for a request whose reply is never kept."""
        if not _is_plain_tool_call(request):
            return None
        params = request["params"]
        if params.get("name") not in self._tools:
            return None
        # An attachment may be an image, which would push out hundreds of readings.
        if parameter(request, "arguments", "file"):
            return None
        if isinstance(params.get("_meta"), dict):
            params = params | {"_meta": _without_marks(params["_meta"])}
        encoded = to_json(params)
        if len(encoded) > _MAX_REQUEST_BYTES:
            return None
        return CacheKey(self._runtime.snapshot.number, date.today(), visibility, transport, encoded)

    def get(self, key: CacheKey) -> CachedReply | None:
        return self._replies.get(key)

    def put(self, key: CacheKey, reply: bytes) -> None:
        """Keeps successes only, since a failure may pass."""
        # Quotes inside JSON strings are escaped, so runbook text cannot imitate this.
        if b'"isError":false' not in reply:
            return
        if key.snapshot > self._newest_snapshot:
            self._newest_snapshot = key.snapshot
            self._replies.clear()
        cached = CachedReply(key.params, reply)
        if cached.size() <= MAX_BYTES:
            self._replies[key] = cached


def _is_plain_tool_call(request: Message) -> bool:
    return (
        request.keys() == _ENVELOPE
        and request["jsonrpc"] == "2.0"
        and request["method"] == "tools/call"
        and _is_plain_id(request["id"])
        and isinstance(request["params"], dict)
        and request["params"].keys() <= _PARAMETERS
    )


def _is_plain_id(value: Any) -> bool:
    """Whether every JSON library spells it the same way."""
    if type(value) is int:
        return abs(value) < _LARGEST_EXACT_NUMBER
    return type(value) is str and value.isascii()


def _without_marks(meta: dict[str, Any]) -> dict[str, Any]:
    """Progress tokens, trace IDs and clients' own marks differ on every call, and we read none of them."""
    return {name: value for name, value in meta.items() if "modelcontextprotocol" in name or not _is_plain_id(value)}
