"""The schema of a kind or of one of its fields, from OpenAPI v3 or from a CRD."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import Any

from gherkube.kube.objects import Object

Pattern = tuple[str | int | None, ...]
"""Keys and indexes, where None stands for any."""

_TYPES = {"integer": "number", "array": "list", "object": "map"}
_PRESERVES = "x-kubernetes-preserve-unknown-fields"


class Schema:
    """What one field can hold. With no arguments, that is anything."""

    def __init__(self, raw: object = None, definitions: Object | None = None) -> None:
        """`definitions` are those of an OpenAPI document. A CRD has none."""
        node: Object = raw if isinstance(raw, dict) else {}
        self.enum: list[Any] = _part(node, "enum", list)
        name = ""
        if definitions is not None:
            reference = next(iter(_part(node, "allOf", list)), node).get("$ref", "")
            name = reference.rpartition("/")[2]
            node = definitions.get(name, node)
        self._node = node
        self._definitions = definitions
        self.enum = self.enum or _part(node, "enum", list)
        self.is_integer = node.get("type") == "integer"
        self.is_quantity = name.endswith(".Quantity")
        self.is_int_or_string = bool(
            node.get("x-kubernetes-int-or-string") or node.get("format") == "int-or-string"
        )

    @classmethod
    def of_crd(cls, crd: Object) -> dict[str, Schema]:
        """The schema of each version that a CRD serves."""
        found = {}
        for version in _part(_part(crd, "spec", dict), "versions", list):
            root = _part(_part(version, "schema", dict), "openAPIV3Schema", dict)
            if root and version.get("served") and not crd["spec"].get("preserveUnknownFields"):
                found[str(version.get("name"))] = cls(
                    {**root, "x-kubernetes-embedded-resource": True}
                )
        return found

    @property
    def types(self) -> frozenset[str]:
        """The names of the types that the server can return. Empty if the schema does not say."""
        if self.is_quantity:
            return frozenset({"string"})  # a number is accepted, but stored as a string
        if self.is_int_or_string:
            return frozenset({"number", "string"})
        name = _part(self._node, "type", str)
        return frozenset({_TYPES.get(name, name)} if name else ())

    @property
    def is_open(self) -> bool:
        """Whether it can have fields of which the schema says nothing."""
        node = self._node
        if node.get(_PRESERVES) or not self.types:
            return True
        # OpenAPI publishes free-form fields so. In a CRD, all within such a map is pruned.
        is_bare = node.get("type") == "object" and not (self.fields or self.entry)
        return is_bare and self._definitions is not None

    @property
    def fields(self) -> Object:
        """The declared fields, by name."""
        declared: Object = _part(self._node, "properties", dict)
        if self._node.get("x-kubernetes-embedded-resource"):
            return declared | _IDENTITY
        return declared

    @property
    def entry(self) -> Schema | None:
        """The schema of the values, if this is a map with keys of the user's choice."""
        raw = self._node.get("additionalProperties")
        return None if raw is None or raw is False else Schema(raw, self._definitions)

    @property
    def item(self) -> Schema:
        raw = _part(self._node, "items", dict)
        return Schema({**raw, _PRESERVES: True} if self.is_open else raw, self._definitions)

    def field(self, key: str) -> Schema | None:
        """The schema of the field with this key, or None if there can be none."""
        if key in self.fields:
            return Schema(self.fields[key], self._definitions)
        return self.entry or (Schema() if self.is_open else None)

    def children(self) -> Iterator[tuple[str | None, Schema]]:
        """The declared fields, and under None the items of a list or the values of a map."""
        for key, raw in self.fields.items():
            yield key, Schema(raw, self._definitions)
        if other := (self.item if "list" in self.types else self.entry):
            yield None, other

    def descendants(self) -> Iterator[tuple[Pattern, Schema]]:
        """This schema and those within it, nearest first. A definition is entered only once."""
        queue: deque[tuple[Pattern, Schema]] = deque([((), self)])
        entered: dict[int, Object] = {}
        while queue:
            path, schema = queue.popleft()
            yield path, schema
            if id(node := schema._node) not in entered:  # noqa: SLF001
                entered[id(node)] = node
                queue.extend(((*path, key), child) for key, child in schema.children())


def _part(node: object, key: str, kind: type) -> Any:
    """Reads a part leniently, since `lint` sees CRDs that no server has validated."""
    value = node.get(key) if isinstance(node, dict) else None
    return value if isinstance(value, kind) else kind()


def _map(strings: str, **others: Object) -> Object:
    return {"type": "object", "properties": dict.fromkeys(strings.split(), _STRING) | others}


def _list(item: Object) -> Object:
    return {"type": "array", "items": item}


_STRING, _INTEGER, _BOOLEAN = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
_STRINGS = {"type": "object", "additionalProperties": _STRING}
# A CRD leaves these out, and the server supplies them.
_IDENTITY: Object = _map(
    "apiVersion kind",
    metadata=_map(
        "name generateName namespace selfLink uid resourceVersion creationTimestamp "
        "deletionTimestamp",
        generation=_INTEGER,
        deletionGracePeriodSeconds=_INTEGER,
        labels=_STRINGS,
        annotations=_STRINGS,
        finalizers=_list(_STRING),
        ownerReferences=_list(
            _map("apiVersion kind name uid", controller=_BOOLEAN, blockOwnerDeletion=_BOOLEAN)
        ),
        managedFields=_list(
            _map("manager operation apiVersion time fieldsType subresource", fieldsV1={})
        ),
    ),
)["properties"]
