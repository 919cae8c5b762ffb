"""Tells whether the API server can reach a system's webhook servers."""

import re
import secrets
from dataclasses import dataclass
from typing import Self

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object
from gherkube.systems.manifests.kinds import client_configs
from gherkube.systems.runtime.pods import ref_of

_PROBE = "gherkube/webhook-probe"
_SERVER = "server.probe.gherkube.invalid"
_BACKSTOP = "backstop.probe.gherkube.invalid"
# A request that never got a reply is reported as Go's `Post "URL": cause`.
_NO_REPLY = re.compile(r'Post "|could not get REST client')


@dataclass(frozen=True)
class Server:
    """A Service and port behind which a webhook server listens."""

    namespace: str
    name: str
    port: int
    caller: Object
    """A webhook configuration or CRD that calls it."""


def servers_of(objects: list[Object]) -> list[Server]:
    """The servers that the objects' admission and conversion webhooks call."""
    callers = {
        _address(client): obj
        for obj in objects
        for client in client_configs(obj)
        if obj["kind"] != "APIService" and client.get("service")
    }
    return [Server(*address, caller) for address, caller in callers.items()]


class Probe:
    """Checks that the API server can reach a webhook server.

    Only the API server can try its own route. So a webhook of ours, which matches nothing but
    our dry run, calls the server on a path that it does not serve: any reply will do. A second
    webhook always fails, which tells a server that admits everything from a probe not yet active.
    """

    def __init__(self, session: ClusterSession, server: Server) -> None:
        self._session = session
        self._server = server
        self._name = f"gherkube-probe-{secrets.token_hex(4)}"
        self._ref: Ref | None = None
        self._client: Object | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._ref:
            self._session.api.delete(self._ref)

    def problem(self) -> str | None:
        """Why the server does not answer, or None."""
        self._sync_ca_bundle()
        api, server = self._session.api, self._server
        metadata = {"name": self._name, "labels": {_PROBE: self._name}}
        trigger = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        try:
            api.create(*api.locate(trigger, server.namespace), dry_run=True)
        except ApiError as error:
            if _BACKSTOP in error.message or (
                _SERVER in error.message and not _NO_REPLY.search(error.message)
            ):
                return None
            cause = error.message.rpartition("failed to call webhook: ")[2]
            return f'the webhook behind Service "{server.name}" does not answer: {cause}'
        return "the API server does not call webhooks yet"

    def _sync_ca_bundle(self) -> None:
        """Give the probe the caller's current `caBundle`, which may be injected at any time."""
        api, server = self._session.api, self._server
        caller = api.get(ref_of(self._session, server.caller)) or server.caller
        address = server.namespace, server.name, server.port
        clients = (c for c in client_configs(caller) if c.get("service") and _address(c) == address)
        service = {"namespace": server.namespace, "name": server.name, "port": server.port}
        client = {**next(clients, {}), "service": {**service, "path": "/gherkube-probe"}}
        if client == self._client:
            return
        nowhere = {"service": {"namespace": server.namespace, "name": self._name}}
        configuration = {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": self._name},
            "webhooks": [
                _webhook(_SERVER, client, self._name),
                _webhook(_BACKSTOP, nowhere, self._name),
            ],
        }
        labelled = with_run_label(configuration, self._session.run_id)
        self._ref, located = api.locate(labelled, "default")
        api.apply(self._ref, located)
        self._client = client


def _address(client: Object) -> tuple[str, str, int]:
    service = client["service"]
    return service["namespace"], service["name"], service.get("port", 443)


def _webhook(name: str, client: Object, label: str) -> Object:
    config_maps = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}
    return {
        "name": name,
        "clientConfig": client,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 1,
        "objectSelector": {"matchLabels": {_PROBE: label}},
        "rules": [{"operations": ["CREATE"], **config_maps}],
    }
