"""A detached process that deletes a cluster and its directory if their owner dies first."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil

from gherkube import process
from gherkube.providers.kind.nodes import Nodes

_PAUSE_SECONDS = 0.5


def spawn(nodes: Nodes, owner: int) -> subprocess.Popen[bytes]:
    """Start the reaper. It ends by itself once the cluster is deleted."""
    created = psutil.Process(owner).create_time()  # tells the owner from a later user of its pid
    code = f"from {__name__} import main; main()"
    arguments = [str(nodes.directory.absolute()), nodes.name, str(owner), repr(created)]
    return process.spawn([sys.executable, "-P", "-c", code, *arguments], stdout=subprocess.DEVNULL)


def main() -> None:
    directory, name, owner, created = sys.argv[1:]
    is_owner_alive = process.liveness_check(int(owner), float(created))
    while (nodes := Nodes.recorded_in(Path(directory))) and nodes.name == name:
        if not is_owner_alive():
            nodes.delete()
            shutil.rmtree(directory, ignore_errors=True)
            return
        time.sleep(_PAUSE_SECONDS)
