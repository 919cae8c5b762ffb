"""One HTTP/1.1 request on its way through the proxy, and its response. Bodies pass unchanged."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import h11

Headers = Iterable[tuple[bytes, bytes]]

_CHUNK = 2**16
_FRAMING = (b"content-length", b"transfer-encoding")
# Without compression, a reply can be read on its way.
_NOT_FORWARDED = (*_FRAMING, b"accept-encoding", b"expect")


class Peer:
    """One end of an HTTP connection."""

    def __init__(
        self,
        role: type[h11.CLIENT] | type[h11.SERVER],
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.http = h11.Connection(role, max_incomplete_event_size=2**20)
        self.reader, self.writer = reader, writer

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(_CHUNK))
        return event

    async def next_part(self) -> bytes | None:
        """Return the next part of a body, or None at its end."""
        event = await self.receive()
        return bytes(event.data) if isinstance(event, h11.Data) else None

    async def read_body(self) -> bytes:
        parts = []
        while (part := await self.next_part()) is not None:
            parts.append(part)
        return b"".join(parts)

    async def send(self, *events: h11.Event) -> None:
        self.writer.write(b"".join(self.http.send(event) or b"" for event in events))
        await self.writer.drain()

    def reuse(self) -> bool:
        """Get ready for the next request, if the connection can take one."""
        if self.http.our_state is h11.DONE and self.http.their_state is h11.DONE:
            self.http.start_next_cycle()
        return self.http.our_state is h11.IDLE and not self.reader.at_eof()

    def cut(self) -> None:
        self.writer.transport.abort()


@dataclass(frozen=True)
class Reply:
    """A whole response."""

    status: int
    headers: Headers
    body: bytes


class Exchange:
    """A request that has arrived whole. Answer it with `send` or `stream`, or else it is cut."""

    def __init__(
        self,
        client: Peer,
        request: h11.Request,
        body: bytes,
        upstream: Callable[[], Awaitable[Peer]],
    ) -> None:
        self._client, self._request, self._upstream = client, request, upstream
        self.method, self.target = request.method.decode(), request.target.decode()
        self.body = body

    async def fetch(self) -> Reply:
        """Forward the request, and return the response without passing it on."""
        server, head = await self._forward()
        return Reply(head.status_code, head.headers.raw_items(), await server.read_body())

    async def send(self, reply: Reply) -> None:
        headers = [(n, v) for n, v in reply.headers if n.lower() not in _FRAMING]
        headers.append((b"Content-Length", str(len(reply.body)).encode()))
        head = h11.Response(status_code=reply.status, headers=headers)
        await self._client.send(head, h11.Data(reply.body), h11.EndOfMessage())

    async def stream(
        self, passes: Callable[[bytes], bool] = lambda _: True, end: asyncio.Event | None = None
    ) -> None:
        """Forward the request, and pass on each part of the response as it comes, until `end`."""
        server, head = await self._forward()
        client, headers = self._client, head.headers.raw_items()
        await client.send(type(head)(status_code=head.status_code, headers=headers))
        if head.status_code == 101:
            await _first_of(_tunnel(client, server), _tunnel(server, client))
            return

        async def pump() -> None:
            while (part := await server.next_part()) is not None:
                if head.status_code != 200 or passes(part):
                    await client.send(h11.Data(part))

        async def hang_up() -> None:
            await client.reader.read(1)  # no Kubernetes client sends ahead of a response
            raise ConnectionResetError

        await _first_of(pump(), hang_up(), (end or asyncio.Event()).wait())
        await client.send(h11.EndOfMessage())

    async def _forward(self) -> tuple[Peer, h11.Response | h11.InformationalResponse]:
        given = self._request.headers.raw_items()
        headers = [(n, v) for n, v in given if n.lower() not in _NOT_FORWARDED]
        if self.body or self.method != "GET":
            headers.append((b"Content-Length", str(len(self.body)).encode()))
        server = await self._upstream()
        request = h11.Request(method=self.method, target=self.target, headers=headers)
        await server.send(request, h11.Data(self.body), h11.EndOfMessage())
        while True:
            head = await server.receive()
            if not isinstance(head, h11.Response | h11.InformationalResponse):
                raise ConnectionResetError
            if head.status_code >= 200 or head.status_code == 101:
                return server, head


async def _tunnel(source: Peer, sink: Peer) -> None:
    sink.writer.write(source.http.trailing_data[0])
    while data := await source.reader.read(_CHUNK):
        sink.writer.write(data)
        await sink.writer.drain()


async def _first_of(*work: Awaitable[object]) -> None:
    """Run all until one ends, and raise what that one raised."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()
