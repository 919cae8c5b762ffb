"""Notices a full disk, on which pods and the API server lose log lines without a word."""

import contextlib
import os
import shutil
import threading
import time

from gherkube.providers.local.layout import Layout

_LEAST_FREE = 2**20  # some file systems refuse writes before the last block is used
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


def _is_full(layout: Layout) -> bool:
    return shutil.disk_usage(layout.directory).free < _LEAST_FREE
