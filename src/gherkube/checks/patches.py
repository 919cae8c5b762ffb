"""Merge patches (RFC 7386) and JSON patches (RFC 6902), applied to copies."""

import copy
import re
from typing import Any

from gherkube.checks import segments
from gherkube.checks.mismatch import missing
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import ABSENT, Segments, value_at, with_value
from gherkube.errors import InputError

_OPERANDS = {
    "add": "value",
    "remove": "path",
    "replace": "value",
    "move": "from",
    "copy": "from",
    "test": "value",
}
_FAILURES = {
    "add": "nothing can be added at {}.",
    "test": "{} does not hold the tested value.",
    "remove": "the whole object cannot be removed.",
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
    """Apply one operation. The library gets it with negative indexes resolved: it has none."""
    import jsonpath

    verb = str(operation.get("op")) if isinstance(operation, dict) else ""
    if verb not in _OPERANDS:
        raise InputError(f"op must be one of {', '.join(_OPERANDS)}.")
    for key in ("path", _OPERANDS[verb]):
        if key not in operation:
            raise InputError(f'{verb} needs "{key}".')
    pointer, value = str(operation["path"]), operation.get("value")
    if verb in ("move", "copy"):  # an add, whose indexes count after a move's removal
        origin = _existing(obj, source := str(operation["from"]))
        if verb == "move" and pointer.startswith(f"{source}/"):
            raise InputError(f"{source} cannot move into itself.")
        value = value_at(obj, origin)
        obj, verb = with_value(obj, origin, ABSENT) if verb == "move" else obj, "add"
    target = _insertion_point(obj, pointer) if verb == "add" else _existing(obj, pointer)
    resolved = {"op": verb, "path": segments.to_pointer(target), "value": copy.deepcopy(value)}
    try:
        return jsonpath.JSONPatch([resolved], unicode_escape=False).apply(obj)
    except jsonpath.JSONPatchError:
        raise InputError(_FAILURES[verb].format(pointer)) from None


def _existing(obj: Any, pointer: str) -> Segments:
    path = segments.from_pointer(pointer, obj)
    if value_at(obj, path) is ABSENT:
        hits, rest = FieldPath.of(path).reach(obj)
        raise InputError(f"{pointer} does not exist; {missing(*hits[0], rest)}")
    return path


def _insertion_point(obj: Any, pointer: str) -> Segments:
    """Where a value is added. A negative index counts in the list as it will be: -1 appends."""
    path = segments.from_pointer(pointer, obj)
    parent, _, last = pointer.rpartition("/")
    if path:
        _existing(obj, parent)
    if re.fullmatch("-[1-9][0-9]*", last) and isinstance(index := path[-1], int) and index >= 0:
        return (*path[:-1], index + 1)
    return path
