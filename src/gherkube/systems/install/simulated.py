"""Keeps the API server from calling a system of which no pod runs."""

from gherkube.clusters.session import ClusterSession
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, name_of, namespace_of, title_of
from gherkube.kube.workloads import containers_of, is_workload
from gherkube.systems.install.drift import find
from gherkube.systems.manifests.kinds import client_configs, is_webhook_configuration
from gherkube.systems.runtime.webhooks import NEVER_CALLED


def without_calls(session: ClusterSession, objects: list[Object]) -> tuple[list[Object], list[str]]:
    """The objects as they can be installed, and a line for each that had to change.

    If all the system's pods are simulated, its admission webhooks match nothing, its CRDs
    convert by `apiVersion` alone, and its APIServices are left out: an unavailable one would
    keep every namespace from being deleted.
    """
    servers = (obj for obj in objects if is_workload(obj) or obj["kind"] == "Pod")
    images = [container.get("image", "") for obj in servers for container in containers_of(obj)]
    if not images or not all(map(session.cluster.simulates, images)):
        return objects, []
    services = {
        (namespace_of(o) or "default", name_of(o)) for o in objects if o["kind"] == "Service"
    }

    def is_dead(client: Object) -> bool:
        """Whether it calls a Service, other than one that some other system has there."""
        if not (service := client.get("service")):
            return False
        metadata = {"namespace": service.get("namespace"), "name": service.get("name")}
        manifest = {"apiVersion": "v1", "kind": "Service", "metadata": metadata}
        return tuple(metadata.values()) in services or find(session, manifest) is None

    kept, changes = [], []
    for obj in objects:
        if not any(map(is_dead, client_configs(obj))):
            kept.append(obj)
        elif is_webhook_configuration(obj):
            never = {"matchConditions": [NEVER_CALLED]}
            hooks = [
                w | never if is_dead(w.get("clientConfig") or {}) else w for w in obj["webhooks"]
            ]
            kept.append(obj | {"webhooks": hooks})
            changes.append(f"{title_of(obj)} admits everything")
        elif obj["kind"] == CRD:
            kept.append(obj | {"spec": obj["spec"] | {"conversion": {"strategy": "None"}}})
            changes.append(f"{title_of(obj)} converts no fields")
        else:
            changes.append(f"{title_of(obj)} is left out")
    return kept, changes
