"""The kind config: the user's own, with node images and the audit log added."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gherkube.clusters.audit_policy import AUDIT_FLAGS
from gherkube.config.model import ClusterSettings
from gherkube.documents import yaml
from gherkube.documents.text import read_text
from gherkube.errors import InputError, Location, shown_path
from gherkube.kube.objects import Object

POLICY_FILE = "policy.json"
LOG_FILE = "audit.log"

_AUDIT_MOUNT = "/gherkube/audit"  # not below /var/log, which `kind export logs` copies
_AUDIT_VOLUME = {"name": "gherkube-audit", "hostPath": _AUDIT_MOUNT, "mountPath": _AUDIT_MOUNT}
_PATCHES = "kubeadmConfigPatches"

# Published with kind 0.31.0. Later releases push other images under the same tags.
_NODE_IMAGES = {
    "1.31.14": "6f86cf509dbb42767b6e79debc3f2c32e4ee01386f0489b3b2be24b0a55aac2b",
    "1.32.11": "5fc52d52a7b9574015299724bd68f183702956aa4a2116ae75a63cb574b35af8",
    "1.33.7": "d26ef333bdb2cbe9862a0f7c3803ecc7b4303d8cea8e814b481b09949d353040",
    "1.34.3": "08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48",
    "1.35.0": "452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f",
}


def compose(settings: ClusterSettings, audit_directory: Path) -> Object:
    """Build the config for `kind create cluster`."""
    config, at = _users_config(settings)
    config["nodes"] = _items(config, "nodes", dict, at) or [{"role": "control-plane"}]
    chosen = settings.kind.image or os.environ.get("GHERKUBE_KIND_IMAGE")
    for node in config["nodes"]:
        node["image"] = chosen or node.get("image") or default_image(settings.kubernetes)
    _add_audit_log(config, audit_directory, at)
    return config


def default_image(kubernetes: str) -> str:
    """The node image for a Kubernetes version, pinned by digest where one is known."""
    wanted = kubernetes.removeprefix("v")
    for version, digest in _NODE_IMAGES.items():
        if f"{version}.".startswith(f"{wanted}."):
            return f"docker.io/kindest/node:v{version}@sha256:{digest}"
    if wanted.count(".") == 2:
        return f"docker.io/kindest/node:v{wanted}"
    minors = ", ".join(version.rpartition(".")[0] for version in _NODE_IMAGES)
    raise InputError(
        f"No kind node image is known for Kubernetes {wanted}. Set cluster.kubernetes to one of "
        f"{minors} or to a full version, or name an image in cluster.kind.image."
    )


def _users_config(settings: ClusterSettings) -> tuple[Object, Location]:
    named = settings.kind.config or os.environ.get("GHERKUBE_KIND_CONFIG")
    if not named:
        return {"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4"}, Location(Path())
    file = Path(named)
    if not file.is_file():
        origin = "cluster.kind.config" if settings.kind.config else "GHERKUBE_KIND_CONFIG"
        raise InputError(f"{origin} names {shown_path(file)}, which is not a file.")
    config = yaml.parse_one(read_text(file), Location(file, 1))
    if not isinstance(config, dict) or config.get("kind") != "Cluster":
        raise InputError("A kind config is a map with `kind: Cluster`.", at=Location(file, 1))
    return config, Location(file)


def _add_audit_log(config: Object, directory: Path, at: Location) -> None:
    control_planes = [
        n for n in config["nodes"] if n.get("role", "control-plane") == "control-plane"
    ]
    for section in (config, *control_planes):
        section[_PATCHES] = list(_keeping_audit_volume(_items(section, _PATCHES, str, at), at))
    defaults: Object = {"apiServer": {"extraVolumes": [_AUDIT_VOLUME]}}
    # So that a restarted controller manager does not wait out its lease.
    if len(control_planes) == 1:
        defaults["controllerManager"] = {"extraArgs": {"leader-elect": "false"}}
    config[_PATCHES].insert(0, _cluster_patch(defaults))

    policy_path, log_path = f"{_AUDIT_MOUNT}/{POLICY_FILE}", f"{_AUDIT_MOUNT}/{LOG_FILE}"
    flags = {**AUDIT_FLAGS, "audit-policy-file": policy_path, "audit-log-path": log_path}
    mount = {"hostPath": str(directory.resolve()), "containerPath": _AUDIT_MOUNT}
    for node in control_planes:
        node[_PATCHES].append(_cluster_patch({"apiServer": {"extraArgs": flags}}))
        node["extraMounts"] = [*_items(node, "extraMounts", dict, at), mount]


def _keeping_audit_volume(patches: list[str], at: Location) -> Iterator[str]:
    """kind applies merge patches, in which one list of volumes replaces another."""
    for text in patches:
        try:
            documents = [document.value for document in yaml.parse(text, at)]
        except InputError as error:
            raise InputError(f"An item of {_PATCHES}: {error.message}", at=at) from None
        is_changed = False
        for patch in documents:
            match patch:
                case {"kind": "ClusterConfiguration", "apiServer": {"extraVolumes": list(volumes)}}:
                    volumes.append(_AUDIT_VOLUME)
                    is_changed = True
        yield from map(json.dumps, documents) if is_changed else [text]


def _cluster_patch(fields: Object) -> str:
    return json.dumps({"kind": "ClusterConfiguration", **fields})


def _items(section: Object, key: str, item_type: type, at: Location) -> list[Any]:
    items = section.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, item_type) for item in items):
        shape = "maps" if item_type is dict else "strings (start each with `- |`)"
        raise InputError(f"`{key}` must be a list of {shape}.", at=at)
    return items
