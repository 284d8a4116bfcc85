"""One small cache of the SDK's own replies, for both transports.

A snapshot never changes, so the same request gets the same bytes but for its JSON-RPC id. Whatever is
unusual about a request makes it a miss, and the SDK then deals with it.
"""

from collections import OrderedDict
from collections.abc import Hashable
from datetime import date
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from runbook_gateway.catalog.catalog import Visibility
from runbook_gateway.runtime.runtime import Runtime
from runbook_gateway.tools.table import TOOLS

MAX_BYTES = 16 * 1024 * 1024
_MAX_REQUEST_BYTES = 8192
_ENVELOPE = {"jsonrpc", "id", "method", "params"}
_PARAMETERS = {"name", "arguments", "_meta"}


class Key(NamedTuple):
    snapshot: int
    day: date
    visibility: Visibility
    # What the transport adds: HTTP headers, or the state of the stdio connection.
    transport: Hashable
    params: bytes


class Reply(NamedTuple):
    after_id: bytes
    tool: str | None
    citation: str | None

    def to(self, request_id: int | str) -> bytes:
        return _opening(request_id) + self.after_id


def _opening(request_id: int | str) -> bytes:
    return b'{"jsonrpc":"2.0","id":' + to_json(request_id)


def decode(message: bytes) -> dict[str, Any]:
    """Empty unless `message` is a JSON object."""
    try:
        decoded = from_json(message)
    except ValueError:
        return {}
    return decoded if isinstance(decoded, dict) else {}


def is_plain_id(value: Any) -> bool:
    return (type(value) is int and abs(value) < 2**53) or (type(value) is str and value.isascii())


class ReplyCache:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._replies: OrderedDict[Key, Reply] = OrderedDict()
        self._size = 0
        self._tools = [name for name, tool in TOOLS.items() if tool.is_cacheable(runtime.settings)]

    def key(self, request: dict[str, Any], visibility: Visibility, transport: Hashable) -> Key | None:
        params = request.get("params")
        if not (self._runtime.settings.reply_cache and request.keys() == _ENVELOPE and isinstance(params, dict)):
            return None
        if (request["jsonrpc"], request["method"]) != ("2.0", "tools/call") or not is_plain_id(request["id"]):
            return None
        if params.get("name") not in self._tools or not params.keys() <= _PARAMETERS:
            return None
        if isinstance(meta := params.get("_meta"), dict):
            # Progress tokens, trace IDs and clients' own marks differ on every call, and we read none of them.
            kept = {k: v for k, v in meta.items() if "modelcontextprotocol" in k or not is_plain_id(v)}
            params = params | {"_meta": kept}
        encoded = to_json(params)
        if len(encoded) > _MAX_REQUEST_BYTES:
            return None
        return Key(self._runtime.snapshot.number, date.today(), visibility, transport, encoded)

    def get(self, key: Key) -> Reply | None:
        if reply := self._replies.get(key):
            self._replies.move_to_end(key)
        return reply

    def put(
        self, key: Key, request_id: int | str, reply: bytes, tool: str | None = None, citation: str | None = None
    ) -> None:
        """Keeps successes only, since a failure may pass."""
        opening = _opening(request_id)
        # Quotes inside JSON strings are escaped, so runbook text cannot imitate this.
        if not reply.startswith(opening + b',"result":') or b'"isError":false' not in reply or key in self._replies:
            return
        self._replies[key] = Reply(reply[len(opening) :], tool, citation)
        self._size += _weight(key, self._replies[key])
        while self._replies and (self._size > MAX_BYTES or next(iter(self._replies)).snapshot < key.snapshot):
            self._size -= _weight(*self._replies.popitem(last=False))


def _weight(key: Key, reply: Reply) -> int:
    return len(key.params) + len(reply.after_id) + 1000
