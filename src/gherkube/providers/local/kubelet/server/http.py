"""One HTTP request of the API server, and its response."""

import asyncio
from collections.abc import Sequence
from urllib.parse import parse_qs, unquote, urlsplit

import h11

CHUNK = 2**16


class BadRequest(Exception):
    """The API server shows its message to the user."""


class Exchange:
    """Reads a request. After `switch`, `reader` and `writer` speak the new protocol."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.path: list[str] = []
        self.query: dict[str, list[str]] = {}
        self.headers: list[tuple[bytes, bytes]] = []
        self._http = h11.Connection(h11.SERVER)

    async def read(self) -> None:
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Request):
                url = urlsplit(event.target.decode())
                self.path = [unquote(part) for part in url.path.strip("/").split("/")]
                self.query = parse_qs(url.query, keep_blank_values=True)
                self.headers = list(event.headers)
            elif event is h11.NEED_DATA:
                self._http.receive_data(await self.reader.read(CHUNK))
            elif isinstance(event, h11.ConnectionClosed):
                raise ConnectionResetError

    def value(self, name: str) -> str | None:
        return self.query.get(name, [None])[0]

    def is_set(self, name: str) -> bool:
        return self.value(name) in ("1", "true")

    def header(self, name: str) -> list[str]:
        """Each value of a header, whether it is repeated or has commas."""
        values = (value.decode() for key, value in self.headers if key.decode() == name)
        return [part.strip() for value in values for part in value.split(",")]

    async def begin(self, status: int = 200) -> None:
        headers = [("Content-Type", "text/plain"), ("Connection", "close")]
        await self._send(h11.Response(status_code=status, headers=headers))

    async def write(self, data: bytes) -> None:
        await self._send(h11.Data(data))

    async def end(self) -> None:
        await self._send(h11.EndOfMessage())

    async def switch(self, headers: Sequence[tuple[str, str]]) -> None:
        headers = [("Connection", "Upgrade"), *headers]
        reason = b"Switching Protocols"
        await self._send(h11.InformationalResponse(status_code=101, headers=headers, reason=reason))

    async def send(self, data: bytes) -> None:
        """Write bytes as they are."""
        self.writer.write(data)
        await self.writer.drain()

    async def _send(self, event: h11.Event) -> None:
        await self.send(self._http.send(event) or b"")
