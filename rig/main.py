"""Prepares the machine, then runs the given command in an enclosure of its own."""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from gherkube import progress
from gherkube.clusters.programs import CONTROL_PLANE, cache_directory, program
from gherkube.config.model import ClusterSettings
from gherkube.errors import ExitStatus, GherkubeError, SetupError
from rig import base_image, debian, enclosure, node_image
from rig.podman import Podman

RIG = Path(__file__).parent
_IMAGE_SOURCES = ("node/*", "archive.py", "base_image.py", "debian.py", "node_image.py")
_PROGRAMS = (*CONTROL_PLANE, "kind", "kubectl", "helm", "kustomize", "bwrap")


def main(command: list[str]) -> int:
    if not command or command[0].startswith("-"):
        print("usage: rig/kind-offline COMMAND [ARGUMENT...]", file=sys.stderr)
        return ExitStatus.BAD_INPUT
    try:
        if (sys.platform, os.uname().machine, os.geteuid()) != ("linux", "x86_64", 0):
            raise SetupError("The rig needs root on Debian 12 for x86-64.")
        home = cache_directory() / "rig"
        home.mkdir(parents=True, exist_ok=True)
        with FileLock(home / "lock"):
            enclosure.remove_abandoned(home / "runs")
            images = _prepare(home)
            own = enclosure.Enclosure.claim(home / "runs")
        try:
            own.create(images)
            kind = {
                "GHERKUBE_KIND_IMAGE": node_image.NAME,
                "GHERKUBE_KIND_CONFIG": str(RIG / "kind.yaml"),
            }
            return own.run(command, kind)
        finally:
            own.remove()
    except GherkubeError as error:
        print(f"kind-offline: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED


def _prepare(home: Path) -> Path:
    """Get all that needs the network. Returns the Podman store with the two images."""
    images = home / f"images-{_recipe_digest()}"
    complete = images / "complete"
    if not complete.exists() or not debian.host_is_ready():
        debian.update()
    with (
        tempfile.TemporaryDirectory(prefix="gherkube-rig-") as scratch,
        ThreadPoolExecutor(3) as pool,
    ):
        host = pool.submit(debian.prepare_host)
        programs = pool.submit(lambda: [program(name, ClusterSettings()) for name in _PROGRAMS])
        if not complete.exists():
            progress.say("building the node image and the Python base image")
            began = time.monotonic()
            is_alone = not any(home.glob("runs/*"))  # a running rig may use older images
            for outdated in home.glob("images-*" if is_alone else images.name):
                shutil.rmtree(outdated)
            base = pool.submit(base_image.build, Path(scratch, "base"))
            archives = [node_image.build(Path(scratch, "node")), base.result()]
            host.result()
            podman = Podman(state=Path(scratch, "podman"), store=images)
            podman.configure()
            for archive in archives:
                podman.run("load", "--input", archive)
            complete.touch()
            progress.say(f"built both in {time.monotonic() - began:.0f} s")
        host.result()
        programs.result()
    return images


def _recipe_digest() -> str:
    """Hash all that defines the images, their lists of packages too, so a change rebuilds them."""
    files = sorted(file for pattern in _IMAGE_SOURCES for file in RIG.glob(pattern))
    recipe = base_image.name().encode() + b"".join(file.read_bytes() for file in files)
    return hashlib.sha256(recipe).hexdigest()[:12]
