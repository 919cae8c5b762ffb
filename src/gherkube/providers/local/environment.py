"""A container's environment, and the downward API that its volumes share."""

from __future__ import annotations

import base64
import json
import math
import os
import re
from collections.abc import Mapping
from decimal import Decimal

from gherkube.kube.objects import Object
from gherkube.providers.local.api import Api
from gherkube.providers.local.credentials import NODE
from gherkube.providers.local.status import HOST_IP, CannotStart, containers_of

COLLECTIONS = {"ConfigMap": "configmaps", "Secret": "secrets"}
_CONFIG_ERROR = "CreateContainerConfigError"
_SCALES = {
    **{unit: Decimal(1000) ** power for power, unit in enumerate("num kMGTPE", -3)},
    **{f"{unit}i": Decimal(1024) ** power for power, unit in enumerate("KMGTPE", 1)},
}


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace `$(NAME)`. Unknown names stay as written, and `$$` is a `$`."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)",
        lambda found: "$" if found[0] == "$$" else variables.get(found[1], found[0]),
        text,
    )


def environment(
    api: Api, pod: Object, ip: str, container: Object, given: Mapping[str, str]
) -> dict[str, str]:
    variables = dict(given)
    for source in container.get("envFrom", []):
        kind = "Secret" if "secretRef" in source else "ConfigMap"
        reference = source.get("secretRef") or source["configMapRef"]
        for key, data in read_data(api, pod, kind, reference, _CONFIG_ERROR).items():
            variables[source.get("prefix", "") + key] = os.fsdecode(data)
    for entry in container.get("env", []):
        if source := entry.get("valueFrom"):
            value = _value_from(api, pod, ip, container, source)
        else:
            value = expand(entry.get("value", ""), variables)
        if value is not None:
            variables[entry["name"]] = value
    return variables


def _value_from(api: Api, pod: Object, ip: str, container: Object, source: Object) -> str | None:
    reference = source.get("secretKeyRef") or source.get("configMapKeyRef")
    if not reference:
        return downward(pod, ip, container, source)
    kind = "Secret" if "secretKeyRef" in source else "ConfigMap"
    data = read_data(api, pod, kind, reference, _CONFIG_ERROR).get(reference["key"])
    if data is None and not reference.get("optional"):
        message = f'{kind} "{reference["name"]}" has no key "{reference["key"]}"'
        raise CannotStart(message, reason=_CONFIG_ERROR)
    return None if data is None else os.fsdecode(data)


def read_data(api: Api, pod: Object, kind: str, reference: Object, reason: str) -> dict[str, bytes]:
    namespace, name = pod["metadata"]["namespace"], reference["name"]
    found = api.find(f"/api/v1/namespaces/{namespace}/{COLLECTIONS[kind]}/{name}")
    if found is None:
        if reference.get("optional"):
            return {}
        raise CannotStart(f'{kind.lower()} "{name}" not found', reason=reason)
    plain = found.get("data", {}) if kind == "ConfigMap" else {}
    encoded = found.get("binaryData" if kind == "ConfigMap" else "data", {})
    return {
        **{key: value.encode() for key, value in plain.items()},
        **{key: base64.b64decode(value or "") for key, value in encoded.items()},
    }


def downward(pod: Object, ip: str, container: Object | None, source: Object) -> str:
    if reference := source.get("resourceFieldRef"):
        named = (
            each for each in containers_of(pod) if each["name"] == reference.get("containerName")
        )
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
    amount = _quantity(container.get("resources", {}).get(section, {}).get(name, "0"))
    if not amount and section == "limits":
        amount = _quantity(capacity().get(name, "0"))
    return str(math.ceil(amount / (_quantity(reference.get("divisor", "1")) or 1)))


def capacity() -> dict[str, str]:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {"cpu": str(os.cpu_count() or 1), "memory": f"{memory // 1024}Ki", "pods": "10000"}


def _quantity(text: str) -> Decimal:
    number = text.rstrip("numkKMGTPEi")
    return Decimal(number) * _SCALES.get(text[len(number) :], 1)
