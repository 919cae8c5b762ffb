"""Checks of who owns a field, read from `metadata.managedFields`."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from gherkube.checks.conditions import require_text
from gherkube.checks.fields import field_present
from gherkube.checks.mismatch import Check, Mismatch
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import PathRead, reading
from gherkube.checks.segments import Segments, value_at
from gherkube.errors import InputError
from gherkube.kube.objects import Object

_OPERATIONS = ("Apply", "Update")
_UNTRACKED = {
    ("apiVersion",),
    ("kind",),
    *(("metadata", key) for key in ("name", "namespace", "uid", "resourceVersion", "generation")),
    *(("metadata", key) for key in ("creationTimestamp", "managedFields")),
}


def owned_by(path: FieldPath, manager: str, operation: str | None = None) -> Check:
    """Check that the manager owns the field, alone or with others.

    Of a map or list, it must own every part that anyone does.
    """
    _require_owner(manager, operation)

    def problem_of(obj: Object, segments: Segments) -> str | None:
        shares = _shares(obj, segments)
        own = [fields for entry, fields in shares if _is(entry, manager, operation)]
        if not own:
            return f"it is owned by {describe_owners(obj, segments)}"
        parts = {part for fields in own for part in _parts(fields)}
        others = [entry for entry, fields in shares if not parts.issuperset(_parts(fields))]
        return f"parts of it are owned by {_describe(others)} instead" if others else None

    return _check_each_field(path, problem_of, f"expected the owner {_name(manager, operation)}")


def not_owned_by(path: FieldPath, manager: str, operation: str | None = None) -> Check:
    """Check that the field exists, and that the manager owns no part of it."""
    _require_owner(manager, operation)

    def problem_of(obj: Object, segments: Segments) -> str | None:
        # A manager that differs only in case is the one that the user meant.
        owners = [
            e | {"manager": e.get("manager", "").casefold()} for e in owners_of(obj, segments)
        ]
        if any(_is(entry, manager.casefold(), operation) for entry in owners):
            return f"it is owned by {describe_owners(obj, segments)}"
        return None

    expectation = f"expected no ownership by {_name(manager, operation)}"
    return _check_each_field(path, problem_of, expectation)


def owners_of(obj: Object, path: Segments) -> list[Object]:
    """The managedFields entries that own a field, a part of it, or an atomic whole around it."""
    return [entry for entry, _ in _shares(obj, path)]


def managers_of(obj: Object, path: Segments) -> list[str]:
    return sorted({entry.get("manager", "") for entry in owners_of(obj, path)})


def describe_owners(obj: Object, path: Segments) -> str:
    return _describe(owners_of(obj, path)) or "nobody"


def _check_each_field(
    path: FieldPath, problem_of: Callable[[Object, Segments], str | None], expectation: str
) -> Check:
    if path.plain in _UNTRACKED:
        raise InputError(f"The server tracks no owner of {path}.")

    def check(obj: Object) -> list[Mismatch]:
        problems = [(segments, problem_of(obj, segments)) for segments, _ in path.locate(obj)]
        if not problems:
            return field_present(path)(obj)
        return [Mismatch(at, f"{expectation}, but {why}") for at, why in problems if why]

    # Whether owned or not, the field must exist, so a pass shows the path to be real.
    return reading(check, PathRead(path))


def _shares(obj: Object, path: Segments) -> list[tuple[Object, Object]]:
    """Each owner's entry, with the tree of what it owns there."""
    found = _shares_at(obj, path)
    if not found and obj.get("kind") == "Secret" and path[:1] == ("data",):
        return _shares_at(obj, ("stringData", *path[1:]))  # an apply is recorded as it was sent
    return found


def _shares_at(obj: Object, path: Segments) -> list[tuple[Object, Object]]:
    entries = obj["metadata"].get("managedFields") or []
    reached = [(entry, entry["fieldsV1"]) for entry in entries if entry.get("fieldsV1")]
    value: Any = obj
    for segment in path:
        # Where anyone lists children, an entry without any owns just the empty container.
        if not any(fields.keys() - {"."} for _, fields in reached):
            return [(entry, fields) for entry, fields in reached if not fields]
        value = value_at(value, (segment,))
        keyed = [(entry, fields, _key_for(fields, segment, value)) for entry, fields in reached]
        reached = [(entry, fields[key]) for entry, fields, key in keyed if key]
    if any(fields.keys() - {"."} for _, fields in reached):
        return [(entry, fields) for entry, fields in reached if fields]
    return reached


def _parts(fields: Object) -> Iterator[tuple[str, ...]]:
    """Every node of the tree, so that owning a child covers owning its bare container."""
    for key in fields.keys() - {"."}:
        yield (key,)
        yield from ((key, *part) for part in _parts(fields[key]))


def _require_owner(manager: str, operation: str | None) -> None:
    require_text(manager, "manager's name")
    if operation not in (None, *_OPERATIONS):
        raise InputError(f'There is no operation "{operation}", only {" and ".join(_OPERATIONS)}.')


def _is(entry: Object, manager: str, operation: str | None) -> bool:
    return entry.get("manager") == manager and operation in (None, entry.get("operation"))


def _name(manager: str, operation: str | None) -> str:
    return f'"{manager}" ({operation})' if operation else f'"{manager}"'


def _describe(entries: list[Object]) -> str:
    return ", ".join(sorted({_name(e.get("manager", ""), e.get("operation")) for e in entries}))


def _key_for(fields: Object, segment: str | int, item: Any) -> str | None:
    if isinstance(segment, str):
        return f"f:{segment}" if f"f:{segment}" in fields else None
    for key in fields:
        style, _, written = key.partition(":")
        if style == "i" and int(written) == segment:
            return key
        if style == "v" and json.loads(written) == item:
            return key
        if style == "k" and isinstance(item, dict) and json.loads(written).items() <= item.items():
            return key
    return None
