"""Makes the garbage collector see new CRDs now; by itself it looks for them every 30 s."""

from __future__ import annotations

import threading

from gherkube.kube.objects import Object, name_of, uid_of
from gherkube.providers.local.control_plane.plane import ControlPlane

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_CANARIES = "/api/v1/namespaces/kube-system/configmaps"
_METADATA = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList"
_DISCOVERY = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)


class GarbageCollector:
    """Restarts kube-controller-manager when there are CRDs that it may not know."""

    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._lock = threading.Lock()
        self._covered: set[tuple[str, int]] = set()

    def notice_crds(self) -> None:
        plane = self._plane
        with self._lock:
            listed = plane.api.get(_CRDS, accept=_METADATA)["items"]
            if all(_identity(crd) in self._covered for crd in listed):
                return
            names = {name_of(crd) for crd in listed}
            discovered: set[str] = set()

            def is_discovery_complete() -> bool:
                discovered.update(self._discovered())
                return not any(map(self._is_served, names - discovered))

            plane.wait_for(plane.api_server, is_discovery_complete, "list the new CRDs")
            plane.controllers.restart()
            self._await_collection()
            self._covered = {_identity(crd) for crd in listed if name_of(crd) in discovered}

    def _discovered(self) -> set[str]:
        return {
            f"{resource['resource']}.{name_of(group)}"
            for group in self._plane.api.get("/apis", accept=_DISCOVERY)["items"]
            for version in group.get("versions", [])
            for resource in version.get("resources", [])
        }

    def _is_served(self, name: str) -> bool:
        crd = self._plane.api.find(f"{_CRDS}/{name}")
        if crd is None or not any(version["served"] for version in crd["spec"]["versions"]):
            return False
        conditions = crd.get("status", {}).get("conditions") or []
        return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)

    def _await_collection(self) -> None:
        """The collector starts work only once it watches every kind, so one orphan proves it."""
        api = self._plane.api
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "gherkube-absent", "uid": "0"}
        metadata = {"generateName": "gherkube-orphan-", "ownerReferences": [owner]}
        orphan = name_of(api.send("POST", _CANARIES, {"metadata": metadata}).json())
        self._plane.wait_for(
            self._plane.controllers,
            lambda: api.find(f"{_CANARIES}/{orphan}") is None,
            "collect garbage",
        )


def _identity(crd: Object) -> tuple[str, int]:
    return uid_of(crd), crd["metadata"].get("generation", 0)
