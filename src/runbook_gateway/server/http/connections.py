"""Limits on HTTP connections. uvicorn's own cover only the pause between two requests."""

import asyncio
import sys
from typing import Any, ClassVar, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from runbook_gateway.server.http.whole_replies import WholeReply

# To send a whole request, or to read some more of a reply.
CLIENT_SECONDS = 15
MAX_HEADER_BYTES = 64 * 1024
MAX_CONNECTIONS = 10_000
# For Git, the watcher and the stores.
_DESCRIPTORS_FOR_OUR_OWN_USE = 256


def room_for_connections() -> int:
    """How many connections this process can hold, after asking the system for enough file descriptors."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    wanted = MAX_CONNECTIONS + _DESCRIPTORS_FOR_OUR_OWN_USE
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if ceiling != resource.RLIM_INFINITY:
        wanted = min(wanted, ceiling)
    if allowed != resource.RLIM_INFINITY and allowed < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))
    return max(wanted - _DESCRIPTORS_FOR_OUR_OWN_USE, wanted // 2)


class LimitedConnection(HttpToolsProtocol):
    """Closed if its client keeps us waiting."""

    room: ClassVar[int] = MAX_CONNECTIONS
    # The connections that are waiting for a request or the rest of one, longest first, with their deadlines.
    _waiting: ClassVar[dict["LimitedConnection", asyncio.TimerHandle]] = {}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._is_in_headers = False
        self._header_bytes = 0
        self._reading_deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._start_waiting()
        if len(self.connections) > self.room:
            # So silent connections cannot keep a real caller out. If all the others are at work, it is this one.
            longest_silent = next(iter(self._waiting))
            longest_silent._give_up()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        self._cancel_reading_deadline()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._start_waiting()
        super().data_received(data)
        if self._is_in_headers:
            self._header_bytes += len(data)
            if self._header_bytes > MAX_HEADER_BYTES:
                self.send_400_response("A request's headers may be at most 64 KiB.")

    def on_message_begin(self) -> None:
        self._start_waiting()
        self._is_in_headers = True
        self._header_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._is_in_headers = False
        super().on_headers_complete()
        self.cycle.transport = cast(asyncio.Transport, WholeReply(self.transport, self.loop))

    def on_message_complete(self) -> None:
        # If it was refused before its body came, the body has stopped uvicorn's keep-alive timer. Ours must run on.
        if not self.cycle.response_complete:
            self._stop_waiting()
        super().on_message_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._expect_reading()

    def resume_writing(self) -> None:
        super().resume_writing()
        self._cancel_reading_deadline()

    def _start_waiting(self) -> None:
        if self not in self._waiting:
            self._waiting[self] = self.loop.call_later(CLIENT_SECONDS, self._give_up)

    def _stop_waiting(self) -> None:
        deadline = self._waiting.pop(self, None)
        if deadline:
            deadline.cancel()

    def _expect_reading(self) -> None:
        unread = self.transport.get_write_buffer_size()
        self._reading_deadline = self.loop.call_later(CLIENT_SECONDS, self._check_reading, unread)

    def _check_reading(self, unread_before: int) -> None:
        if self.transport.get_write_buffer_size() < unread_before:
            self._expect_reading()
        else:
            self._give_up()

    def _cancel_reading_deadline(self) -> None:
        if self._reading_deadline:
            self._reading_deadline.cancel()

    def _give_up(self) -> None:
        self._stop_waiting()
        if self.transport.get_write_buffer_size():
            # Closing would wait for the client to read.
            self.transport.abort()
        else:
            self.transport.close()
