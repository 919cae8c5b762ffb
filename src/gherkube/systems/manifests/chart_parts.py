"""Marks and recognises the objects that Helm treats specially: hooks, and those of `crds/`.

The mark tells them from a plain manifest with Helm's annotations, which kubectl just applies.
"""

import contextlib
from typing import Literal

from gherkube.kube.objects import Object, name_of

Action = Literal["install", "upgrade", "rollback"]
Part = Literal["hook", "crds"]

_MARK = "gherkube/chart-part"
_HOOK = "helm.sh/hook"


def marked(obj: Object, part: Part) -> Object:
    annotations = _annotations(obj) | {_MARK: part}
    return {**obj, "metadata": {**obj["metadata"], "annotations": annotations}}


def unmarked(obj: Object) -> Object:
    if part_of(obj) is None:
        return obj
    metadata = {key: value for key, value in obj["metadata"].items() if key != "annotations"}
    if annotations := {key: value for key, value in _annotations(obj).items() if key != _MARK}:
        metadata["annotations"] = annotations
    return {**obj, "metadata": metadata}


def part_of(obj: Object) -> Part | None:
    part: Part | None = _annotations(obj).get(_MARK)
    return part


def is_hook(obj: Object) -> bool:
    return part_of(obj) == "hook"


def events_of(obj: Object) -> list[str]:
    """When Helm would run an object as a hook, such as `pre-install`. Empty if it is none."""
    return _words(obj, _HOOK)


def hooks_for(event: str, hooks: list[Object]) -> list[Object]:
    """The hooks of an event in Helm's order: by weight, then by name, then as they are."""
    due = (hook for hook in hooks if event in events_of(hook))
    return sorted(due, key=lambda hook: (_weight(hook), name_of(hook)))


def is_deleted(hook: Object, when: str) -> bool:
    """Whether a hook has a delete policy, such as `hook-succeeded`."""
    return when in (_words(hook, f"{_HOOK}-delete-policy") or ["before-hook-creation"])


def _weight(hook: Object) -> int:
    with contextlib.suppress(ValueError, TypeError):
        return int(_annotations(hook).get(f"{_HOOK}-weight", 0))
    return 0


def _words(obj: Object, key: str) -> list[str]:
    text = _annotations(obj).get(key)
    return [word.strip().lower() for word in str(text).split(",")] if text else []


def _annotations(obj: Object) -> Object:
    return obj["metadata"].get("annotations") or {}
