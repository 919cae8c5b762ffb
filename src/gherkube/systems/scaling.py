"""Stops and starts a system by scaling its workloads, which works alike on every cluster."""

from __future__ import annotations

from gherkube.checks.patches import merge_patch
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import LEASES
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.view import Query, View
from gherkube.systems.pods import Pods, ref_of
from gherkube.systems.readiness import holds
from gherkube.systems.site import Site
from gherkube.systems.waiting import wait_until
from gherkube.systems.workloads import is_workload

_NO_NODE = "gherkube/stopped"


def stop(site: Site, name: str, objects: list[Object]) -> list[Object]:
    """Returns once no pod is left, with the Leases that it freed so that the next need not wait."""
    pods = Pods(site, objects)
    seen = {uid_of(pod): pod for pod in pods.all}
    for workload in pods.workloads:
        _scale(site, workload, stopped=True)
    views = [View(site.journal, Query.of(ref_of(site, workload))) for workload in pods.workloads]

    def problem() -> str | None:
        for obj in (obj for view in views for obj in view.objects):
            status = obj.get("status", {})
            if status.get("observedGeneration", 0) < obj["metadata"]["generation"] or status.get(
                "replicas"
            ):
                return f"{title_of(obj)} has not scaled down"
        seen.update({uid_of(pod): pod for pod in pods.all})
        return f'Pod "{name_of(pods.all[0])}" is still there' if pods.all else None

    seconds = site.config.systems[name].start_timeout
    wait_until(
        site.journal, [*views, *pods.views], problem, seconds, f'System "{name}" did not stop'
    )
    grants = [obj for obj in objects if obj["kind"] == "RoleBinding"]
    namespaces = set(map(namespace_of, [*pods.workloads, *grants])) if seen else set()
    leases = [
        lease
        for namespace in namespaces
        for lease in site.api.list(LEASES, namespace).items
        if any(holds(pod, lease) for pod in seen.values())
    ]
    for lease in leases:
        site.api.patch(Ref.of(LEASES, lease), {"spec": {"holderIdentity": ""}})
    return leases


def start(site: Site, objects: list[Object]) -> None:
    for workload in filter(is_workload, objects):
        _scale(site, workload, stopped=False)


def stopped(obj: Object) -> Object:
    """A manifest that can be applied without starting anything."""
    return merge_patch(obj, _scale_patch(obj, stopped=True)) if is_workload(obj) else obj


def _scale(site: Site, workload: Object, *, stopped: bool) -> None:
    try:
        site.api.patch(ref_of(site, workload), _scale_patch(workload, stopped=stopped))
    except ApiError as error:
        if not (stopped and error.status == 404):
            raise


def _scale_patch(workload: Object, *, stopped: bool) -> Object:
    if workload["kind"] == "DaemonSet":
        selector = {_NO_NODE: "true" if stopped else None}
        return {"spec": {"template": {"spec": {"nodeSelector": selector}}}}
    return {"spec": {"replicas": 0 if stopped else workload["spec"].get("replicas", 1)}}
