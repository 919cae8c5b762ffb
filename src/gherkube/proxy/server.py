"""Serves TLS connections in a thread of its own, and hands each request to a function."""

import asyncio
import contextlib
import socket
import ssl
import threading
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import h11

from gherkube.proxy.exchange import Exchange, Peer

T = TypeVar("T")


class Server:
    """An HTTP/1.1 proxy with no credentials of its own: a request goes on with its sender's token.

    Without HTTP/2, cutting a connection hits one request.
    """

    def __init__(
        self,
        api_server: str,
        certificate: tuple[Path, Path],
        ca_pem: str,
        handle: Callable[[Exchange], Awaitable[None]],
    ) -> None:
        self._url, self._handle = urlsplit(api_server), handle
        self._inward = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._inward.load_cert_chain(*certificate)
        self._inward.set_alpn_protocols(["http/1.1"])
        self._outward = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._outward.load_verify_locations(cadata=ca_pem)
        self._listeners: list[asyncio.Server] = []
        self.connections: set[asyncio.Task[Any]] = set()
        """Cancelling one cuts it."""
        self.bug: Exception | None = None
        """What `handle` raised, if anything."""
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="proxy", daemon=True)
        self._thread.start()

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine in the server's thread, and wait for it."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def listen(self, listener: socket.socket) -> None:
        serving = asyncio.start_server(self._serve, sock=listener, ssl=self._inward)
        self._listeners.append(self.call(serving))

    def close(self) -> None:
        async def end() -> None:
            for listener in self._listeners:
                listener.close()
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)

        self.call(end())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client, task = Peer(h11.SERVER, reader, writer), asyncio.current_task()
        assert task is not None
        server: Peer | None = None

        async def upstream() -> Peer:
            nonlocal server
            if server and not server.reuse():
                server.cut()
                server = None
            if server is None:
                address = self._url.hostname, self._url.port
                streams = await asyncio.open_connection(*address, ssl=self._outward)
                server = Peer(h11.CLIENT, *streams)
            return server

        self.connections.add(task)
        try:
            with contextlib.suppress(OSError, h11.RemoteProtocolError, asyncio.CancelledError):
                while client.reuse() and isinstance(head := await client.receive(), h11.Request):
                    if client.http.they_are_waiting_for_100_continue:
                        await client.send(h11.InformationalResponse(status_code=100, headers=[]))
                    await self._handle(Exchange(client, head, await client.read_body(), upstream))
        except Exception as error:  # noqa: BLE001 - raised in the scenario's thread
            self.bug = error
        finally:
            self.connections.discard(task)
            writer.close()
            if server:
                server.cut()
