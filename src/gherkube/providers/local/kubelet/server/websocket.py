"""Kubernetes' numbered channels over a WebSocket, as the Python and JavaScript clients use them."""

import functools
from collections.abc import Sequence

import wsproto
from wsproto import events

from gherkube.providers.local.kubelet.server.http import CHUNK, Exchange
from gherkube.providers.local.kubelet.server.streams import Opened, Stream

_CLOSE_CHANNEL = 255


class WebSocket:
    """Has a stream for each channel from the start, with the headers that SPDY's would have."""

    def __init__(self, exchange: Exchange, channels: Sequence[dict[str, str]]) -> None:
        self.opened = Opened()
        self._exchange = exchange
        self._socket = wsproto.WSConnection(wsproto.ConnectionType.SERVER)
        self._streams = [
            Stream(headers, functools.partial(self._write, number))
            for number, headers in enumerate(channels)
        ]

    async def accept(self, protocol: str) -> None:
        self._socket.initiate_upgrade_connection(self._exchange.headers, "/")
        list(self._socket.events())
        await self._send(events.AcceptConnection(subprotocol=protocol))
        for stream in self._streams:
            if port := stream.headers.get("port"):
                await stream.write(int(port).to_bytes(2, "little"))
            self.opened.put_nowait(stream)

    async def receive(self) -> None:
        """Return when the client has closed the connection."""
        message = b""
        while data := await self._exchange.reader.read(CHUNK):
            self._socket.receive_data(data)
            for event in self._socket.events():
                if isinstance(event, events.CloseConnection):
                    return
                if isinstance(event, events.Ping):
                    await self._send(event.response())
                elif isinstance(event, events.Message):
                    message += event.data.encode() if isinstance(event.data, str) else event.data
                    if event.message_finished:
                        await self._deliver(message)
                        message = b""

    async def close(self) -> None:
        await self._send(events.CloseConnection(1000))

    async def _deliver(self, message: bytes) -> None:
        if len(message) > 1:
            is_end = message[0] == _CLOSE_CHANNEL
            number, data = (message[1], b"") if is_end else (message[0], message[1:])
            if number < len(self._streams):
                await self._streams[number].feed(data)

    async def _write(self, number: int, data: bytes) -> None:
        if data:
            await self._send(events.BytesMessage(bytes([number]) + data))

    async def _send(self, event: events.Event) -> None:
        await self._exchange.send(self._socket.send(event))
