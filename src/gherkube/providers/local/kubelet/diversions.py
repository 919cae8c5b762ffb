"""Leads a pod's API connections to a proxy, for as long as one listens for its ServiceAccount."""

import contextlib
import functools
import socket
import threading
from pathlib import Path

from gherkube.kube.objects import Object, namespace_of
from gherkube.providers.local import rpc
from gherkube.providers.local.kubelet.routes import Routes
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.network import HOST_IP, connect, splice
from gherkube.providers.local.threads import accept_each, in_background


class Diversions:
    """Keeps a port for each proxy. It outlives the proxy, so a killed run strands no pod."""

    def __init__(self, layout: Layout, routes: Routes, api_port: int) -> None:
        self._layout, self._routes, self._api_port = layout, routes, api_port
        self._lock = threading.Lock()
        self._ports: dict[Path, int] = {}

    def api_port_for(self, pod: Object) -> int:
        """Return the port on loopback at which a container that starts now finds the API."""
        account = f"system:serviceaccount:{namespace_of(pod)}:{pod['spec']['serviceAccountName']}"
        if not (proxy := self._layout.proxy_socket(account)).exists():
            return self._api_port
        with self._lock:
            if proxy not in self._ports:
                listener = socket.create_server((HOST_IP, 0))
                in_background(accept_each, listener, functools.partial(self._relay, proxy))
                self._ports[proxy] = listener.getsockname()[1]
                self._routes.add(account, HOST_IP, self._ports[proxy])
            return self._ports[proxy]

    def _relay(self, proxy: Path, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            try:
                upstream = rpc.connect(proxy)
            except OSError:
                upstream = connect(socket.socket(), (HOST_IP, self._api_port))
            splice(client, upstream)
