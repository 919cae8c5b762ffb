"""How handles talk to the supervisor: a line of JSON each way, over a unix socket."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gherkube.errors import GherkubeError, SetupError

Command = Callable[..., socket.socket | None]

_LONGEST_ADDRESS = 100


class SupervisorGone(SetupError):
    """The supervisor does not answer."""


def listen(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    with _address(path) as address:
        listener.bind(address)
    path.chmod(0o600)
    listener.listen(128)
    return listener


def call(path: Path, command: str, *, timeout: float, **arguments: Any) -> socket.socket | None:
    """Have the supervisor do something, and return the socket that it hands over, if any."""
    data = b""
    handed: list[int] = []
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            with _address(path) as address:
                connection.connect(address)
            connection.sendall(json.dumps([command, arguments]).encode() + b"\n")
            while not data.endswith(b"\n"):
                chunk, descriptors, _, _ = socket.recv_fds(connection, 65536, 1)
                if not chunk:
                    raise ConnectionResetError("it has ended")
                data += chunk
                handed += descriptors
    except OSError as error:
        raise SupervisorGone(f"The local cluster's supervisor does not answer: {error}") from error
    if problem := json.loads(data):
        raise SetupError(problem)
    return socket.socket(fileno=handed[0]) if handed else None


def serve(listener: socket.socket, commands: Mapping[str, Command]) -> None:
    def answer(connection: socket.socket) -> None:
        handed, problem = None, None
        with connection, contextlib.suppress(OSError):
            try:
                with connection.makefile("rb") as lines:
                    command, arguments = json.loads(lines.readline())
                handed = commands[command](**arguments)
            except (GherkubeError, OSError) as error:
                problem = str(error)
            except Exception as error:
                logging.exception("A command failed")
                problem = f"The local cluster's supervisor failed: {error!r}"
            with handed or contextlib.nullcontext():
                reply = json.dumps(problem).encode() + b"\n"
                socket.send_fds(connection, [reply], [handed.fileno()] if handed else [])

    in_background(accept_each, listener, answer)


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
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


@contextlib.contextmanager
def _address(path: Path) -> Iterator[str]:
    """A name for the socket that fits in an address, however deep its directory lies."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{directory}/{path.name}"
    finally:
        os.close(directory)
