"""A detached process that deletes a cluster and its directory if their owner dies first."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

from gherkube import process
from gherkube.providers.kind.nodes import Nodes

_PAUSE_SECONDS = 0.5


def spawn(nodes: Nodes, owner: int) -> subprocess.Popen[bytes]:
    """Start the reaper. It ends by itself once the cluster is deleted."""
    identity = process.identity_of(owner)
    code = f"from {__name__} import main; main()"
    arguments = [str(nodes.directory.absolute()), nodes.name, str(owner), str(identity)]
    return process.spawn([sys.executable, "-P", "-c", code, *arguments], stdout=subprocess.DEVNULL)


def main() -> None:
    directory, name, owner, identity = sys.argv[1:]
    is_owner_alive = process.liveness_check(int(owner), int(identity))
    while (nodes := Nodes.recorded_in(Path(directory))) and nodes.name == name:
        if not is_owner_alive():
            nodes.delete()
            shutil.rmtree(directory, ignore_errors=True)
            return
        time.sleep(_PAUSE_SECONDS)
