"""Tells whether the API server can reach a system's webhook servers."""

from __future__ import annotations

import contextlib
import re
import secrets
from collections.abc import Callable, Iterator

from gherkube.kube.api import Api, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object
from gherkube.systems.certificates import client_configs

_PROBE = "gherkube/webhook-probe"
_SERVER = "server.probe.gherkube.invalid"
_BACKSTOP = "backstop.probe.gherkube.invalid"
# A request that never got a reply is reported as Go's `Post "URL": cause`.
_NO_REPLY = re.compile(r'Post "|could not get REST client')


def servers_of(objects: list[Object]) -> list[Object]:
    """One client config per Service and port that a webhook calls."""
    servers = {}
    for obj in objects:
        for client in client_configs(obj) if obj["kind"] != "APIService" else ():
            if service := client.get("service"):
                servers[service["namespace"], service["name"], service.get("port", 443)] = client
    return list(servers.values())


@contextlib.contextmanager
def probing(api: Api, server: Object, run: str) -> Iterator[Callable[[], str | None]]:
    """Yields a function that says why the server does not answer, or None once it does.

    Only the API server can try its own route. So a webhook of ours, which matches nothing but
    our dry run, calls the server on a path that it does not serve: any reply will do. A second
    webhook always fails, which tells a server that admits everything from a probe not yet active.
    """
    name = f"gherkube-probe-{secrets.token_hex(4)}"
    service = {**server["service"], "path": "/gherkube-probe"}
    nowhere = {"service": {"namespace": service["namespace"], "name": name}}
    configuration = {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [
            _webhook(_SERVER, {**server, "service": service}, name),
            _webhook(_BACKSTOP, nowhere, name),
        ],
    }
    metadata = {"name": name, "labels": {_PROBE: name}}
    bait = api.locate(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}, service["namespace"]
    )

    def problem() -> str | None:
        try:
            api.create(*bait, dry_run=True)
        except ApiError as error:
            if _BACKSTOP in error.message or (
                _SERVER in error.message and not _NO_REPLY.search(error.message)
            ):
                return None
            cause = error.message.rpartition("failed to call webhook: ")[2]
            return f'the webhook behind Service "{service["name"]}" does not answer: {cause}'
        return "the API server does not call webhooks yet"

    ref, placed = api.locate(with_run_label(configuration, run), "default")
    api.create(ref, placed)
    try:
        yield problem
    finally:
        api.delete(ref)


def _webhook(name: str, client: Object, label: str) -> Object:
    return {
        "name": name,
        "clientConfig": client,
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "timeoutSeconds": 1,
        "objectSelector": {"matchLabels": {_PROBE: label}},
        "rules": [
            {
                "operations": ["CREATE"],
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "resources": ["configmaps"],
            }
        ],
    }
