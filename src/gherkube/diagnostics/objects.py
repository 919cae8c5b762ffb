"""Reads a scenario's objects as they are now: as masked YAML, and which pods are simulated."""

import contextlib
from collections.abc import Iterator

from gherkube.clusters.base import REAL_PODS, is_simulated
from gherkube.documents.yaml import dump
from gherkube.errors import GherkubeError, MissingRight
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import PODS, SECRETS
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.kube.view import Query
from gherkube.masking.masker import Masker
from gherkube.scenario.state import ScenarioState

_MAX_CHARACTERS = 50_000


def learn_secrets(state: ScenarioState) -> None:
    """Show the masker the Secrets that a system came with or created, since it may log them."""
    api, masker = state.run.session.api, state.run.masker
    for obj in state.systems.objects:
        masker.learn(obj)
    for namespace in state.namespaces:
        with contextlib.suppress(ApiError, MissingRight):
            for secret in api.list(SECRETS, namespace).items:
                masker.learn(secret)


def current_objects(state: ScenarioState) -> Iterator[Object]:
    """Yield the objects of the current step, then of earlier steps, then the scenario's pods."""
    pods = state.lookup.confine(Query(PODS, state.namespace.name))
    for query in dict.fromkeys([*state.queries, *state.lookup.watched, pods]):
        listing = state.run.session.api.list(query.kind, query.namespace, name=query.name)
        yield from filter(query.matches, listing.items)


def masked_yaml(masker: Masker, obj: Object) -> str:
    """Format an object as masked YAML, truncated if it is very long."""
    text = dump(masker.value(obj["kind"], (), _without_field_sets(obj)))
    return text[:_MAX_CHARACTERS] + "\n# cut here\n" if len(text) > _MAX_CHARACTERS else text


def _without_field_sets(obj: Object) -> Object:
    """Keep only who wrote and when in managedFields. The field sets would double the length."""
    metadata = dict(obj["metadata"])
    if entries := metadata.pop("managedFields", None):
        metadata["managedFields"] = [
            {key: value for key, value in entry.items() if not key.startswith("fields")}
            for entry in entries
        ]
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], **obj, "metadata": metadata}


def simulated_pods(state: ScenarioState) -> list[str]:
    """Describe each simulated pod of the scenario's, or with its id in the namespace or name."""
    if REAL_PODS in state.run.cluster.capabilities:
        return []
    client = state.run.session.api.client
    with contextlib.suppress(GherkubeError):
        pods = client.request("GET", PODS.path(None, None), patience=0).json()["items"]
        own = state.lookup.confine(Query(PODS, state.namespace.name))
        return [
            f"{name_of(pod)} ({', '.join(c['image'] for c in pod['spec']['containers'])})"
            for pod in pods
            if is_simulated(pod)
            if own.matches(pod) or state.namespace.id in f"{namespace_of(pod)}/{name_of(pod)}"
        ]
    return []
