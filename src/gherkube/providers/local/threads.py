"""Daemon threads, for background work and for serving connections."""

import socket
import threading
from collections.abc import Callable


def accept_each(listener: socket.socket, handle: Callable[[socket.socket], None]) -> None:
    """Give each connection a thread, until the listener is shut down."""
    with listener:
        while True:
            try:
                in_background(handle, listener.accept()[0])
            except ConnectionAbortedError:
                continue
            except OSError:
                return


def in_background(work: Callable[..., object], *arguments: object) -> threading.Thread:
    """Call a function in a new daemon thread."""
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
