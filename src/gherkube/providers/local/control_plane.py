"""etcd, kube-apiserver and kube-controller-manager: their flags, and keeping them running."""

from __future__ import annotations

import json
import logging
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from gherkube.clusters.audit_policy import AUDIT_FLAGS, AUDIT_POLICY
from gherkube.errors import SetupError
from gherkube.process import last_lines
from gherkube.providers.local.children import Children
from gherkube.providers.local.control import in_background
from gherkube.providers.local.credentials import SERVICE_RANGE, Credentials
from gherkube.providers.local.layout import Layout, write_private

if TYPE_CHECKING:
    from gherkube.providers.local.api import Api

START_SECONDS = 90.0
EGRESS_SOCKET = "egress.sock"

_REVIVAL_SECONDS = 0.5
# Sockets in the private directory need neither ports nor TLS. etcd wants their names as host:port.
_ETCD_CLIENTS = "unix://etcd:1"
_ETCD_PEERS = "unix://etcd:2"
_IDLE_CONTROLLERS = (
    # There are no heartbeats, metrics, volume drivers or signing key.
    *("nodelifecycle", "nodeipam", "ttl", "horizontalpodautoscaling"),
    *("attachdetach", "persistentvolume-expander", "csrsigning", "csrapproving", "csrcleaner"),
    # The API server refuses endpoints with loopback addresses.
    *("endpoint", "endpointslice", "endpointslicemirroring"),
)
_EGRESS = {
    "apiVersion": "apiserver.k8s.io/v1beta1",
    "kind": "EgressSelectorConfiguration",
    "egressSelections": [
        {
            "name": "cluster",
            "connection": {
                "proxyProtocol": "HTTPConnect",
                "transport": {"uds": {"udsName": EGRESS_SOCKET}},
            },
        }
    ],
}


class Component:
    """One program. Once it has worked, it is started again whenever it ends, as a static pod is."""

    def __init__(
        self, name: str, path: str, flags: Mapping[str, object], layout: Layout, children: Children
    ) -> None:
        self.name = name
        self.revive = False
        self._command = [path, *(f"--{flag}={value}" for flag, value in flags.items())]
        self._layout, self._children = layout, children
        self._child: subprocess.Popen[bytes] | None = None
        self._problem: str | None = None
        self._launched = threading.Event()
        self._dismissed = threading.Event()
        self._keeper: threading.Thread | None = None

    def start(self) -> None:
        self._problem = None
        self._launched.clear()
        self._dismissed.clear()
        self._keeper = in_background(self._keep)
        self._launched.wait()

    def restart(self) -> None:
        self._dismissed.set()
        while self._keeper and self._keeper.is_alive():
            if self._child:
                self._children.kill(self._child)
            self._keeper.join(0.05)
        self.start()

    def check(self) -> None:
        if self._problem:
            raise self.failure(self._problem)

    def failure(self, problem: str) -> SetupError:
        log = last_lines(self._layout.log_of(self.name).read_text(errors="replace"), 15)
        return SetupError(f"{self.name} {problem}" + (f". Its log ends:\n{log}" if log else "."))

    def _keep(self) -> None:
        while True:
            try:
                with self._layout.log_of(self.name).open("ab") as log:
                    self._child = self._children.spawn(
                        self._command, output=log, cwd=self._layout.plane, env={"GOGC": "200"}
                    )
            except (SetupError, OSError) as error:
                self._problem = f"({self._command[0]}) could not be started: {error.__cause__}"
                return
            finally:
                self._launched.set()
            status = self._children.wait(self._child)
            if not self.revive:
                self._problem = f"exited with status {status}"
                return
            if self._dismissed.wait(_REVIVAL_SECONDS):
                return
            logging.warning("%s exited with status %d; starting it again", self.name, status)


class ControlPlane:
    def __init__(self, programs: Mapping[str, str], layout: Layout, children: Children) -> None:
        """Launch etcd and the API server, and return without waiting for them."""

        def component(name: str, flags: Mapping[str, object]) -> Component:
            return Component(name, programs[name], flags, layout, children)

        self.etcd = component("etcd", _etcd_flags())
        self.etcd.start()
        self._reservation, port = _reserve_port()
        self.credentials = Credentials(layout.plane, port)
        write_private(layout.plane / "audit-policy.json", json.dumps(AUDIT_POLICY))
        write_private(layout.plane / "egress.json", json.dumps(_EGRESS))
        self.api_server = component("kube-apiserver", _api_server_flags(layout, port))
        # A refused first connection would cost the API server a second of back-off.
        self.wait_for(self.etcd, (layout.plane / _ETCD_CLIENTS.removeprefix("unix://")).exists)
        self.api_server.start()
        self.controllers = component("kube-controller-manager", _controller_flags())
        for role, path in (
            ("admin", layout.kubeconfig),
            ("controllers", layout.plane / "controllers"),
        ):
            write_private(path, self.credentials.kubeconfig(self.credentials.tokens[role]))
        self._restarting = threading.Lock()

    @cached_property
    def api(self) -> Api:
        from gherkube.providers.local.api import Api

        return Api(self.credentials)

    def await_api_server(self) -> None:
        self.wait_for(self.api_server, lambda: self.api.is_ok("/readyz"))

    def await_controllers(self) -> None:
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        self.wait_for(self.controllers, lambda: self.api.is_ok(account))
        for component in (self.etcd, self.api_server, self.controllers):
            component.revive = True

    def restart_api_server(self) -> None:
        with self._restarting:
            self.api_server.restart()
            self.await_api_server()

    def wait_for(
        self, component: Component, is_done: Callable[[], bool], what: str = "become ready"
    ) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not is_done():
            self.etcd.check()
            component.check()
            if time.monotonic() > deadline:
                raise component.failure(f"did not {what} within {START_SECONDS:g} s")
            time.sleep(0.02)


def _reserve_port() -> tuple[socket.socket, int]:
    """A bound socket that does not listen keeps the port from others but not from the server."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    port = holder.getsockname()[1]
    if sys.platform != "linux":  # only Linux lets the two share it
        holder.close()
    return holder, port


def _etcd_flags() -> dict[str, object]:
    return {
        "data-dir": "data",
        "listen-client-urls": _ETCD_CLIENTS,
        "advertise-client-urls": _ETCD_CLIENTS,
        "listen-peer-urls": _ETCD_PEERS,
        "initial-advertise-peer-urls": _ETCD_PEERS,
        "initial-cluster": f"default={_ETCD_PEERS}",
        "unsafe-no-fsync": "true",
        "heartbeat-interval": 20,  # a lone member waits out one election before it serves
        "election-timeout": 100,
        "enable-grpc-gateway": "false",
    }


def _api_server_flags(layout: Layout, port: int) -> dict[str, object]:
    return {
        "etcd-servers": _ETCD_CLIENTS,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        # The node has no such address, so `kubectl logs` dials no port of the host.
        "kubelet-preferred-address-types": "Hostname",
        "tls-cert-file": "serving.crt",
        "tls-private-key-file": "serving.key",
        "client-ca-file": "ca.crt",
        "token-auth-file": "tokens.csv",
        "anonymous-auth": "false",
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
        "service-account-key-file": "accounts.key",
        "service-account-signing-key-file": "accounts.key",
        "service-cluster-ip-range": SERVICE_RANGE,
        "egress-selector-config-file": "egress.json",
        "allow-privileged": "true",
        "audit-policy-file": "audit-policy.json",
        "audit-log-path": layout.audit_log,
        **AUDIT_FLAGS,
        "watch-cache": "false",  # it needs progress requests, which etcd 3.4.16 lacks
        "enable-priority-and-fairness": "false",
        "profiling": "false",
    }


def _controller_flags() -> dict[str, object]:
    return {
        "kubeconfig": "controllers",
        "controllers": ",".join(["*", *(f"-{name}" for name in _IDLE_CONTROLLERS)]),
        "secure-port": 0,
        "leader-elect": "false",
        "root-ca-file": "ca.crt",
        "service-account-private-key-file": "accounts.key",
        "flex-volume-plugin-dir": "volume-plugins",  # it would create the default on the host
        "pvclaimbinder-sync-period": "1s",  # binding a claim can take two periods of 15 s
        "kube-api-qps": 1000,
        "kube-api-burst": 2000,
    }
