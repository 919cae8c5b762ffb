"""Restarts the controller manager, whose garbage collector looks for new CRDs only every 30 s."""

from __future__ import annotations

import json
import uuid
from pathlib import Path

from gherkube import progress
from gherkube.documents import yaml
from gherkube.errors import Location
from gherkube.kube.client import Client
from gherkube.kube.objects import Object, name_of, uid_of
from gherkube.providers.kind.nodes import Nodes
from gherkube.providers.kind.waiting import wait_until

_MANIFEST = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
_STAMP = "gherkube/restart"
_SYSTEM = "/api/v1/namespaces/kube-system"
_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
_PARKED = "/etc/kubernetes/manifests/.gherkube-parked"  # the kubelet skips names with a dot
# An interrupted run may have left it parked.
_PARK = f"if [ -e {_MANIFEST} ]; then mv {_MANIFEST} {_PARKED}; fi; cat {_PARKED}"
_RESTORE = f"cat >{_PARKED}.new && mv {_PARKED}.new {_MANIFEST} && rm {_PARKED}"


def cover_crds(nodes: Nodes, client: Client) -> None:
    from filelock import FileLock

    covered = nodes.directory / f"{nodes.name}-crds.json"
    with FileLock(nodes.directory / "crds.lock"):
        crds = client.request("GET", _CRDS, accept=_METADATA_ONLY).json()["items"] or []
        present = {uid_of(crd) for crd in crds}
        if present <= set(json.loads(covered.read_text()) if covered.exists() else ()):
            return
        progress.say("restarting kind's controller manager, so that it sees the new CRDs")
        for node in nodes.running("control-plane"):
            _restart(nodes, node, client)
        _await_collection(client)
        covered.write_text(json.dumps(sorted(present)))


def _restart(nodes: Nodes, node: str, client: Client) -> None:
    """Take the static pod away, then bring it back as a new one.

    The kubelet would back off for 10 s or more from a killed container or an edited manifest.
    """
    mirror = f"{_SYSTEM}/pods/kube-controller-manager-{node}"
    text = nodes.engine.execute(node, "sh", "-c", _PARK)
    pod = yaml.parse_one(text, Location(Path(_MANIFEST)))
    pod["metadata"].setdefault("annotations", {})[_STAMP] = stamp = str(uuid.uuid4())
    try:
        wait_until(lambda: _is_gone(mirror, client), "kind's controller manager did not stop")
    finally:
        nodes.engine.execute(node, "sh", "-c", _RESTORE, stdin=json.dumps(pod))
    # Just after the cluster's start the old pod may have run without having been announced.
    wait_until(
        lambda: stamp in client.request("GET", mirror, tolerate=(404,)).text,
        "kind's controller manager did not restart",
    )


def _is_gone(path: str, client: Client) -> bool:
    return client.request("GET", path, tolerate=(404,)).status == 404


def _await_collection(client: Client) -> None:
    """The collector deletes nothing until it watches every kind, so one orphan proves it."""
    nobody = {"apiVersion": "v1", "kind": "ConfigMap", "name": "nobody", "uid": str(uuid.uuid4())}
    orphan: Object = {"metadata": {"generateName": "gherkube-", "ownerReferences": [nobody]}}
    created = client.request("POST", f"{_SYSTEM}/configmaps", body=orphan).json()
    path = f"{_SYSTEM}/configmaps/{name_of(created)}"
    wait_until(lambda: _is_gone(path, client), "kind's garbage collector did not resume")
