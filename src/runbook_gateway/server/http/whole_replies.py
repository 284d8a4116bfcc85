"""Sending a reply's headers and its body in one write.

uvicorn writes them apart. A proxy that has the headers no longer retries, so a replica that died between the two
would fail a request that another replica could have answered.
"""

import asyncio


class WholeReply:
    """Stands in for the transport, for one reply. It has only the methods that uvicorn's replies use."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._has_begun = False
        self._held = b""

    def write(self, data: bytes) -> None:
        if self._has_begun:
            self._transport.write(self._held + data)
            self._held = b""
        else:
            self._has_begun = True
            self._held = data
            # In case no body follows at once.
            self._loop.call_soon(self._send_held)

    def _send_held(self) -> None:
        if self._held and not self._transport.is_closing():
            self.write(b"")

    def close(self) -> None:
        self._send_held()
        self._transport.close()

    def is_closing(self) -> bool:
        return self._transport.is_closing()
