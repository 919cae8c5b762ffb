"""The standard `status.conditions` list."""

from __future__ import annotations

from operators.runtime.objects import Object, dig, now


def find_condition(obj: Object, type_: str) -> Object | None:
    conditions: list[Object] = dig(obj, "status", "conditions") or []
    return next((condition for condition in conditions if condition.get("type") == type_), None)


def set_condition(obj: Object, type_: str, status: bool | str, reason: str, message: str) -> None:
    """Changes `obj` in place. The transition time moves only when the status does."""
    condition = find_condition(obj, type_)
    if condition is None:
        condition = {"type": type_}
        obj.setdefault("status", {}).setdefault("conditions", []).append(condition)
    if condition.get("status") != str(status):
        condition.update(status=str(status), lastTransitionTime=now())
    condition.update(reason=reason, message=message)
    if generation := dig(obj, "metadata", "generation"):
        condition["observedGeneration"] = generation


def remove_condition(obj: Object, type_: str) -> None:
    if condition := find_condition(obj, type_):
        obj["status"]["conditions"].remove(condition)
