"""Restarts the controller manager, whose garbage collector looks for new CRDs only every 30 s."""

from __future__ import annotations

import hashlib
import json
import uuid
from pathlib import Path

from gherkube import progress
from gherkube.clusters.kind.nodes import Nodes
from gherkube.clusters.kind.waiting import wait_until
from gherkube.documents import yaml
from gherkube.errors import Location
from gherkube.kube.client import Client
from gherkube.kube.objects import Object, name_of, uid_of

_MANIFEST = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
_STAMP = "gherkube.dev/crds"
_SYSTEM = "/api/v1/namespaces/kube-system"
_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
# The kubelet skips files that start with a dot, so it never reads half a manifest.
_REPLACE = 'cat >"${1%/*}/.partial" && mv "${1%/*}/.partial" "$1"'


def cover_crds(nodes: Nodes, client: Client) -> None:
    from filelock import FileLock

    covered = nodes.folder / f"{nodes.name}-crds.json"
    with FileLock(nodes.folder / "crds.lock"):
        crds = client.request("GET", _CRDS, accept=_METADATA_ONLY).json()["items"] or []
        present = {uid_of(crd) for crd in crds}
        if present <= set(json.loads(covered.read_text()) if covered.exists() else ()):
            return
        progress.say("restarting kind's controller manager, so that it sees the new CRDs")
        stamp = hashlib.sha256(repr(sorted(present)).encode()).hexdigest()[:16]
        planes = nodes.running("control-plane")
        for node in planes:
            _stamp(nodes, node, stamp)
        wait_until(
            lambda: all(_runs_with(stamp, node, client) for node in planes),
            "kind's controller manager did not restart",
        )
        _await_collection(client)
        covered.write_text(json.dumps(sorted(present)))


def _stamp(nodes: Nodes, node: str, stamp: str) -> None:
    """A changed manifest is a new pod, which unlike a killed container meets no back-off."""
    text = nodes.engine.execute(node, "cat", _MANIFEST)
    pod = yaml.parse_one(text, Location(Path(_MANIFEST)))
    pod["metadata"].setdefault("annotations", {})[_STAMP] = stamp
    nodes.engine.execute(node, "sh", "-c", _REPLACE, "sh", _MANIFEST, stdin=json.dumps(pod))


def _runs_with(stamp: str, node: str, client: Client) -> bool:
    """The kubelet announces the new pod only once the old one has ended."""
    path = f"{_SYSTEM}/pods/kube-controller-manager-{node}"
    metadata = client.request("GET", path, tolerate=(404,)).json()["metadata"]
    return bool(metadata.get("annotations", {}).get(_STAMP) == stamp)


def _await_collection(client: Client) -> None:
    """The collector deletes nothing until it watches every kind, so one orphan proves it."""
    nobody = {"apiVersion": "v1", "kind": "ConfigMap", "name": "nobody", "uid": str(uuid.uuid4())}
    orphan: Object = {"metadata": {"generateName": "gherkube-", "ownerReferences": [nobody]}}
    created = client.request("POST", f"{_SYSTEM}/configmaps", body=orphan).json()
    path = f"{_SYSTEM}/configmaps/{name_of(created)}"
    wait_until(
        lambda: client.request("GET", path, tolerate=(404,)).status == 404,
        "kind's garbage collector did not resume",
    )
