"""What changes for a container under `--coverage` or `--debugger`.

Variables in the image's `env` say so, which only the config can set, and no manifest.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from gherkube.kube.objects import Object
from gherkube.providers.local.image_records import HostImage
from gherkube.providers.local.kubelet.env_vars import expand
from gherkube.providers.local.linux.sandbox import Mount

COVERAGE_DIRECTORY = "GHERKUBE_COVERAGE_DIR"
DEBUGGER = "GHERKUBE_DEBUGGER"
DELVE, DEBUGPY = "Delve", "debugpy"

_LEADER_ELECTION = re.compile(r"(--?(?:enable-)?leader-elect(?:ion)?)(?:=.*)?")
_NEVER = 2**31 - 1


def coverage_mounts(image: HostImage) -> list[Mount]:
    """Make the directory that the container may write its coverage to, if it has one."""
    if COVERAGE_DIRECTORY not in image.env:
        return []
    directory = Path(expand(image.env[COVERAGE_DIRECTORY], {}))
    directory.mkdir(parents=True, exist_ok=True)
    return [Mount(directory, directory)]


def arguments(image: HostImage, args: Sequence[str]) -> list[str]:
    """Turn leader election off under Delve: a leader that was held up for 10 s may exit."""
    if image.env.get(DEBUGGER) != DELVE:
        return list(args)
    return [f"{flag[1]}=false" if (flag := _LEADER_ELECTION.fullmatch(a)) else a for a in args]


def probed(image: HostImage, container: Object) -> Object:
    """The container with probes that a stop in a debugger cannot fail."""
    if DEBUGGER not in image.env:
        return container
    probes = {"startupProbe", "readinessProbe", "livenessProbe"} & container.keys()
    return container | {name: container[name] | {"failureThreshold": _NEVER} for name in probes}
