"""Makes the objects that a project expects a cluster to have, and that a new one lacks."""

import re
from collections.abc import Iterator

from gherkube.kube.discovery import CRD, is_built_in_group
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.kube.workloads import containers_of, is_workload, pod_spec_of
from gherkube.systems.manifests.kinds import client_configs, is_cert_manager
from gherkube.systems.runtime.missing_refs import required_refs

INJECT_FROM = "cert-manager.io/inject-ca-from"
_BUILT_IN_NAMESPACES = ("default", "kube-system", "kube-public", "kube-node-lease")
_LEAD_TO_LABELS = ("metadata", "spec", "selector", "template", "jobTemplate")
_LABELS = ("labels", "matchLabels", "selector")  # a Service's selector is labels itself
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?")
_NO_MATCH = re.compile(r'no matches for kind \\*"(\w+)\\*" in version \\*"([\w.-]+)/(\w+)')


def namespaces(wanted: list[str], objects: list[Object]) -> list[Object]:
    """Make those of these namespaces that neither the objects nor a new cluster have."""
    known = {*_BUILT_IN_NAMESPACES, *(name_of(o) for o in objects if o["kind"] == "Namespace")}
    return [_object("v1", "Namespace", name) for name in dict.fromkeys(wanted) if name not in known]


def callers_without_ca(objects: list[Object]) -> list[Object]:
    """List the webhook configurations and CRDs that call a Service with no CA to trust."""
    return [
        obj
        for obj in objects
        if any(c.get("service") and not _has_ca(c) for c in client_configs(obj))
        and INJECT_FROM not in (obj["metadata"].get("annotations") or {})
    ]


def serving_certificate(workload: Object, objects: list[Object]) -> Object | None:
    """Make a Certificate for webhooks that get theirs from elsewhere, such as OLM or a Job."""
    namespace = namespace_of(workload) or "default"
    services = [c["service"] for o in objects for c in client_configs(o) if c.get("service")]
    mounts = {m["name"]: m for c in containers_of(workload) for m in c.get("volumeMounts") or []}
    for volume in pod_spec_of(workload).get("volumes") or []:
        secret = (volume.get("secret") or {}).get("secretName", "")
        is_missing = secret and ("Secret", namespace, secret) not in _provided(objects)
        hints = f"{secret} {mounts.get(volume['name'], {}).get('mountPath')}"
        if services and is_missing and re.search("cert|tls|webhook", hints):
            hosts = sorted({f"{each['name']}.{each['namespace']}.svc" for each in services})
            spec = {"secretName": secret, "dnsNames": hosts}
            return _object("cert-manager.io/v1", "Certificate", secret, namespace) | {"spec": spec}
    return None


def placeholders(objects: list[Object]) -> list[Object]:
    """Make the Secrets and ConfigMaps without which the pods would not start."""
    made: dict[tuple[str, str, str], Object] = {}
    provided = _provided(objects)
    for workload in filter(is_workload, objects):
        namespace = namespace_of(workload) or "default"
        for kind, name, keys in required_refs(pod_spec_of(workload)):
            if (identity := (kind, namespace, name)) not in provided:
                obj = made.setdefault(identity, _object("v1", kind, name, namespace))
                data = obj.setdefault("stringData" if kind == "Secret" else "data", {})
                data |= dict.fromkeys(keys, "placeholder")
    return list(made.values())


def label_placeholders(obj: Object) -> Object:
    """Make a merge patch for the labels that a Makefile would fill in, such as `__VERSION__`."""
    patch: Object = {}
    for key, value in obj.items():
        if not isinstance(value, dict):
            continue
        if key in _LEAD_TO_LABELS:
            patch[key] = label_placeholders(value)
        if key in _LABELS:
            texts = {name: text for name, text in value.items() if isinstance(text, str)}
            unfilled = [name for name, text in texts.items() if not _LABEL_VALUE.fullmatch(text)]
            patch[key] = patch.get(key, {}) | dict.fromkeys(unfilled, "placeholder")
    return {key: change for key, change in patch.items() if change}


def crds_missed_in(log: str, objects: list[Object]) -> list[Object]:
    """Make a CRD with an open schema for each kind that a manager's log says it cannot find."""
    defined = {(o["spec"]["group"], o["spec"]["names"]["kind"]) for o in objects if _is_crd(o)}
    missed = {(group, kind): version for kind, group, version in _NO_MATCH.findall(log)}
    return [
        _open_crd(group, version, kind, _plural(group, kind, objects))
        for (group, kind), version in missed.items()
        if (group, kind) not in defined and not is_built_in_group(group)
    ]


def _open_crd(group: str, version: str, kind: str, plural: str) -> Object:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
    crd = _object("apiextensions.k8s.io/v1", CRD, f"{plural}.{group}")
    if group.endswith((".k8s.io", ".kubernetes.io")):
        crd["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved, a stand-in"}
    crd["spec"] = {
        "group": group,
        "names": {"kind": kind, "plural": plural},
        "scope": "Cluster" if re.fullmatch(r"Cluster\w+|\w+Class", kind) else "Namespaced",
        "versions": [served | {"schema": schema}],
    }
    return crd


def _plural(group: str, kind: str, objects: list[Object]) -> str:
    """Take the plural from the manager's roles, which would not cover any other."""
    word = kind.lower()
    forms = [f"{word}s", f"{word}es", f"{word.removesuffix('y')}ies", word]
    granted = set(_granted_resources(group, objects))
    return next((form for form in forms if form in granted), forms[0])


def _granted_resources(group: str, objects: list[Object]) -> Iterator[str]:
    for role in (obj for obj in objects if obj["kind"] in ("Role", "ClusterRole")):
        for rule in role.get("rules") or []:
            if group in (rule.get("apiGroups") or []):
                yield from rule.get("resources") or []


def _provided(objects: list[Object]) -> set[tuple[str, str, str]]:
    """The kind, namespace and name of each object, with a Certificate as its Secret."""
    return {
        ("Secret", namespace_of(obj) or "default", obj["spec"].get("secretName"))
        if is_cert_manager(obj) and obj["kind"] == "Certificate"
        else (obj["kind"], namespace_of(obj) or "default", name_of(obj))
        for obj in objects
    }


def _is_crd(obj: Object) -> bool:
    return bool(obj["kind"] == CRD)


def _has_ca(client: Object) -> bool:
    return client.get("caBundle") not in (None, "", "Cg==")  # older scaffolds put a newline there


def _object(api_version: str, kind: str, name: str, namespace: str | None = None) -> Object:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata}
