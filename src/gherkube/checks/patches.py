"""Merge patches (RFC 7386) and JSON patches (RFC 6902), applied to copies."""

from __future__ import annotations

import copy
from typing import Any

from gherkube.checks.differences import differences
from gherkube.checks.mismatch import missing
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import ABSENT, from_pointer, value_at, with_value
from gherkube.errors import InputError

_OPERANDS = {
    "add": "value",
    "remove": "path",
    "replace": "value",
    "move": "from",
    "copy": "from",
    "test": "value",
}


def merge_patch(obj: Any, patch: Any) -> Any:
    return _merge(copy.deepcopy(obj), copy.deepcopy(patch))


def json_patch(obj: Any, operations: list[dict[str, Any]]) -> Any:
    if not isinstance(operations, list):
        raise InputError("A JSON patch must be a list of operations.")
    result = copy.deepcopy(obj)
    for number, operation in enumerate(operations, 1):
        try:
            result = _apply(result, operation)
        except InputError as error:
            raise InputError(f"Operation {number} of the JSON patch: {error.message}") from None
    return result


def _merge(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    result = target if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = _merge(result.get(key), value)
    return result


def _apply(obj: Any, operation: Any) -> Any:
    verb = str(operation.get("op")) if isinstance(operation, dict) else ""
    if verb not in _OPERANDS:
        raise InputError(f"op must be one of {', '.join(_OPERANDS)}.")
    for key in ("path", _OPERANDS[verb]):
        if key not in operation:
            raise InputError(f'{verb} needs "{key}".')
    pointer = str(operation["path"])
    if verb == "add":
        return _add(obj, pointer, operation["value"])
    if verb in ("move", "copy"):
        source = str(operation["from"])
        value = _existing(obj, source)
        if verb == "move" and pointer.startswith(f"{source}/"):
            raise InputError(f"{source} cannot move into itself.")
        if verb == "move":
            obj = with_value(obj, from_pointer(source, obj), ABSENT)
        return _add(obj, pointer, value)
    present = _existing(obj, pointer)
    if verb == "test":
        if differences(present, operation["value"]):
            raise InputError(f"{pointer} does not hold the tested value.")
        return obj
    if verb == "remove" and not pointer:
        raise InputError("the whole object cannot be removed.")
    value = ABSENT if verb == "remove" else operation["value"]
    return with_value(obj, from_pointer(pointer, obj), value)


def _existing(obj: Any, pointer: str) -> Any:
    place = from_pointer(pointer, obj)
    if (value := value_at(obj, place)) is ABSENT:
        hits, rest = FieldPath.of(place).reach(obj)
        raise InputError(f"{pointer} does not exist; {missing(*hits[0], rest)}")
    return value


def _add(obj: Any, pointer: str, value: Any) -> Any:
    place = from_pointer(pointer, obj)
    if not place:
        return copy.deepcopy(value)
    holder, last = _existing(obj, pointer.rpartition("/")[0]), place[-1]
    if isinstance(holder, list) and isinstance(last, int) and 0 <= last <= len(holder):
        # A negative index counts in the list as it will be, so -1 appends.
        last += pointer.endswith(f"/{last - len(holder)}") and last < len(holder)
        return with_value(obj, place[:-1], [*holder[:last], value, *holder[last:]])
    if not isinstance(holder, dict):
        raise InputError(f"nothing can be added at {pointer}.")
    return with_value(obj, place, value)
