"""Starts the control plane's programs in order, and waits for them."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from gherkube.clusters.audit_policy import AUDIT_POLICY
from gherkube.errors import GherkubeError
from gherkube.files import write_atomically
from gherkube.kube.polling import poll
from gherkube.providers.local.control_plane import flags
from gherkube.providers.local.control_plane.component import Component
from gherkube.providers.local.control_plane.credentials import Credentials
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.linux.children import Children
from gherkube.providers.local.linux.network import reserve_port

if TYPE_CHECKING:
    from gherkube.kube.client import Client

START_SECONDS = 90.0
_RETRY_SECONDS = 60.0


class ControlPlane:
    """etcd, kube-apiserver and kube-controller-manager of one cluster."""

    def __init__(self, programs: Mapping[str, str], layout: Layout, children: Children) -> None:
        """Launch etcd and the API server, and return without waiting for them."""

        def component(name: str, values: Mapping[str, object]) -> Component:
            return Component(name, programs[name], values, layout, children)

        self.etcd = component("etcd", flags.etcd())
        self.etcd.start()
        self._reservation, port = reserve_port()
        self.credentials = Credentials(layout.plane, port)
        write_atomically(layout.plane / "audit-policy.json", json.dumps(AUDIT_POLICY))
        write_atomically(layout.plane / "egress.json", json.dumps(flags.EGRESS_CONFIG))
        self.api_server = component("kube-apiserver", flags.api_server(layout, port))
        # A refused first connection would cost the API server a second of back-off.
        self.wait_for(self.etcd, (layout.plane / flags.ETCD_CLIENTS.removeprefix("unix://")).exists)
        self.api_server.start()
        self.controllers = component("kube-controller-manager", flags.controller_manager())
        kubeconfigs = {"admin": layout.kubeconfig, "controllers": layout.plane / "controllers"}
        for role, path in kubeconfigs.items():
            write_atomically(path, self.credentials.kubeconfig(self.credentials.tokens[role]))
        self._restarting = threading.Lock()

    @cached_property
    def client(self) -> Client:
        """The kubelet's client, whose writes are safe to repeat. Loaded while the server starts."""
        from gherkube.kube.client import Client
        from gherkube.kube.connection import from_token

        credentials, token = self.credentials, self.credentials.tokens["kubelet"]
        connection = from_token(credentials.server, credentials.ca.decode(), token)
        return Client(connection, patience=_RETRY_SECONDS, resend_writes=True, user_agent="kubelet")

    def await_api_server(self) -> None:
        self.wait_for(self.api_server, lambda: self._is_ok("/readyz"))

    def await_controllers(self) -> None:
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        self.wait_for(self.controllers, lambda: self._is_ok(account))
        for component in (self.etcd, self.api_server, self.controllers):
            component.restarts_on_exit = True

    def supervise(self) -> None:
        """Raise SetupError if a program stays down. Call it often, once all have started."""
        for component in (self.etcd, self.api_server, self.controllers):
            component.kill_if_frozen()
            component.check()

    def restart_api_server(self) -> None:
        with self._restarting:
            self.api_server.restart()
            self.await_api_server()

    def wait_for(
        self, component: Component, is_done: Callable[[], bool], what: str = "become ready"
    ) -> None:
        """Poll until `is_done`. Raises SetupError if the component or etcd fails, or is late."""

        def is_done_or_raise() -> bool:
            if is_done():
                return True
            self.etcd.check()
            component.check()
            return False

        if not poll(is_done_or_raise, START_SECONDS, interval=0.02):
            raise component.failure(f"did not {what} within {START_SECONDS:g} s")

    def _is_ok(self, path: str) -> bool:
        try:
            return self.client.request("GET", path, patience=0, timeout=5).status == 200
        except GherkubeError:
            return False
