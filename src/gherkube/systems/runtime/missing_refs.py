"""Finds Secrets, ConfigMaps and claims that a pod waits for. Its status names no missing volume."""

from collections.abc import Iterator

from gherkube.kube.api import Api, Ref
from gherkube.kube.discovery import CoreKind
from gherkube.kube.objects import Object, namespace_of


def missing_ref(api: Api, pod: Object) -> Ref | None:
    """The first claim, Secret or ConfigMap that the pod requires and that does not exist."""
    claims = (volume.get("persistentVolumeClaim") for volume in pod["spec"].get("volumes") or [])
    wanted = [("PersistentVolumeClaim", claim["claimName"]) for claim in claims if claim]
    for kind, name in [*wanted, *(each[:2] for each in required_refs(pod["spec"]))]:
        ref = Ref(api.discovery.resolve(CoreKind(kind)), namespace_of(pod), name)
        if api.get(ref) is None:
            return ref
    return None


def required_refs(spec: Object) -> Iterator[tuple[str, str, list[str]]]:
    """The kind, name and named keys of each Secret and ConfigMap that a pod's spec requires."""
    for kind, source in _sources(spec):
        if source and not source.get("optional"):
            name = source.get("secretName") or source.get("name", "")
            keys = [item["key"] for item in source.get("items") or [source] if "key" in item]
            if name != "kube-root-ca.crt":
                yield kind, name, keys


def _sources(spec: Object) -> Iterator[tuple[str, Object | None]]:
    for volume in spec.get("volumes") or []:
        for source in [volume, *(volume.get("projected", {}).get("sources") or [])]:
            yield "Secret", source.get("secret")
            yield "ConfigMap", source.get("configMap")
    for container in [*(spec.get("initContainers") or []), *spec["containers"]]:
        for source in container.get("envFrom") or []:
            yield "Secret", source.get("secretRef")
            yield "ConfigMap", source.get("configMapRef")
        for entry in container.get("env") or []:
            yield "Secret", (entry.get("valueFrom") or {}).get("secretKeyRef")
            yield "ConfigMap", (entry.get("valueFrom") or {}).get("configMapKeyRef")
