"""The SDK's stdin and stdout, on the event loop. Its own take three thread hops for each call."""

import asyncio
import os
import re
import stat
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass

from pydantic_core import to_json

from runbook_gateway.server.messages import Message, decode, parameter
from runbook_gateway.server.reply_cache import CacheKey, Replayed, ReplyCache

MAX_LINE_BYTES = 32 * 1024 * 1024
_REPLY_ID = re.compile(rb'\{"jsonrpc":"2\.0","id":(?P<id>-?\d+|"(?:[^"\\]|\\.)*"),"(?:result|error)"')
_TOO_LONG = b'{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"A message may be at most 32 MiB."}}\n'
_LAST_REPLIES_SECONDS = 10
_POLL_SECONDS = 0.01
_OnReplay = Callable[[Replayed], None]


@dataclass(slots=True)
class _Unanswered:
    """The requests with one id that the SDK has yet to answer. There should be only one."""

    request_id: int | str
    # Where to keep the reply, if anywhere.
    cache_key: CacheKey | None
    count: int = 1


class Pipes(asyncio.Protocol):
    def __init__(self, output: asyncio.WriteTransport, cache: ReplyCache, on_replay: _OnReplay) -> None:
        self._output = output
        self._cache = cache
        self._on_replay = on_replay
        self._unfinished_line = bytearray()
        # For the SDK. None marks the end.
        self._lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        # By the id, as JSON.
        self._unanswered: dict[bytes, _Unanswered] = {}
        # A handshake can change how the same request is answered.
        self._handshakes = 0

    def data_received(self, data: bytes) -> None:
        *lines, rest = data.split(b"\n")
        for line in lines:
            if self._unfinished_line:
                line = bytes(self._unfinished_line + line)
                self._unfinished_line.clear()
            self._line_received(line)
        # Once it is too long, the rest of a line is dropped.
        if len(self._unfinished_line) <= MAX_LINE_BYTES:
            self._unfinished_line += rest

    def connection_lost(self, exc: Exception | None) -> None:
        if self._unfinished_line:
            self.data_received(b"\n")
        self._lines.put_nowait(None)

    def _line_received(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            self._output.write(_TOO_LONG)
            return
        message = decode(line)
        key = self._cache.key(message, visibility=None, transport=self._handshakes)
        reply = self._cache.get(key) if key else None
        if reply:
            self._output.write(reply.to(message["id"]))
            self._on_replay(reply.replayed)
            return
        self._track(message, key)
        self._lines.put_nowait(line)

    def _track(self, message: Message, key: CacheKey | None) -> None:
        method = message.get("method")
        if method == "initialize":
            self._handshakes += 1
        if method == "notifications/cancelled":
            self._unanswered.pop(to_json(parameter(message, "requestId")), None)
        elif _expects_prompt_reply(message):
            self._await_reply(message["id"], key)

    def _await_reply(self, request_id: int | str, key: CacheKey | None) -> None:
        id_as_json = to_json(request_id)
        earlier = self._unanswered.get(id_as_json)
        if earlier:
            earlier.count += 1
            # When two requests share an id, nobody can tell whose reply is whose.
            earlier.cache_key = None
        else:
            self._unanswered[id_as_json] = _Unanswered(request_id, key)

    async def __aiter__(self) -> AsyncIterator[str]:
        while True:
            line = await self._lines.get()
            if line is None:
                break
            yield line.decode(errors="replace")
        # A script may close its end as soon as it has asked. The SDK would drop the answers.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_REPLIES_SECONDS):
                while self._owes_replies():
                    await asyncio.sleep(_POLL_SECONDS)

    def _owes_replies(self) -> bool:
        if self._output.is_closing():
            return False
        return bool(self._unanswered) or self._output.get_write_buffer_size() > 0

    async def write(self, text: str) -> None:
        data = text.encode()
        if not self._output.is_closing():
            self._output.write(data)
        reply = _REPLY_ID.match(data)
        if reply and reply["id"] in self._unanswered:
            self._note_reply(reply["id"], data)

    def _note_reply(self, id_as_json: bytes, reply: bytes) -> None:
        request = self._unanswered[id_as_json]
        if request.cache_key:
            self._cache.put(request.cache_key, request.request_id, reply)
        request.count -= 1
        if request.count == 0:
            del self._unanswered[id_as_json]

    async def flush(self) -> None:
        """The transport sends as soon as it can."""


def _expects_prompt_reply(message: Message) -> bool:
    is_request = "method" in message and type(message.get("id")) in (int, str)
    return is_request and message["method"] != "subscriptions/listen"


async def open_pipes(cache: ReplyCache, on_replay: _OnReplay) -> Pipes | None:
    """None where the event loop cannot watch stdin and stdout: files, terminals and Windows."""
    stdin = sys.stdin.fileno()
    stdout = sys.stdout.fileno()
    if sys.platform == "win32" or not _is_pipe(stdin) or not _is_pipe(stdout):
        return None
    from_client = os.fdopen(os.dup(stdin), "rb", buffering=0)
    to_client = os.fdopen(os.dup(stdout), "wb", buffering=0)
    # From here on, a stray print goes to stderr and cannot break the protocol.
    os.dup2(sys.stderr.fileno(), stdout)
    loop = asyncio.get_running_loop()
    output, _ = await loop.connect_write_pipe(asyncio.Protocol, to_client)
    pipes = Pipes(output, cache, on_replay)
    await loop.connect_read_pipe(lambda: pipes, from_client)
    return pipes


def _is_pipe(descriptor: int) -> bool:
    """Node.js gives its children sockets."""
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
