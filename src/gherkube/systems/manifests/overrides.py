"""Changes a system's manifests before they are applied: skip, patch, env and args."""

import copy
from collections.abc import Collection, Sequence

from gherkube.checks.patches import json_patch, merge_patch
from gherkube.config.model import ObjectFilter, Patch, Variation
from gherkube.errors import InputError, suggest
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.kube.workloads import containers_of, is_workload, repository_of


def without(objects: list[Object], filters: Sequence[ObjectFilter]) -> list[Object]:
    """The objects that no filter matches. A filter that matches nothing is an error."""
    for wanted in filters:
        require_match("skip", wanted, objects)
    return [obj for obj in objects if not any(_matches(wanted, obj) for wanted in filters)]


def patched(objects: list[Object], patches: Sequence[Patch]) -> list[Object]:
    """The objects after the patches. A patch that matches nothing is an error."""
    for patch in patches:
        require_match("patch", patch, objects)
        objects = [_patch(obj, patch) if _matches(patch, obj) else obj for obj in objects]
    return objects


def with_variation(
    objects: list[Object], variation: Variation, images: Collection[str]
) -> list[Object]:
    """The objects with a variation's patches, env and args.

    Env and args go to the containers of the configured images, else to each first container.
    """
    objects = patched(objects, [patch for patch in variation.patch if patch.form is None])
    if not (variation.env or variation.args):
        return objects
    objects = [copy.deepcopy(obj) if is_workload(obj) else obj for obj in objects]
    pods = [containers_of(obj) for obj in objects if is_workload(obj)]
    configured = [c for pod in pods for c in pod if repository_of(c.get("image", "")) in images]
    containers = configured or [pod[0] for pod in pods if pod]
    if not containers:
        raise InputError("The system has no Deployment, StatefulSet or DaemonSet to give settings.")
    for container in containers:
        kept = [entry for entry in container.get("env") or [] if entry["name"] not in variation.env]
        container["env"] = kept + [{"name": k, "value": v} for k, v in variation.env.items()]
        container["args"] = [*(container.get("args") or []), *variation.args]
    return objects


def _patch(obj: Object, patch: Patch) -> Object:
    change = patch.with_
    result: Object = (
        json_patch(obj, change) if isinstance(change, list) else merge_patch(obj, change)
    )
    return result


def _matches(wanted: ObjectFilter, obj: Object) -> bool:
    return (
        wanted.kind in (None, obj["kind"])
        and wanted.name in (None, name_of(obj))
        and wanted.namespace in (None, namespace_of(obj))
    )


def matching(wanted: ObjectFilter, objects: list[Object]) -> list[Object]:
    return [obj for obj in objects if _matches(wanted, obj)]


def require_match(key: str, wanted: ObjectFilter, objects: list[Object]) -> None:
    """Raise InputError unless an entry of `skip` or `patch` matches some object."""
    if not matching(wanted, objects):
        shown = " ".join(filter(None, [wanted.kind, wanted.name]))
        known = [
            " ".join(filter(None, [wanted.kind and obj["kind"], wanted.name and name_of(obj)]))
            for obj in objects
        ]
        raise InputError(
            f'`{key}` names "{shown}", which matches no object.{suggest(shown, known)}'
        )
