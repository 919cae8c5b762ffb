"""Applies a manifest that `kubectl apply` takes, even if server-side apply does not.

That refuses a null in a custom resource, and two entries of a list with one key, such as a
variable that a container sets twice.
"""

from typing import Any

from gherkube.kube.api import MANAGER, Actor, Api, Ref
from gherkube.kube.client import ApiError
from gherkube.kube.objects import Object

_CLIENT_SIDE = Actor(f"{MANAGER}-client-side")
_SIGNS = ("duplicate entries for key", "associative list with keys", 'Invalid value: "null"')


def apply_manifest(api: Api, ref: Ref, obj: Object) -> tuple[Object, bool]:
    """Apply an object, or create it if it has no name. Also tells whether it is new."""
    if not ref.name:
        return api.create(ref, obj), True
    try:
        live, is_new = api.apply(ref, obj)
    except ApiError as error:
        if "not declared in schema" in error.message and (bare := _without_nulls(obj)) != obj:
            return apply_manifest(api, ref, bare)  # kubectl drops an unknown field that is empty
        if not any(sign in error.message for sign in _SIGNS):
            raise
        if (found := api.get(ref)) is None:
            return api.create(ref, obj, _CLIENT_SIDE), True
        return _merge(api, ref, obj, found, (MANAGER, "Apply"), (_CLIENT_SIDE.manager, "Update"))
    if _fields_of(live, (_CLIENT_SIDE.manager, "Update")):  # applying removes none of these
        return _merge(api, ref, obj, live, (_CLIENT_SIDE.manager, "Update"))
    return live, is_new


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value


def _merge(
    api: Api, ref: Ref, obj: Object, live: Object, *writers: tuple[str, str]
) -> tuple[Object, bool]:
    """Patch in a manifest, and take out the fields that only earlier ones had."""
    for fields in _fields_of(live, *writers):
        obj = _with_removals(obj, fields)
    return api.patch(ref, obj, _CLIENT_SIDE), False


def _fields_of(live: Object, *writers: tuple[str, str]) -> list[Object]:
    entries = live["metadata"].get("managedFields") or []
    return [e.get("fieldsV1", {}) for e in entries if (e["manager"], e["operation"]) in writers]


def _with_removals(value: Object, fields: Object) -> Object:
    """A map with a null for each of these managed fields that it lacks."""
    patch = dict(value)
    for name, below in ((key[2:], v) for key, v in fields.items() if key.startswith("f:")):
        is_map = any(key.startswith("f:") for key in below)
        if is_map and isinstance(value.get(name, {}), dict):
            # Key by key, since others may have added to it.
            patch[name] = _with_removals(value.get(name, {}), below)
            if name not in value and "." in below and name not in ("labels", "annotations"):
                patch[name] = None
        elif name not in value:
            patch[name] = None
    return patch
