"""How to reach an API server: its address, a connection pool and credentials."""

from __future__ import annotations

import importlib
import ipaddress
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gherkube.kube.login import Login

if TYPE_CHECKING:
    import urllib3

_POOL_SIZE = 32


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
    from kubernetes.client.rest import RESTClientObject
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
    if _is_loopback(configuration.host):
        configuration.proxy = None  # as kubectl does
    configuration.connection_pool_maxsize = _POOL_SIZE

    def authorization() -> str | None:
        if token := login.token():
            return f"Bearer {token}"
        setting = configuration.auth_settings().get("BearerToken")
        return str(setting["value"]) if setting else None

    server, pool = configuration.host.rstrip("/"), RESTClientObject(configuration).pool_manager
    return Connection(server, pool, authorization, login.impersonation(), login.forget)


def preload_official_client() -> None:
    """Import what `from_kubeconfig` needs in the background, while a cluster starts."""
    threading.Thread(target=importlib.import_module, args=["kubernetes"]).start()


def _is_loopback(server: str) -> bool:
    host = urlsplit(server).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
