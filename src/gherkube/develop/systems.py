"""What coverage and debuggers both do to a system: build it otherwise, and stop it at the end."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from gherkube import process
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Image
from gherkube.errors import InputError
from gherkube.kube.objects import Object
from gherkube.kube.workloads import is_workload
from gherkube.providers.local import LocalCluster
from gherkube.providers.local.host_command import resolve_command
from gherkube.run.run import Run
from gherkube.systems.install.drift import find, identity_of
from gherkube.systems.install.state import Installation
from gherkube.systems.runtime import scaling


def host_images(run: Run, system: str) -> dict[str, Image]:
    """The images of a system's present release that run as processes of this machine."""
    settings = run.config.systems[system]
    if not isinstance(run.on(settings.cluster).cluster, LocalCluster):
        return {}
    return {name: image for name, image in settings.images.items() if image.command}


def nothing_runs(flag: str, what: str) -> InputError:
    return InputError(
        f"{flag} needs an image with a `command` on a local cluster, and {what} has none. "
        "Give it one in gherkube.yaml, and use `--cluster local`."
    )


def with_go_flag(prepare: Sequence[str] | None, flag: str, directory: Path) -> list[str] | None:
    """An image's `prepare` with one more flag for each `go build` in it, even below make."""
    if not prepare:
        return None
    flags = os.environ.get("GOFLAGS", "")
    if not flags and shutil.which("go"):  # the variable hides what `go env -w` has set
        flags = process.run(["go", "env", "GOFLAGS"], timeout=60, check=False).stdout
    flags = f"{flags.strip()} {flag}".strip()
    return ["env", f"GOFLAGS={flags}", *resolve_command(prepare, directory)]


def go_module(directory: Path) -> Path | None:
    """The directory of the nearest go.mod, at or above this one."""
    return next((d for d in (directory, *directory.parents) if (d / "go.mod").is_file()), None)


def installed_by(run: Run, system: str) -> Installation | None:
    """A system's state, if this run has installed it, or may have been interrupted at that."""
    there = run.on(run.config.systems[system].cluster)
    if not there.has_cluster:
        return None
    files = there.cluster.files.system(system)
    with FileLock(files.lock):
        state = Installation.load(files.state)
    return state if state and (run.id in state.runs or not state.fingerprint) else None


def stop(run: Run, system: str) -> None:
    """End a system's processes, if this run started them. A later run sees that, and reinstalls."""
    if state := installed_by(run, system):
        there = run.on(run.config.systems[system].cluster)
        scaling.stop(there.session, system, workloads_of(there.session, state))


def workloads_of(session: ClusterSession, state: Installation) -> list[Object]:
    """A system's workloads, with those of an installation that has failed or not ended."""
    known = set(map(identity_of, state.objects))
    begun = {identity_of(obj): obj for obj in [*state.pending, *state.created] if is_workload(obj)}
    live = (find(session, obj) for identity, obj in begun.items() if identity not in known)
    return [*filter(is_workload, state.objects), *filter(None, live)]
