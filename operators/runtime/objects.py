"""Kubernetes objects as plain dicts, and the names that address them."""

import time
from typing import Any, NamedTuple, Self

Object = dict[str, Any]


class Kind(NamedTuple):
    """An API version and a kind."""

    api_version: str
    name: str

    @classmethod
    def of(cls, obj: Object) -> Self:
        return cls(obj.get("apiVersion", ""), obj.get("kind", ""))

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def version(self) -> str:
        return self.api_version.rpartition("/")[2]

    def new(self, name: str, namespace: str = "", **fields: Any) -> Object:
        metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
        return {"apiVersion": self.api_version, "kind": self.name, "metadata": metadata, **fields}


class Key(NamedTuple):
    """In the order that `Client.get(kind, *key)` takes."""

    name: str
    namespace: str = ""

    @classmethod
    def of(cls, obj: Object) -> Self:
        return cls(dig(obj, "metadata", "name") or "", dig(obj, "metadata", "namespace") or "")

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


def dig(value: Any, *path: str) -> Any:
    """The value under these map keys, or None."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def labels(obj: Object) -> dict[str, str]:
    return dig(obj, "metadata", "labels") or {}


def annotations(obj: Object) -> dict[str, str]:
    return dig(obj, "metadata", "annotations") or {}


def is_terminating(obj: Object) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def owner_reference(owner: Object) -> Object:
    """A reference that makes `owner` the controller."""
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": owner["metadata"]["name"],
        "uid": owner["metadata"]["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }


def controller_of(obj: Object) -> Object | None:
    references: list[Object] = dig(obj, "metadata", "ownerReferences") or []
    return next((reference for reference in references if reference.get("controller")), None)


def selects(selector: Object | None, obj: Object) -> bool:
    """Whether a label selector matches. An empty or absent one matches everything."""
    present = labels(obj)
    if not (dig(selector, "matchLabels") or {}).items() <= present.items():
        return False
    return all(_holds(term, present) for term in dig(selector, "matchExpressions") or [])


def _holds(term: Object, present: dict[str, str]) -> bool:
    key, values = term["key"], term.get("values") or []
    outcomes = {
        "In": present.get(key) in values,
        "NotIn": present.get(key) not in values,
        "Exists": key in present,
        "DoesNotExist": key not in present,
    }
    if term["operator"] not in outcomes:
        raise ValueError(f'"{term["operator"]}" is not a valid label selector operator')
    return outcomes[term["operator"]]
