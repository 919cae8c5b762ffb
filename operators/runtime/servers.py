"""HTTP servers: the plain building block, and admission webhooks on it."""

from __future__ import annotations

import json
import logging
import os
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from operators.runtime.objects import Object

log = logging.getLogger(__name__)


class Response(NamedTuple):
    """An HTTP response."""

    status: int
    body: bytes = b""
    headers: Mapping[str, str] = {}


class Denied(Exception):
    """Raised by a webhook to reject the request, with this text."""


Route = Callable[[str, bytes], Response]
"""From a request's path and body to its answer."""


class _Server(socketserver.ThreadingTCPServer):
    """An HTTP or HTTPS server with a thread per connection."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64
    tls: ssl.SSLContext | None = None

    def finish_request(self, request: Any, client_address: Any) -> None:
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            # The handshake runs here, in the connection's thread, so a slow peer stalls no other.
            with self.tls.wrap_socket(request, server_side=True) if self.tls else request as stream:
                super().finish_request(stream, client_address)
        except OSError as error:
            log.debug("connection from %s ended: %s", client_address, error)


def serve(port: int, route: Route, *, certificates: Path | None = None, host: str = "") -> int:
    """Serves in the background and gives the port. `certificates` contains tls.crt and tls.key.

    It listens on `host`, or else on $BIND_ADDRESS, or else on every address.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                response = route(urlsplit(self.path).path, body)
            except Exception as error:
                log.exception("failed to serve %s", self.path)
                response = Response(500, str(error).encode())
            self.send_response(response.status)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(response.body)))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(response.body)

        do_HEAD = do_POST = do_GET

        def log_message(self, format: str, *args: Any) -> None:
            log.debug(format, *args)

    server = _Server((host or os.environ.get("BIND_ADDRESS", ""), port), Handler)
    if certificates:
        server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.tls.load_cert_chain(certificates / "tls.crt", certificates / "tls.key")
    threading.Thread(target=server.serve_forever, name=f"serve {port}", daemon=True).start()
    return server.server_address[1]


def serve_webhooks(
    port: int, certificates: Path, validators: Mapping[str, Callable[[Object], None]]
) -> int:
    """Each path's validator gets the AdmissionRequest, and raises Denied to reject it."""

    def route(path: str, body: bytes) -> Response:
        if path not in validators:
            return Response(404)
        review = json.loads(body)
        request = review.pop("request")
        review["response"] = {"uid": request["uid"], "allowed": True}
        try:
            validators[path](request)
        except Denied as denial:
            status = {"code": 403, "reason": "Forbidden", "message": str(denial)}
            review["response"].update(allowed=False, status=status)
        return Response(200, json.dumps(review).encode(), {"Content-Type": "application/json"})

    return serve(port, route, certificates=certificates)
