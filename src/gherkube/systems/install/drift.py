"""Finds a system's objects in the cluster, and detects changes to them."""

import hashlib
import json

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import RUN_LABEL
from gherkube.kube.discovery import UnknownKind
from gherkube.kube.objects import Object, is_terminating, name_of, namespace_of, uid_of
from gherkube.kube.removal import Created
from gherkube.systems.manifests.kinds import is_job
from gherkube.systems.runtime.pods import ref_of


def identity_of(obj: Object) -> str:
    """A key for an object whose namespace is resolved. The same in every API version."""
    group = obj["apiVersion"].rpartition("/")[0]
    return "/".join([group, obj["kind"], namespace_of(obj) or "", name_of(obj)])


def dropped(installed: list[Object], manifests: list[Object]) -> list[Object]:
    """The installed objects that the manifests no longer contain."""
    kept = {
        identity_of({**obj, "metadata": {"name": name_of(obj), "namespace": namespace}})
        for obj in manifests
        for namespace in (None, namespace_of(obj) or "default")  # its scope is not known yet
    }
    return [obj for obj in installed if identity_of(obj) not in kept]


def find(session: ClusterSession, obj: Object) -> Object | None:
    """The live object for a manifest, or None if it or its kind does not exist."""
    if not name_of(obj):  # it has a generateName
        return None
    try:
        session.api.discovery.of_object(obj, grace=0)
    except UnknownKind:
        return None
    return session.api.get(ref_of(session, obj))


def created_refs(session: ClusterSession, created: list[Object]) -> list[Created]:
    """The address and uid of each object whose kind is still served."""
    refs = []
    for obj in created:
        try:
            refs.append((ref_of(session, obj), uid_of(obj)))
        except UnknownKind:
            continue  # it went with its CRD
    return refs


def live_digests(session: ClusterSession, objects: list[Object]) -> dict[str, str]:
    """For each object, a digest of its live content; empty if it is gone."""
    # A Job has done its work, and may be deleted when its time to live is over.
    others = (obj for obj in objects if not is_job(obj))
    return {identity_of(obj): _live_digest(obj, find(session, obj)) for obj in others}


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _live_digest(manifest: Object, live: Object | None) -> str:
    if live is None or is_terminating(live):
        return ""
    content = {key: value for key, value in live.items() if key not in ("metadata", "status")}
    if "aggregationRule" in content:
        content.pop("rules", None)
    if live["kind"] == "PersistentVolumeClaim":  # it may be bound at any time
        content["spec"] = {**content["spec"], "volumeName": None}
    for part in ("labels", "annotations"):  # controllers add their own
        actual = live["metadata"].get(part) or {}
        keys = (manifest["metadata"].get(part) or {}).keys() - {RUN_LABEL}
        content[f"metadata.{part}"] = {key: actual.get(key) for key in keys}
    return digest_of(content)
