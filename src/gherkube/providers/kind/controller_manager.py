"""Restarts the controller manager, whose garbage collector looks for new CRDs only every 30 s."""

import json
import uuid
from pathlib import Path

from gherkube import progress
from gherkube.clusters.garbage_collector import create_canary, list_crds
from gherkube.documents import yaml
from gherkube.errors import Location
from gherkube.files import write_atomically
from gherkube.kube.client import Client
from gherkube.kube.objects import uid_of
from gherkube.kube.polling import poll_until
from gherkube.providers.kind.nodes import Nodes

_MANIFEST = "/etc/kubernetes/manifests/kube-controller-manager.yaml"
_RESTART_ANNOTATION = "gherkube/restart"
_SYSTEM = "/api/v1/namespaces/kube-system"
_PARKED = "/etc/kubernetes/manifests/.gherkube-parked"  # the kubelet skips names with a dot
# An interrupted run may have left it parked.
_PARK = f"if [ -e {_MANIFEST} ]; then mv {_MANIFEST} {_PARKED}; fi; cat {_PARKED}"
_RESTORE = f"cat >{_PARKED}.new && mv {_PARKED}.new {_MANIFEST} && rm {_PARKED}"


def cover_crds(nodes: Nodes, client: Client) -> None:
    """Return once garbage collection covers every CRD, restarting it only for new ones."""
    from filelock import FileLock

    covered = nodes.directory / f"{nodes.name}-crds.json"
    with FileLock(nodes.directory / "crds.lock"):
        present = {uid_of(crd) for crd in list_crds(client)}
        if present <= set(json.loads(covered.read_text()) if covered.exists() else ()):
            return
        progress.say("restarting kind's controller manager, so that it sees the new CRDs")
        for node in nodes.running("control-plane"):
            _restart(nodes, node, client)
        poll_until(create_canary(client), "kind's garbage collector did not resume")
        write_atomically(covered, json.dumps(sorted(present)))


def _restart(nodes: Nodes, node: str, client: Client) -> None:
    """Take the static pod away, then bring it back as a new one.

    The kubelet would back off for 10 s or more from a killed container or an edited manifest.
    """
    mirror = f"{_SYSTEM}/pods/kube-controller-manager-{node}"
    text = nodes.engine.execute(node, "sh", "-c", _PARK)
    pod = yaml.parse_one(text, Location(Path(_MANIFEST)))
    restart_id = str(uuid.uuid4())
    pod["metadata"].setdefault("annotations", {})[_RESTART_ANNOTATION] = restart_id
    try:
        poll_until(lambda: _is_gone(mirror, client), "kind's controller manager did not stop")
    finally:
        nodes.engine.execute(node, "sh", "-c", _RESTORE, stdin=json.dumps(pod))
    # Just after the cluster's start the old pod may have run without having been announced.
    poll_until(
        lambda: restart_id in client.request("GET", mirror, tolerate=(404,)).text,
        "kind's controller manager did not restart",
    )


def _is_gone(path: str, client: Client) -> bool:
    return client.request("GET", path, tolerate=(404,)).status == 404
