"""The streams that share one upgraded connection, whether that speaks SPDY or WebSocket."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from gherkube.providers.local.kubelet.server.http import CHUNK

_QUEUED_FRAMES = 64


class Stream:
    """Empty bytes stand for the end, in both directions."""

    def __init__(self, headers: dict[str, str], write: Callable[[bytes], Awaitable[None]]) -> None:
        self.headers, self.write = headers, write
        self._arrived: asyncio.Queue[bytes] = asyncio.Queue(_QUEUED_FRAMES)
        self._is_wanted = True

    async def feed(self, data: bytes) -> None:
        """Waits while the reader is behind, since neither protocol has flow control here."""
        if self._is_wanted:
            await self._arrived.put(data)

    async def read(self) -> bytes:
        return await self._arrived.get()

    async def copy_from(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError):  # a terminal ends in EIO
            while data := await reader.read(CHUNK):
                await self.write(data)

    async def copy_to(self, writer: asyncio.StreamWriter) -> None:
        try:
            with contextlib.suppress(OSError):
                while data := await self.read():
                    writer.write(data)
                    await writer.drain()
                writer.write_eof()
        finally:
            self.discard()

    def discard(self) -> None:
        """Drop what arrives from now on, so that it holds up no other stream."""
        self._is_wanted = False
        while not self._arrived.empty():
            self._arrived.get_nowait()


Opened = asyncio.Queue[Stream]
"""The streams of a connection, as the client opens them."""
