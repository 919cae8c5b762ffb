"""Where the API server is, and how to prove who we are."""

from __future__ import annotations

import base64
import http.client
import os
import socket
import ssl
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from operators.runtime.objects import Object

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")


@dataclass(frozen=True)
class Connection:
    """The API server's address, and the credentials for it."""

    host: str
    port: int
    tls: ssl.SSLContext
    token: Callable[[], str]
    """Asked at each request, since the kubelet rotates the token's file."""
    namespace: str

    def open(self, timeout: float) -> http.client.HTTPSConnection:
        https = http.client.HTTPSConnection(self.host, self.port, timeout=timeout, context=self.tls)
        https.connect()
        # Headers and body are sent apart; Nagle's algorithm would hold the body for 40 ms.
        https.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return https


def find_connection() -> Connection:
    """A pod that runs as a plain process gets KUBECONFIG in place of the mounted account."""
    if path := os.environ.get("KUBECONFIG"):
        return from_kubeconfig(Path(path))
    if "KUBERNETES_SERVICE_HOST" not in os.environ:
        raise SystemExit("no cluster: run in a pod, or set KUBECONFIG")
    return Connection(
        host=os.environ["KUBERNETES_SERVICE_HOST"],
        port=int(os.environ["KUBERNETES_SERVICE_PORT"]),
        tls=ssl.create_default_context(cafile=ACCOUNT / "ca.crt"),
        token=(ACCOUNT / "token").read_text,
        namespace=(ACCOUNT / "namespace").read_text().strip(),
    )


def from_kubeconfig(path: Path) -> Connection:
    import yaml  # a pod needs no kubeconfig, so its image needs no PyYAML for this

    config = yaml.safe_load(path.read_bytes())

    def entry(section: str, name: str) -> Object:
        entries: dict[str, Object] = {e["name"]: e[section] for e in config[f"{section}s"]}
        return entries[name]

    def pem(parent: Object, field: str) -> str:
        if f"{field}-data" in parent:
            return base64.b64decode(parent[f"{field}-data"]).decode()
        return Path(path.parent, parent[field]).read_text() if field in parent else ""

    context = entry("context", config["current-context"])
    cluster, user = entry("cluster", context["cluster"]), entry("user", context["user"])
    tls = ssl.create_default_context(cadata=pem(cluster, "certificate-authority") or None)
    if certificate := pem(user, "client-certificate"):
        with tempfile.NamedTemporaryFile("w") as pair:  # ssl loads a key only from a file
            pair.write(f"{certificate}\n{pem(user, 'client-key')}")
            pair.flush()
            tls.load_cert_chain(pair.name)
    server = urlsplit(cluster["server"])
    return Connection(
        host=server.hostname or "",
        port=server.port or 443,
        tls=tls,
        token=lambda: user.get("token") or pem(user, "tokenFile"),
        namespace=context.get("namespace", "default"),
    )
