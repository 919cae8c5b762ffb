"""Notices a full disk, on which pods and the API server lose log lines without a word."""

import contextlib
import os
import shutil
import threading
import time

from gherkube.errors import SetupError
from gherkube.files import full_disk
from gherkube.providers.local.layout import Layout

_LEAST_FREE = 2**20  # some file systems refuse writes before the last block is used
_LEAST_AT_START = 64_000_000  # what etcd sets aside for its log
_CHECK_SECONDS = 0.05


def watch(layout: Layout, ending: threading.Event) -> None:
    """Keep the last time at which the disk was full as a file's time, which needs no space."""
    with contextlib.suppress(OSError):  # the cluster's directory has gone
        layout.disk_full.touch()
        os.utime(layout.disk_full, (0, 0))
        is_full = False
        while not ending.wait(_CHECK_SECONDS):
            before, is_full = is_full, _is_full(layout)
            if is_full or before:
                os.utime(layout.disk_full, (time.time(),) * 2)


def was_full(layout: Layout, since: float) -> bool:
    """Whether the disk is full, or has been seen so since that time."""
    with contextlib.suppress(FileNotFoundError):  # an earlier release started the cluster
        return _is_full(layout) or layout.disk_full.stat().st_mtime >= since
    return False


def require_room(layout: Layout) -> None:
    """Raise SetupError if a cluster cannot start for lack of space."""
    if shutil.disk_usage(layout.directory).free < _LEAST_AT_START:
        raise SetupError(f"The local cluster could not start. {full_disk(layout.directory)}")


def explain(layout: Layout, problem: str) -> str:
    """Return a failure's text, or that of the full disk if this is its cause."""
    is_cause = "no space left" in problem.lower() or was_full(layout, time.time() - 1)
    return full_disk(layout.directory) if is_cause else problem


def is_full(layout: Layout) -> bool:
    return was_full(layout, float("inf"))


def _is_full(layout: Layout) -> bool:
    return shutil.disk_usage(layout.directory).free < _LEAST_FREE
