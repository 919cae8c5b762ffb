"""Keeps the systems of one run from installing over each other's objects."""

import json
from collections.abc import Iterator

from filelock import FileLock

from gherkube.clusters.session import ClusterSession
from gherkube.errors import InputError
from gherkube.files import write_atomically
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, namespace_of, title_of
from gherkube.systems.install.drift import digest_of, identity_of
from gherkube.systems.manifests.chart_parts import unmarked


def claim(session: ClusterSession, system: str, objects: list[Object]) -> None:
    """Note that a system installs these objects. Raises if another wants one of them different."""
    files = session.cluster.files
    wanted = {identity_of(obj): obj for obj in _located(session, objects)}
    digests = {identity: _digest(obj) for identity, obj in wanted.items()}
    with FileLock(files.claims_lock):
        for other, theirs in _claims_of_others(session, system):
            for identity, digest in digests.items():
                if theirs.get(identity, digest) != digest:
                    raise InputError(
                        f'System "{system}" would overwrite {title_of(wanted[identity])} of system '
                        f'"{other}", which this run has installed. If they are two versions of one '
                        "system, list one under the other's `releases`, and upgrade to it. "
                        "Otherwise `skip` the object in one of them, or use them in separate runs."
                    )
        claims = {"run": session.run_id, "objects": digests}
        write_atomically(files.system(system).claims, json.dumps(claims))


def unclaimed(session: ClusterSession, system: str, objects: list[Object]) -> list[Object]:
    """Those of a system's objects that no other system of the run installs too."""
    theirs = {identity for _, each in _claims_of_others(session, system) for identity in each}
    return [obj for obj in objects if identity_of(obj) not in theirs]


def _claims_of_others(session: ClusterSession, system: str) -> Iterator[tuple[str, dict[str, str]]]:
    for other in session.config.systems:
        file = session.cluster.files.system(other).claims
        if other != system and file.exists():
            claims = json.loads(file.read_text())
            if claims["run"] == session.run_id:
                yield other, claims["objects"]


def _located(session: ClusterSession, objects: list[Object]) -> Iterator[Object]:
    """Yield the named objects with the namespaces that they will have, even before their CRDs."""
    served = session.api.discovery.all_kinds()
    cluster_wide = {(kind.group, kind.name) for kind in served if not kind.namespaced}
    for spec in (obj.get("spec") or {} for obj in objects if obj["kind"] == CRD):
        if spec.get("scope") == "Cluster":
            cluster_wide.add((spec.get("group", ""), (spec.get("names") or {}).get("kind", "")))
    for obj in objects:
        is_namespaced = (obj["apiVersion"].rpartition("/")[0], obj["kind"]) not in cluster_wide
        namespace = (namespace_of(obj) or "default") if is_namespaced else None
        if obj["metadata"].get("name"):
            yield obj | {"metadata": obj["metadata"] | {"namespace": namespace}}


def _digest(obj: Object) -> str:
    return "" if obj["kind"] == "Namespace" else digest_of(unmarked(obj))  # any one will do
