"""Resolves a container's environment variables, and the sources that its volumes share."""

import base64
import json
import math
import os
import re
from collections.abc import Mapping

from gherkube.checks.quantities import parse_quantity
from gherkube.kube.client import Client
from gherkube.kube.objects import Object
from gherkube.providers.local.control_plane.credentials import NODE
from gherkube.providers.local.kubelet.status import CannotStart, all_containers_of
from gherkube.providers.local.linux.network import HOST_IP

COLLECTIONS = {"ConfigMap": "configmaps", "Secret": "secrets"}
_CONFIG_ERROR = "CreateContainerConfigError"


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace `$(NAME)`. Unknown names stay as written, and `$$` is a `$`."""

    def expanded(found: re.Match[str]) -> str:
        return "$" if found[0] == "$$" else variables.get(found[1], found[0])

    return re.sub(r"\$\$|\$\(([^)]*)\)", expanded, text)


def resolve_variables(
    client: Client, pod: Object, ip: str, container: Object, given: Mapping[str, str]
) -> dict[str, str]:
    """Add a container's `envFrom` and `env` to the given variables."""
    variables = dict(given)
    for source in container.get("envFrom", []):
        kind = "Secret" if "secretRef" in source else "ConfigMap"
        reference = source.get("secretRef") or source["configMapRef"]
        for key, data in read_data(client, pod, kind, reference, _CONFIG_ERROR).items():
            variables[source.get("prefix", "") + key] = os.fsdecode(data)
    for entry in container.get("env", []):
        if source := entry.get("valueFrom"):
            value = _value_from(client, pod, ip, container, source)
        else:
            value = expand(entry.get("value", ""), variables)
        if value is not None:
            variables[entry["name"]] = value
    return variables


def _value_from(
    client: Client, pod: Object, ip: str, container: Object, source: Object
) -> str | None:
    reference = source.get("secretKeyRef") or source.get("configMapKeyRef")
    if not reference:
        return downward(pod, ip, container, source)
    kind = "Secret" if "secretKeyRef" in source else "ConfigMap"
    data = read_data(client, pod, kind, reference, _CONFIG_ERROR).get(reference["key"])
    if data is None and not reference.get("optional"):
        message = f'{kind} "{reference["name"]}" has no key "{reference["key"]}"'
        raise CannotStart(message, reason=_CONFIG_ERROR)
    return None if data is None else os.fsdecode(data)


def read_data(
    client: Client, pod: Object, kind: str, reference: Object, reason: str
) -> dict[str, bytes]:
    """Read a ConfigMap or Secret. `reason` is the container's waiting reason if it is missing."""
    namespace, name = pod["metadata"]["namespace"], reference["name"]
    path = f"/api/v1/namespaces/{namespace}/{COLLECTIONS[kind]}/{name}"
    reply = client.request("GET", path, tolerate=(404,))
    if reply.status == 404:
        if reference.get("optional"):
            return {}
        raise CannotStart(f'{kind.lower()} "{name}" not found', reason=reason)
    found = reply.json()
    plain = found.get("data", {}) if kind == "ConfigMap" else {}
    encoded = found.get("binaryData" if kind == "ConfigMap" else "data", {})
    return {
        **{key: value.encode() for key, value in plain.items()},
        **{key: base64.b64decode(value or "") for key, value in encoded.items()},
    }


def downward(pod: Object, ip: str, container: Object | None, source: Object) -> str:
    """Return the value of a `fieldRef` or `resourceFieldRef`."""
    if reference := source.get("resourceFieldRef"):
        name = reference.get("containerName")
        named = (each for each in all_containers_of(pod) if each["name"] == name)
        return _resource(next(named, container or {}), reference)
    if "fieldRef" not in source:
        raise CannotStart(
            f"The local cluster cannot supply {', '.join(source)}. Use --cluster kind."
        )
    path = source["fieldRef"]["fieldPath"]
    if keyed := re.fullmatch(r"metadata\.(\w+)\['(.*)'\]", path):
        return str(pod["metadata"].get(keyed[1], {}).get(keyed[2], ""))
    section, _, field = path.partition(".")
    if section == "status":
        return ip if field.startswith("podIP") else HOST_IP
    if field in ("labels", "annotations"):
        pairs = sorted(pod["metadata"].get(field, {}).items())
        return "\n".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
    return NODE if field == "nodeName" else str(pod[section].get(field, ""))


def _resource(container: Object, reference: Object) -> str:
    section, _, name = reference["resource"].partition(".")
    amount = parse_quantity(container.get("resources", {}).get(section, {}).get(name))
    if not amount and section == "limits":
        amount = parse_quantity(capacity().get(name))
    return str(math.ceil((amount or 0) / (parse_quantity(reference.get("divisor")) or 1)))


def capacity() -> dict[str, str]:
    """Return the node's capacity, which is the host's."""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {"cpu": str(os.cpu_count() or 1), "memory": f"{memory // 1024}Ki", "pods": "10000"}
