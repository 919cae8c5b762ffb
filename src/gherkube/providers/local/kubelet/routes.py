"""Lets pods reach other clusters' API servers, although a private network has only loopback."""

import contextlib
import socket
import threading
from collections.abc import Callable

from gherkube.providers.local.linux.network import HOST_IP, Address, splice
from gherkube.providers.local.threads import accept_each, in_background

_CONNECT_SECONDS = 10.0


class Routes:
    """Keeps a port on the host's loopback for each other cluster."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._lock = threading.Lock()
        self._relays: dict[Address, socket.socket] = {}
        self._by_cluster: dict[str, Address] = {}

    @property
    def addresses(self) -> list[Address]:
        """Those that a private network must forward to the host."""
        with self._lock:
            return list(self._by_cluster.values())

    def add(self, cluster: str, host: str, port: int) -> socket.socket | None:
        """Route to a cluster. Returns the listener that stands for it, unless it is on loopback."""
        with self._lock:
            relay = None if host == HOST_IP else self._relay((host, port))
            self._by_cluster[cluster] = relay.getsockname() if relay else (host, port)
        self._changed()
        return relay.dup() if relay else None

    def _relay(self, address: Address) -> socket.socket:
        def relay(client: socket.socket) -> None:
            with client, contextlib.suppress(OSError):
                upstream = socket.create_connection(address, _CONNECT_SECONDS)
                upstream.settimeout(None)
                splice(client, upstream)

        if address not in self._relays:
            self._relays[address] = socket.create_server((HOST_IP, 0))
            in_background(accept_each, self._relays[address], relay)
        return self._relays[address]
