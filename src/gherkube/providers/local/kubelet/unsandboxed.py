"""Tells a process without a sandbox where its volumes and ports are, or refuses to start it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from gherkube.kube.objects import Object
from gherkube.providers.local.image_records import Fallback, HostImage
from gherkube.providers.local.kubelet.node import PodEnvironment
from gherkube.providers.local.kubelet.status import CannotStart
from gherkube.providers.local.kubelet.volumes import declared_mounts
from gherkube.providers.local.linux.network import SharedNetwork


def place_volumes(
    environment: PodEnvironment, container: Object, image: HostImage, variables: Mapping[str, str]
) -> dict[str, str]:
    """Prepare the volumes of a container without a sandbox; return where each mount path is."""
    if image.bwrap:
        return {}
    named = {_normal(path) for path in image.fallback.volumes}
    mounts = {_normal(each["mountPath"]): each for each in declared_mounts(container)}
    if (unnamed := [path for path in mounts if path not in named]) and not image.allow_unsandboxed:
        raise CannotStart(
            f"The container has volumes ({', '.join(unnamed)}) and this machine allows no sandbox "
            f"({image.why_no_sandbox}), so its process would act on the host's own directories. "
            f'If it can be told another path, give image "{image.repository}" '
            f"`withoutSandbox: {{volumes: {{{unnamed[0]}: DIR}}, args: [--its-flag=$(DIR)]}}` in "
            "gherkube.yaml. Or allow unprivileged user namespaces, use --cluster kind, or accept "
            "the risk with `cluster: {allowUnsandboxedPods: true}`."
        )
    wanted = {"volumeMounts": [mount for path, mount in mounts.items() if path in named]}
    moved = {}
    for mount in environment.volumes.mounts(wanted, variables):
        if mount.of_host and not image.allow_unsandboxed:
            raise CannotStart(
                f"The volume at {mount.target} is the host's {mount.source}, which only a sandbox "
                "can make read-only. Patch it into an emptyDir, or use --cluster kind."
            )
        moved[_normal(str(mount.target))] = str(mount.source)
    return moved


def relocate(text: str, moved: Mapping[str, str]) -> str:
    """Replace each mount path that starts a path in the text by where its files are."""
    if not moved:
        return text
    paths = "|".join(map(re.escape, sorted(moved, key=len, reverse=True)))
    pattern = rf"""(?:(?<![^\s=:,;"'])|(?<=file://))({paths})(?![^\s/:,;"'])"""
    return re.sub(pattern, lambda found: moved[found[1]], text)


def variables(
    fallback: Fallback, moved: Mapping[str, str], network: SharedNetwork
) -> dict[str, str]:
    """Return the variables that `withoutSandbox` names."""
    paths = {name: moved.get(_normal(path), path) for path, name in fallback.volumes.items()}
    ports = {name: network.ports.get(int(port), port) for port, name in fallback.ports.items()}
    return paths | {name: str(port) for name, port in ports.items()}


def _normal(path: str) -> str:
    return os.path.normpath(Path("/", path))
