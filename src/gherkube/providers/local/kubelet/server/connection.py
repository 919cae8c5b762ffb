"""Answers one connection of the API server."""

import asyncio
import contextlib
import socket
import ssl
from collections.abc import Callable

from gherkube.providers.local.kubelet.container import Container
from gherkube.providers.local.kubelet.node import Node
from gherkube.providers.local.kubelet.real_pod import RealPod
from gherkube.providers.local.kubelet.server.execute import serve_exec
from gherkube.providers.local.kubelet.server.http import BadRequest, Exchange
from gherkube.providers.local.kubelet.server.logs import serve_log
from gherkube.providers.local.kubelet.server.port_forward import serve_port_forward
from gherkube.providers.local.kubelet.simulated_pod import SimulatedPod

FindPod = Callable[[str, str], SimulatedPod | RealPod | None]

_SIMULATED = "is simulated, so nothing runs in it. Give its image a `command` in gherkube.yaml."


def serve(connection: socket.socket, node: Node, find_pod: FindPod) -> None:
    """Return when the connection has ended. Only the API server has the client certificate."""
    plane = node.layout.plane
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=plane / "ca.crt")
    context.load_cert_chain(plane / "serving.crt", plane / "serving.key")
    context.verify_mode = ssl.CERT_REQUIRED

    async def answer() -> None:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        transport, protocol = await loop.connect_accepted_socket(
            lambda: asyncio.StreamReaderProtocol(reader), connection, ssl=context
        )
        exchange = Exchange(reader, asyncio.StreamWriter(transport, protocol, reader, loop))
        try:
            await exchange.read()
            await _route(exchange, node, find_pod)
        except BadRequest as error:
            await exchange.begin(400)
            await exchange.write(str(error).encode())
            await exchange.end()
        finally:
            exchange.writer.close()
            await exchange.writer.wait_closed()

    with contextlib.suppress(OSError):
        asyncio.run(answer())


async def _route(exchange: Exchange, node: Node, find_pod: FindPod) -> None:
    match exchange.path:
        case ["containerLogs", namespace, pod, name]:
            await serve_log(exchange, _container(_real(find_pod, namespace, pod), name))
        case ["exec", namespace, pod, name]:
            container = _container(_real(find_pod, namespace, pod), name)
            await serve_exec(exchange, container, node.children)
        case ["portForward", namespace, pod]:
            await serve_port_forward(exchange, _real(find_pod, namespace, pod))
        case _:
            raise BadRequest("The local cluster's kubelet serves only logs, exec and port-forward.")


def _real(find_pod: FindPod, namespace: str, name: str) -> RealPod:
    pod = find_pod(namespace, name)
    if not isinstance(pod, RealPod):
        raise BadRequest(f'Pod "{name}" {_SIMULATED if pod else "has not started."}')
    return pod


def _container(pod: RealPod, name: str) -> Container:
    if name not in pod.containers:
        raise BadRequest(f'Container "{name}" {_SIMULATED}')
    return pod.containers[name]
