"""A detached process that deletes a cluster and its directory if their owner dies first."""

from __future__ import annotations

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
    began = psutil.Process(owner).create_time()  # tells the owner from a later user of its pid
    code = f"from {__name__} import main; main()"
    arguments = [str(nodes.directory.absolute()), nodes.name, str(owner), repr(began)]
    return process.spawn([sys.executable, "-P", "-c", code, *arguments], stdout=subprocess.DEVNULL)


def main() -> None:
    directory, name, owner, began = sys.argv[1:]
    while (nodes := Nodes.recorded_in(Path(directory))) and nodes.name == name:
        if not _lives(int(owner), float(began)):
            nodes.delete()
            shutil.rmtree(directory, ignore_errors=True)
            return
        time.sleep(_PAUSE_SECONDS)


def _lives(pid: int, began: float) -> bool:
    try:
        owner = psutil.Process(pid)
        return owner.create_time() == began and owner.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
