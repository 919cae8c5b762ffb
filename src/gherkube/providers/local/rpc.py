"""Calls from a `LocalCluster` to its supervisor: a line of JSON each way, over a Unix socket.

The supervisor of a kept cluster may be of an earlier release, so the commands must not change.
"""

import contextlib
import json
import logging
import os
import socket
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gherkube.errors import GherkubeError, SetupError
from gherkube.providers.local.threads import accept_each, in_background

Command = Callable[..., socket.socket | None]

_LONGEST_ADDRESS = 100


class SupervisorGone(SetupError):
    """The supervisor does not answer."""


def listen(path: Path) -> socket.socket:
    """Listen on a Unix socket that only the user can connect to."""
    listener = socket.socket(socket.AF_UNIX)
    with _address(path) as address:
        listener.bind(address)
    path.chmod(0o600)
    listener.listen(128)
    return listener


def connect(path: Path) -> socket.socket:
    """Connect to a Unix socket, or raise OSError."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        with _address(path) as address:
            connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def call(path: Path, command: str, *, timeout: float, **arguments: Any) -> socket.socket | None:
    """Run a command in the supervisor, and return the socket that it passes back, if any."""
    data = b""
    passed: list[int] = []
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
                passed += descriptors
    except OSError as error:
        raise SupervisorGone(f"The local cluster's supervisor does not answer: {error}") from error
    if problem := json.loads(data):
        raise SetupError(problem)
    return socket.socket(fileno=passed[0]) if passed else None


def serve(listener: socket.socket, commands: Mapping[str, Command]) -> None:
    """Answer calls in the background."""

    def answer(connection: socket.socket) -> None:
        passed, problem = None, None
        with connection, contextlib.suppress(OSError):
            try:
                with connection.makefile("rb") as lines:
                    command, arguments = json.loads(lines.readline())
                passed = commands[command](**arguments)
            except (GherkubeError, OSError) as error:
                problem = str(error)
            except Exception as error:
                logging.exception("A command failed")
                problem = f"The local cluster's supervisor failed: {error!r}"
            with passed or contextlib.nullcontext():
                reply = json.dumps(problem).encode() + b"\n"
                socket.send_fds(connection, [reply], [passed.fileno()] if passed else [])

    in_background(accept_each, listener, answer)


@contextlib.contextmanager
def _address(path: Path) -> Iterator[str]:
    """Give a name for the socket that fits in an address, however long its path is."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    directory = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{directory}/{path.name}"
    finally:
        os.close(directory)
