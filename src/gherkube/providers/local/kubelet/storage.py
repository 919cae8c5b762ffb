"""Stands in for a volume driver: provisions, grows and deletes the default StorageClass's volumes.

Kubernetes' own controllers bind, protect and release them.
"""

import logging
import threading
from collections.abc import Callable
from fractions import Fraction

from gherkube.checks.quantities import parse_quantity
from gherkube.checks.selectors import Selector
from gherkube.errors import GherkubeError
from gherkube.kube.client import Client
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, uid_of
from gherkube.providers.local.kubelet.informer import Informer
from gherkube.providers.local.layout import Layout, remove_tree

PROVISIONER = "gherkube"
_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
_VOLUMES = "/api/v1/persistentvolumes"
_ASKED_OF = "volume.kubernetes.io/storage-provisioner"
_PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
_MERGE = "application/merge-patch+json"
_DEFAULT_CLASS = {
    "metadata": {
        "name": "gherkube",
        "annotations": {"storageclass.kubernetes.io/is-default-class": "true"},
    },
    "provisioner": PROVISIONER,
    "allowVolumeExpansion": True,
}
_RETRY_SECONDS = 1.0


class Storage:
    """Serves the claims of every StorageClass that names PROVISIONER."""

    def __init__(self, client: Client, layout: Layout) -> None:
        self._client, self._layout = client, layout
        self._volumes: Informer | None = None

    def start(self) -> None:
        self._client.request("POST", _CLASSES, body=_DEFAULT_CLASS, tolerate=(409,))
        Informer(self._client, "/api/v1/persistentvolumeclaims", self._claim_changed)

    def _claim_changed(self, claim: Object, gone: bool) -> None:
        if gone:
            remove_tree(self._layout.volumes / uid_of(claim))
        elif not is_terminating(claim):
            self._until_done(self._serve, claim, _path_of(claim))

    def _volume_changed(self, volume: Object, gone: bool) -> None:
        if not gone:
            self._until_done(self._reclaim, volume, f"{_VOLUMES}/{name_of(volume)}")

    def _until_done(self, work: Callable[[Object], None], obj: Object | None, path: str) -> None:
        """A webhook or a quota may refuse a write, and no change would bring the object back."""
        try:
            if obj is None:
                reply = self._client.request("GET", path, tolerate=(404,))
                obj = None if reply.status == 404 else reply.json()
            if obj:
                work(obj)
        except GherkubeError as error:
            logging.warning("%s: %s", path, error)
            threading.Timer(_RETRY_SECONDS, self._until_done, [work, None, path]).start()

    def _serve(self, claim: Object) -> None:
        spec, is_ours = claim["spec"], _annotation(claim, _ASKED_OF) == PROVISIONER
        if claim["status"].get("phase") == "Bound":
            if is_ours and _size(spec["resources"]["requests"]) > _size(
                claim["status"]["capacity"]
            ):
                self._grow(claim)
            return
        is_reserved = spec.get("storageClassName") == name_of(_DEFAULT_CLASS) and self._reserve(
            claim
        )
        if is_ours and not (is_reserved or spec.get("volumeName") or spec.get("selector")):
            self._provision(claim)

    def _reserve(self, claim: Object) -> bool:
        """Give a claim the volume without a class that it would get if there were no default."""
        volumes = self._client.request("GET", _VOLUMES).json()["items"]
        if any(each["spec"].get("claimRef", {}).get("uid") == uid_of(claim) for each in volumes):
            return True
        fitting = [volume for volume in volumes if _fits(volume, claim)]
        if fitting:
            volume = min(fitting, key=lambda each: _size(each["spec"]["capacity"]))
            version = {"resourceVersion": volume["metadata"]["resourceVersion"]}
            patch = {"metadata": version, "spec": {"claimRef": _reference_to(claim)}}
            path = f"{_VOLUMES}/{name_of(volume)}"
            self._client.request("PATCH", path, body=patch, content_type=_MERGE)
        return bool(fitting)

    def _provision(self, claim: Object) -> None:
        self._volumes = self._volumes or Informer(self._client, _VOLUMES, self._volume_changed)
        spec, name = claim["spec"], f"pvc-{uid_of(claim)}"
        of_class = self._client.request("GET", f"{_CLASSES}/{spec['storageClassName']}").json()
        volume = {
            "metadata": {"name": name, "annotations": {_PROVISIONED_BY: PROVISIONER}},
            "spec": {
                **{key: spec[key] for key in ("accessModes", "storageClassName", "volumeMode")},
                "capacity": {"storage": spec["resources"]["requests"]["storage"]},
                "claimRef": _reference_to(claim),
                "csi": {"driver": PROVISIONER, "volumeHandle": name},
                "persistentVolumeReclaimPolicy": of_class["reclaimPolicy"],
            },
        }
        self._client.request("POST", _VOLUMES, body=volume, tolerate=(409,))

    def _grow(self, claim: Object) -> None:
        capacity = {"capacity": {"storage": claim["spec"]["resources"]["requests"]["storage"]}}
        volume = f"{_VOLUMES}/{claim['spec']['volumeName']}"
        self._client.request("PATCH", volume, body={"spec": capacity}, content_type=_MERGE)
        patch = {"metadata": {"uid": uid_of(claim)}, "status": capacity}
        self._client.request("PATCH", f"{_path_of(claim)}/status", body=patch, content_type=_MERGE)

    def _reclaim(self, volume: Object) -> None:
        state = volume["status"].get("phase"), volume["spec"]["persistentVolumeReclaimPolicy"]
        if state == ("Released", "Delete") and _annotation(volume, _PROVISIONED_BY) == PROVISIONER:
            self._client.request("DELETE", f"{_VOLUMES}/{name_of(volume)}", tolerate=(404,))


def _fits(volume: Object, claim: Object) -> bool:
    has, wants = volume["spec"], claim["spec"]
    return (
        not (has.get("storageClassName") or has.get("claimRef") or is_terminating(volume))
        and wants.get("volumeName") in (None, name_of(volume))
        and has["volumeMode"] == wants["volumeMode"]
        and set(has["accessModes"]) >= set(wants["accessModes"])
        and _size(has["capacity"]) >= _size(wants["resources"]["requests"])
        and (not wants.get("selector") or Selector.of(wants["selector"]).matches(volume))
    )


def _size(resources: Object) -> Fraction:
    return parse_quantity(resources.get("storage")) or Fraction(0)


def _annotation(obj: Object, key: str) -> str | None:
    value: str | None = obj["metadata"].get("annotations", {}).get(key)
    return value


def _reference_to(claim: Object) -> Object:
    identity = {key: claim["metadata"][key] for key in ("namespace", "name", "uid")}
    return {"apiVersion": "v1", "kind": "PersistentVolumeClaim", **identity}


def _path_of(claim: Object) -> str:
    return f"/api/v1/namespaces/{namespace_of(claim)}/persistentvolumeclaims/{name_of(claim)}"
