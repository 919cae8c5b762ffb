"""Stops and starts a system by scaling its workloads, which works alike on every cluster."""

import json

from gherkube.checks.patches import merge_patch
from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import LEASES, Kind
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.rights import Right
from gherkube.kube.wait import wait_until
from gherkube.kube.workloads import is_workload
from gherkube.systems.runtime.pods import Pods, ref_of, rights_to_follow, view_of
from gherkube.systems.runtime.readiness import holds_lease

LOCK_ANNOTATION = "control-plane.alpha.kubernetes.io/leader"
"""Older leader election has its lock in this annotation of a ConfigMap, as well as in a Lease."""
_CONFIG_MAPS = Kind("", "v1", "ConfigMap", "configmaps", namespaced=True)
_NO_NODE = "gherkube/stopped"


def stop(session: ClusterSession, name: str, objects: list[Object]) -> list[Object]:
    """Scale the workloads to zero, and wait until no pod is left.

    Releases and returns the pods' Leases, so that the next leader need not wait for them.
    """
    pods = Pods(session, objects)
    seen = {uid_of(pod): pod for pod in pods.all}
    for workload in pods.workloads:
        _scale(session, workload, stopped=True)
    views = [view_of(session, workload) for workload in pods.workloads]

    def problem() -> str | None:
        for obj in (obj for view in views for obj in view.objects):
            status = obj.get("status", {})
            is_observed = status.get("observedGeneration", 0) >= obj["metadata"]["generation"]
            if not is_observed or status.get("replicas"):
                return f"{title_of(obj)} has not scaled down"
        seen.update({uid_of(pod): pod for pod in pods.all})
        return f'Pod "{name_of(pods.all[0])}" is still there' if pods.all else None

    seconds = session.config.systems[name].start_timeout
    failure = f'System "{name}" did not stop'
    wait_until(session.journal, [*views, *pods.views], problem, seconds, failure)
    return release_leases(session, objects, list(seen.values()))


def require_rights(session: ClusterSession, objects: list[Object]) -> None:
    """Raise MissingRight unless the user may stop and start the workloads."""
    for workload in filter(is_workload, objects):
        ref = ref_of(session, workload)
        to_scale = Right.on(ref.kind, ref.namespace, "patch")
        session.api.rights.require(*rights_to_follow(session, workload), *to_scale)


def release_leases(
    session: ClusterSession, objects: list[Object], gone: list[Object]
) -> list[Object]:
    """Release and return the Leases of a system's pods that are gone."""
    holders = [obj for obj in objects if obj["kind"] == "RoleBinding" or is_workload(obj)]
    namespaces = set(map(namespace_of, holders)) if gone else set()
    leases = [
        lease
        for namespace in namespaces
        if session.api.rights.allow(*Right.on(LEASES, namespace, "list", "patch"))
        for lease in session.api.list(LEASES, namespace).items
        if any(holds_lease(pod, lease) for pod in gone)
    ]
    for lease in leases:
        session.api.patch(Ref.of(LEASES, lease), {"spec": {"holderIdentity": ""}})
        _release_config_map(session, Ref.of(_CONFIG_MAPS, lease))
    return leases


def _release_config_map(session: ClusterSession, ref: Ref) -> None:
    if session.api.rights.allow(*Right.on(_CONFIG_MAPS, ref.namespace, "get", "patch")):
        metadata = (session.api.get(ref) or {}).get("metadata", {})
        if lock := metadata.get("annotations", {}).get(LOCK_ANNOTATION):
            released = json.dumps({**json.loads(lock), "holderIdentity": ""})
            session.api.patch(ref, {"metadata": {"annotations": {LOCK_ANNOTATION: released}}})


def start(session: ClusterSession, objects: list[Object]) -> None:
    """Scale the workloads back to what their manifests say, without waiting."""
    for workload in filter(is_workload, objects):
        _scale(session, workload, stopped=False)


def stopped(obj: Object) -> Object:
    """A manifest that can be applied without starting anything."""
    return merge_patch(obj, _scale_patch(obj, stopped=True)) if is_workload(obj) else obj


def _scale(session: ClusterSession, workload: Object, *, stopped: bool) -> None:
    try:
        session.api.patch(ref_of(session, workload), _scale_patch(workload, stopped=stopped))
    except ApiError as error:
        if not (stopped and error.status == 404):
            raise


def _scale_patch(workload: Object, *, stopped: bool) -> Object:
    if workload["kind"] == "DaemonSet":
        selector = {_NO_NODE: "true" if stopped else None}
        return {"spec": {"template": {"spec": {"nodeSelector": selector}}}}
    return {"spec": {"replicas": 0 if stopped else workload["spec"].get("replicas", 1)}}
