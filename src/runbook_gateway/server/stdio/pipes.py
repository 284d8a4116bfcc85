"""The SDK's stdin and stdout, on the event loop. Its own take three thread hops for each call."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NamedTuple, cast

from runbook_gateway.server.messages import Message, decode
from runbook_gateway.server.reply_cache import CacheKey, Replayed, ReplyCache
from runbook_gateway.server.stdio.unanswered import Unanswered

MAX_LINE_BYTES = 32 * 1024 * 1024
# Past this, no more requests are taken until the client reads. Roomy, for scripts that ask everything first.
MAX_UNREAD_BYTES = 16 * 1024 * 1024
_MAX_QUEUED_BYTES = 256 * 1024
_TOO_LONG = b'{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"A message may be at most 32 MiB."}}\n'
_LAST_REPLIES_SECONDS = 10
_POLL_SECONDS = 0.01
_OnReplay = Callable[[Replayed], None]


class _Incoming(NamedTuple):
    line: bytes
    message: Message
    cache_key: CacheKey | None


class _Output(asyncio.Protocol):
    def __init__(self) -> None:
        self.has_room = asyncio.Event()
        self.has_room.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.WriteTransport, transport)
        self._transport.set_write_buffer_limits(high=MAX_UNREAD_BYTES)

    def connection_lost(self, exc: Exception | None) -> None:
        self.has_room.set()

    def pause_writing(self) -> None:
        self.has_room.clear()

    def resume_writing(self) -> None:
        self.has_room.set()

    def send(self, line: bytes) -> None:
        if self.is_open:
            self._transport.write(line)

    @property
    def is_open(self) -> bool:
        return not self._transport.is_closing()

    @property
    def has_unread(self) -> bool:
        return self._transport.get_write_buffer_size() > 0


class Pipes(asyncio.Protocol):
    """To the event loop, the reader of stdin. To the SDK, a file to read lines from and to write them to."""

    def __init__(self, output: _Output, cache: ReplyCache, on_replay: _OnReplay) -> None:
        self._output = output
        self._cache = cache
        self._on_replay = on_replay
        self._unfinished_line = bytearray()
        # For the SDK. None marks the end.
        self._queue: asyncio.Queue[_Incoming | None] = asyncio.Queue()
        self._queued_bytes = 0
        self._is_paused = False
        self._unanswered = Unanswered(cache)
        # A handshake can change how the same request is answered.
        self._handshakes = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._input = cast(asyncio.ReadTransport, transport)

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
        if self._queued_bytes > _MAX_QUEUED_BYTES:
            self._is_paused = True
            self._input.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._unfinished_line:
            self._line_received(bytes(self._unfinished_line))
        self._is_paused = False
        self._queue.put_nowait(None)

    def _line_received(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            self._output.send(_TOO_LONG)
            return
        message = decode(line)
        if message.get("method") == "initialize":
            self._handshakes += 1
        incoming = _Incoming(line, message, self._cache.key(message, visibility=None, transport=self._handshakes))
        if not self._replay(incoming):
            self._queue.put_nowait(incoming)
            self._queued_bytes += len(line) + 1

    def _replay(self, incoming: _Incoming) -> bool:
        """Answer from the cache, if that can be done now."""
        if incoming.cache_key is None or not self._output.has_room.is_set():
            return False
        reply = self._cache.get(incoming.cache_key)
        if reply is None:
            return False
        self._output.send(reply.to(incoming.message["id"]))
        self._on_replay(reply.replayed)
        return True

    async def __aiter__(self) -> AsyncIterator[str]:
        while True:
            incoming = await self._next_in_queue()
            if incoming is None:
                break
            self._queued_bytes -= len(incoming.line) + 1
            await self._output.has_room.wait()
            await self._unanswered.wait_for_room()
            self._unanswered.note_from_client(incoming.message, incoming.cache_key)
            yield incoming.line.decode(errors="replace")
        # A script may close its end as soon as it has asked. The SDK would drop the answers.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_REPLIES_SECONDS):
                while self._output.is_open and (self._unanswered.count or self._output.has_unread):
                    await asyncio.sleep(_POLL_SECONDS)

    async def _next_in_queue(self) -> _Incoming | None:
        if self._is_paused and self._queue.empty():
            self._is_paused = False
            self._input.resume_reading()
        return await self._queue.get()

    async def write(self, text: str) -> None:
        line = text.encode()
        self._output.send(line)
        self._unanswered.note_to_client(line)

    async def flush(self) -> None:
        await self._output.has_room.wait()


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
    _, output = await loop.connect_write_pipe(_Output, to_client)
    pipes = Pipes(output, cache, on_replay)
    await loop.connect_read_pipe(lambda: pipes, from_client)
    return pipes


def _is_pipe(descriptor: int) -> bool:
    """Node.js gives its children sockets."""
    mode = os.fstat(descriptor).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
