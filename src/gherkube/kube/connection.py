"""How to reach an API server: its address, a connection pool and credentials."""

from __future__ import annotations

import importlib
import ipaddress
import socket
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from gherkube.kube.login import Login

if TYPE_CHECKING:
    import urllib3
    from kubernetes.client.configuration import Configuration

_POOL_SIZE = 32
_KEEP_ALIVE_SECONDS = 15
_KEEP_ALIVE_PROBES = 3


@dataclass(frozen=True)
class Connection:
    """What a `Client` needs in order to send a request."""

    server: str
    pool: urllib3.PoolManager
    authorization: Callable[[], str | None]
    """Gives the Authorization header. Called for each request, since tokens expire."""
    impersonation: Sequence[tuple[str, str]] = ()
    """Headers for each request that does not impersonate a user itself."""
    on_unauthorized: Callable[[], None] = lambda: None


def from_token(server: str, ca_pem: str, token: str) -> Connection:
    """Connect with a bearer token, trusting only this CA. Uses no proxy, and only urllib3."""
    import ssl

    import urllib3

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=ca_pem)
    pool = urllib3.PoolManager(ssl_context=context, maxsize=_POOL_SIZE)
    return Connection(server.rstrip("/"), pool, lambda: f"Bearer {token}")


def from_kubeconfig(kubeconfig: Path) -> Connection:
    """Connect to a kubeconfig's current context by the official client, which is slow to import."""
    import kubernetes  # noqa: F401 - waits for a preload, which a submodule's import would race
    from kubernetes.client.configuration import Configuration
    from kubernetes.config.kube_config import load_kube_config_from_dict

    login, configuration = Login(kubeconfig), Configuration()
    load_kube_config_from_dict(
        login.config,
        client_configuration=configuration,
        persist_config=False,
        temp_file_path=str(kubeconfig.parent),
    )
    if login.certificate:
        configuration.cert_file = configuration.key_file = str(login.certificate)
    # As in kubectl, only a proxy from the environment has exceptions.
    if login.cluster.get("proxy-url"):
        configuration.no_proxy = ""
    elif _is_loopback(configuration.host):
        configuration.proxy = None

    def authorization() -> str | None:
        if token := login.token():
            return f"Bearer {token}"
        setting = configuration.auth_settings().get("BearerToken")
        return str(setting["value"]) if setting else None

    server, pool = configuration.host.rstrip("/"), _pool(configuration)
    return Connection(server, pool, authorization, login.impersonation(), login.forget)


def preload_official_client() -> None:
    """Import what `from_kubeconfig` needs in the background, while a cluster starts."""
    threading.Thread(target=importlib.import_module, args=["kubernetes"]).start()


def _pool(configuration: Configuration) -> urllib3.PoolManager:
    """The official client's pool, changed where it differs from kubectl's."""
    import urllib3
    from kubernetes.client.rest import RESTClientObject

    proxy = urlsplit(configuration.proxy or "")
    user, password = unquote(proxy.username or ""), unquote(proxy.password or "")
    if proxy.netloc:
        # With socks5h the proxy looks up the server's name. Errors quote the URL, so no password.
        scheme = "socks5h" if proxy.scheme == "socks5" else proxy.scheme
        configuration.proxy = f"{scheme}://{proxy.netloc.rpartition('@')[2]}"
    if user and proxy.scheme.startswith("http"):
        configuration.proxy_headers = urllib3.make_headers(proxy_basic_auth=f"{user}:{password}")
    configuration.connection_pool_maxsize = _POOL_SIZE
    configuration.socket_options = _socket_options()
    pool = RESTClientObject(configuration).pool_manager
    if user and (socks := pool.connection_pool_kw.get("_socks_options")):
        socks.update(username=user, password=password)
    classes = pool.pool_classes_by_scheme
    pool.pool_classes_by_scheme = {**classes, "https": _without_strict_x509(classes["https"])}
    return pool


def _without_strict_x509(pool_class: Any) -> Any:
    """Verify as before Python 3.13, whose default rejects the CAs of older EKS and GKE clusters.

    Each connection gets a context of its own, since urllib3 loads certificates into it.
    """
    import ssl

    from urllib3.util import ssl_

    class HTTPSConnection(pool_class.ConnectionCls):  # type: ignore[misc]
        def connect(self) -> None:
            verify_mode = ssl_.resolve_cert_reqs(self.cert_reqs)
            self.ssl_context = ssl_.create_urllib3_context(cert_reqs=verify_mode)
            self.ssl_context.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if not (self.ca_certs or self.ca_cert_data):
                self.ssl_context.load_default_certs()
            super().connect()

    return type(pool_class.__name__, (pool_class,), {"ConnectionCls": HTTPSConnection})


def _socket_options() -> list[tuple[int, int, int]]:
    """Keeps a quiet watch open through a load balancer, and notices one that was dropped."""
    idle = getattr(socket, "TCP_KEEPIDLE", None) or getattr(socket, "TCP_KEEPALIVE", 0)  # macOS
    return [
        (socket.IPPROTO_TCP, socket.TCP_NODELAY, 1),
        (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1),
        (socket.IPPROTO_TCP, idle, _KEEP_ALIVE_SECONDS),
        (socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, _KEEP_ALIVE_SECONDS),
        (socket.IPPROTO_TCP, socket.TCP_KEEPCNT, _KEEP_ALIVE_PROBES),
    ]


def _is_loopback(server: str) -> bool:
    host = urlsplit(server).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
