"""Finds Secrets and ConfigMaps that a pod waits for. Its status names no missing volume."""

from collections.abc import Iterator

from gherkube.kube.api import Api, Ref
from gherkube.kube.objects import Object, namespace_of


def missing_ref(api: Api, pod: Object) -> Ref | None:
    """The first Secret or ConfigMap that the pod requires and that does not exist."""
    for kind, source in _sources(pod["spec"]):
        if source and not source.get("optional"):
            name = source.get("secretName") or source.get("name", "")
            ref = Ref(api.discovery.resolve(kind), namespace_of(pod), name)
            if name != "kube-root-ca.crt" and api.get(ref) is None:
                return ref
    return None


def _sources(spec: Object) -> Iterator[tuple[str, Object | None]]:
    for volume in spec.get("volumes") or []:
        for source in [volume, *(volume.get("projected", {}).get("sources") or [])]:
            yield "secrets", source.get("secret")
            yield "configmaps", source.get("configMap")
    for container in [*(spec.get("initContainers") or []), *spec["containers"]]:
        for source in container.get("envFrom") or []:
            yield "secrets", source.get("secretRef")
            yield "configmaps", source.get("configMapRef")
        for entry in container.get("env") or []:
            yield "secrets", entry.get("valueFrom", {}).get("secretKeyRef")
            yield "configmaps", entry.get("valueFrom", {}).get("configMapKeyRef")
