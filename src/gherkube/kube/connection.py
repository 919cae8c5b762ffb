"""A kubeconfig as a server's address, a connection pool and a header to send."""

from __future__ import annotations

import ipaddress
from base64 import b64decode
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gherkube.kube.login import Login

if TYPE_CHECKING:
    import urllib3

_POOL_SIZE = 16


@dataclass(frozen=True)
class Connection:
    server: str
    pool: urllib3.PoolManager
    authorization: Callable[[], str | None]


def connect(login: Login, directory: Path) -> Connection:
    """The official client takes longer to import than a scenario to run, so it is a fallback."""
    return _by_token_on_loopback(login) or _by_official_client(login, directory)


def _by_token_on_loopback(login: Login) -> Connection | None:
    """For a kubeconfig that holds just what the local cluster's does."""
    import urllib3

    cluster, user = login.cluster, login.user
    if set(cluster) != {"server", "certificate-authority-data"} or set(user) != {"token"}:
        return None
    if not (all([*cluster.values(), *user.values()]) and _is_loopback(cluster["server"])):
        return None
    try:
        authority = b64decode(cluster["certificate-authority-data"]).decode("ascii")
    except (ValueError, TypeError):
        return None
    if "-----BEGIN CERTIFICATE-----" not in authority:  # without one, urllib3 trusts the system's
        return None
    pool = urllib3.PoolManager(
        cert_reqs="CERT_REQUIRED", ca_cert_data=authority, maxsize=_POOL_SIZE
    )
    return Connection(cluster["server"].rstrip("/"), pool, lambda: f"Bearer {user['token']}")


def _by_official_client(login: Login, directory: Path) -> Connection:
    from kubernetes.client.configuration import Configuration
    from kubernetes.client.rest import RESTClientObject
    from kubernetes.config.kube_config import load_kube_config_from_dict

    configuration = Configuration()
    load_kube_config_from_dict(
        login.config,
        client_configuration=configuration,
        persist_config=False,
        temp_file_path=str(directory),
    )
    if login.certificate:
        configuration.cert_file = configuration.key_file = str(login.certificate)
    if _is_loopback(configuration.host):
        configuration.proxy = None  # as kubectl does
    configuration.connection_pool_maxsize = _POOL_SIZE

    def authorization() -> str | None:
        token = configuration.auth_settings().get("BearerToken")
        return str(token["value"]) if token else None

    pool = RESTClientObject(configuration).pool_manager
    return Connection(configuration.host.rstrip("/"), pool, authorization)


def _is_loopback(server: str) -> bool:
    host = urlsplit(server).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
