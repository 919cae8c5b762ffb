"""Sends an HTTP GET over a socket that is already connected to a pod."""

import contextlib
import http.client
import socket
import ssl
from collections.abc import Mapping
from urllib.parse import quote

_LARGEST_BODY = 64 * 2**20


def http_get(
    connection: socket.socket,
    port: int,
    path: str,
    *,
    tls: bool,
    timeout: float,
    headers: Mapping[str, str] | None = None,
) -> tuple[int, str]:
    """Return the status and body, or raise OSError. Like a kubelet, it verifies no certificate."""
    with connection, contextlib.closing(http.client.HTTPConnection("localhost", port)) as client:
        connection.settimeout(timeout)
        client.sock = connection
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
            client.sock = context.wrap_socket(connection)
        try:
            target = quote("/" + path.removeprefix("/"), safe="/?&=%:+,;@")
            client.request("GET", target, headers=headers or {})
            response = client.getresponse()
            return response.status, response.read(_LARGEST_BODY).decode(errors="replace")
        except http.client.HTTPException as error:
            raise ConnectionError(f"no HTTP answer: {error!r}") from error
