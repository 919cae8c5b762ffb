"""Makes the garbage collector see new CRDs now; by itself it looks for them every 30 s."""

import threading

from gherkube.clusters.garbage_collector import CRDS, create_canary, list_crds
from gherkube.kube.discovery import AGGREGATED
from gherkube.kube.objects import Object, name_of, uid_of
from gherkube.providers.local.control_plane.plane import ControlPlane


class GarbageCollector:
    """Restarts kube-controller-manager when there are CRDs that it may not know."""

    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._lock = threading.Lock()
        self._covered: set[tuple[str, int]] = set()

    def notice_crds(self) -> None:
        """Return once garbage collection covers the CRDs that are established now."""
        plane = self._plane
        with self._lock:
            listed = list_crds(plane.client)
            if all(_identity(crd) in self._covered for crd in listed):
                return
            names = {name_of(crd) for crd in listed}
            discovered: set[str] = set()

            def is_discovery_complete() -> bool:
                discovered.update(self._discovered())
                return not any(map(self._is_served, names - discovered))

            plane.wait_for(plane.api_server, is_discovery_complete, "list the new CRDs")
            plane.controllers.restart()
            plane.wait_for(plane.controllers, create_canary(plane.client), "collect garbage")
            self._covered = {_identity(crd) for crd in listed if name_of(crd) in discovered}

    def _discovered(self) -> set[str]:
        reply = self._plane.client.request("GET", "/apis", accept=AGGREGATED)
        return {
            f"{resource['resource']}.{name_of(group)}"
            for group in reply.json()["items"]
            for version in group.get("versions", [])
            for resource in version.get("resources", [])
        }

    def _is_served(self, name: str) -> bool:
        reply = self._plane.client.request("GET", f"{CRDS}/{name}", tolerate=(404,))
        crd = reply.json()
        if reply.status == 404 or not any(version["served"] for version in crd["spec"]["versions"]):
            return False
        conditions = crd.get("status", {}).get("conditions") or []
        return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)


def _identity(crd: Object) -> tuple[str, int]:
    return uid_of(crd), crd["metadata"].get("generation", 0)
