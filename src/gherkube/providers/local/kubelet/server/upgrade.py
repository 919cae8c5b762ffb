"""Turns a request into streams, by the protocol that its client asks for."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from gherkube.providers.local.kubelet.server.http import BadRequest, Exchange
from gherkube.providers.local.kubelet.server.spdy import Spdy
from gherkube.providers.local.kubelet.server.streams import Opened
from gherkube.providers.local.kubelet.server.websocket import WebSocket

_PROTOCOLS = ("v5.channel.k8s.io", "v4.channel.k8s.io", "portforward.k8s.io")
_GOODBYE_SECONDS = 5.0


def is_websocket(exchange: Exchange) -> bool:
    return "websocket" in map(str.lower, exchange.header("upgrade"))


async def serve_streams(
    exchange: Exchange,
    channels: Sequence[dict[str, str]],
    work: Callable[[Opened], Coroutine[Any, Any, None]],
) -> None:
    """Do the work until it is done or the client leaves. `channels` are those of a WebSocket."""
    connection: Spdy | WebSocket
    if is_websocket(exchange):
        connection, offer = WebSocket(exchange, channels), "sec-websocket-protocol"
    else:
        connection, offer = Spdy(exchange), "x-stream-protocol-version"
    protocol = next((each for each in exchange.header(offer) if each in _PROTOCOLS), None)
    if protocol is None:
        raise BadRequest(f"The local cluster speaks only {', '.join(_PROTOCOLS)}.")
    await connection.accept(protocol)
    receiving = asyncio.create_task(connection.receive())
    working = asyncio.create_task(work(connection.opened))
    await asyncio.wait([receiving, working], return_when=asyncio.FIRST_COMPLETED)
    if working.done():
        working.result()
        await connection.close()
        # If this side closed first, the API server could drop what the client has yet to read.
        await asyncio.wait([receiving], timeout=_GOODBYE_SECONDS)
