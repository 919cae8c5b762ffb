"""Connects the streams of `kubectl port-forward` to a pod's ports."""

import asyncio
import contextlib

from gherkube.providers.local.kubelet.real_pod import RealPod
from gherkube.providers.local.kubelet.server.http import Exchange
from gherkube.providers.local.kubelet.server.streams import Opened, Stream
from gherkube.providers.local.kubelet.server.upgrade import is_websocket, serve_streams


async def serve_port_forward(exchange: Exchange, pod: RealPod) -> None:
    ports = [port for each in exchange.query.get("port", []) for port in each.split(",")]
    channels = [
        {"streamtype": kind, "port": port, "requestid": str(index)}
        for index, port in enumerate(ports)
        for kind in ("data", "error")
    ]

    async def work(opened: Opened) -> None:
        """A connection comes as two streams. A WebSocket has one for each port, SPDY any number."""
        halves: dict[str, dict[str, Stream]] = {}
        async with asyncio.TaskGroup() as tasks:
            while not (is_websocket(exchange) and opened.empty()):
                stream = await opened.get()
                pair = halves.setdefault(request := stream.headers["requestid"], {})
                pair[stream.headers["streamtype"]] = stream
                if len(pair) == 2:
                    tasks.create_task(_forward(pod, **halves.pop(request)))

    await serve_streams(exchange, channels, work)


async def _forward(pod: RealPod, data: Stream, error: Stream) -> None:
    port = int(data.headers["port"])
    try:
        reader, writer = await asyncio.open_connection(sock=await asyncio.to_thread(pod.dial, port))
    except OSError as problem:
        data.discard()
        await error.write(f"port {port} of the pod cannot be reached: {problem}".encode())
    else:
        with contextlib.closing(writer):
            sending = asyncio.create_task(data.copy_to(writer))
            await data.copy_from(reader)
            sending.cancel()
    await data.write(b"")
    await error.write(b"")
