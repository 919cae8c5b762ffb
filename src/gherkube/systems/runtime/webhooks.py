"""Tells what a system's webhooks cover, and whether the API server can reach their servers."""

import re
import secrets
from dataclasses import dataclass
from typing import Self

from gherkube.checks.selectors import Selector
from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import Api, Ref, with_run_label
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, NAMESPACES
from gherkube.kube.objects import Object
from gherkube.kube.rights import Right
from gherkube.systems.manifests.kinds import client_configs, is_webhook_configuration
from gherkube.systems.runtime.pods import ref_of

NEVER_CALLED = {"name": "gherkube/pods-are-simulated", "expression": "false"}
"""The match condition that is given to a webhook whose server does not run."""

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
        for client in client_configs(_as_called(obj))
        if obj["kind"] != "APIService" and client.get("service")
    }
    return [Server(*address, caller) for address, caller in callers.items()]


def may_be_called_for(obj: Object, objects: list[Object]) -> bool:
    """Whether an admission or conversion webhook among the objects covers a manifest's group."""
    group = obj["apiVersion"].rpartition("/")[0]
    converted = (o["spec"]["group"] for o in objects if o["kind"] == CRD and any(client_configs(o)))
    rules = (rule for hook in _admission_webhooks(objects) for rule in hook.get("rules") or [])
    return group in converted or any(_lists(rule, "apiGroups", group) for rule in rules)


def never_called_for(api: Api, ref: Ref, obj: Object, objects: list[Object]) -> list[str]:
    """Name the webhooks among the objects that would judge a manifest, if their server ran."""

    def covers(rule: Object) -> bool:
        resources = {name.removesuffix("/*") for name in rule.get("resources") or []}
        is_write = _lists(rule, "operations", "CREATE") or _lists(rule, "operations", "UPDATE")
        is_of_kind = (
            _lists(rule, "apiGroups", ref.kind.group) and {"*", ref.kind.plural} & resources
        )
        return bool(is_write and is_of_kind)

    def selects(selector: Object | None, labelled: Object | None) -> bool:
        is_empty = not any((selector or {}).values())
        return is_empty or labelled is None or Selector.of(selector or {}).matches(labelled)

    hooks = [
        hook
        for hook in _admission_webhooks(objects)
        if _is_never_called(hook) and any(map(covers, hook.get("rules") or []))
    ]
    namespace = api.get(Ref(NAMESPACES, None, ref.namespace)) if hooks and ref.namespace else None
    return [
        hook["name"]
        for hook in hooks
        if selects(hook.get("objectSelector"), obj)
        and selects(hook.get("namespaceSelector"), namespace)
    ]


def may_probe(session: ClusterSession) -> bool:
    """Whether the user may use a `Probe`. One who may not cannot have installed a webhook."""
    resource = "admissionregistration.k8s.io", "mutatingwebhookconfigurations"
    return session.api.rights.allow(Right("create", *resource))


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


def _admission_webhooks(objects: list[Object]) -> list[Object]:
    configurations = filter(is_webhook_configuration, objects)
    return [hook for obj in configurations for hook in obj.get("webhooks") or []]


def _is_never_called(hook: Object) -> bool:
    return NEVER_CALLED in (hook.get("matchConditions") or [])


def _as_called(obj: Object) -> Object:
    called = [hook for hook in _admission_webhooks([obj]) if not _is_never_called(hook)]
    return obj | {"webhooks": called}


def _lists(rule: Object, key: str, value: str) -> bool:
    return bool({"*", value} & set(rule.get(key) or []))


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
