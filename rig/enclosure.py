"""One run's network namespace, which has only loopback, and the Podman inside it."""

from __future__ import annotations

import contextlib
import os
import secrets
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from gherkube import process, progress
from rig.podman import Podman


class Enclosure:
    """Creates one run's network namespace and Podman store, and removes them."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._name = directory.name
        self._namespace = Path("/run/netns", self._name)
        self._enter = ["nsenter", f"--net={self._namespace}"]
        self._podman = Podman(Path("/run", self._name), directory / "store", self._enter)
        self._lock = FileLock(directory / "lock")

    @classmethod
    def claim(cls, runs: Path, name: str | None = None) -> Enclosure:
        """Take a new enclosure, or the one of that name unless its rig still runs."""
        enclosure = cls(runs / (name or f"gherkube-rig-{secrets.token_hex(4)}"))
        enclosure._directory.mkdir(parents=True, exist_ok=True)
        enclosure._lock.acquire(timeout=0)
        return enclosure

    def create(self, images: Path) -> None:
        self._podman.configure(read_only_stores=[images])
        _ip("netns", "add", self._name)
        _ip("-netns", self._name, "link", "set", "lo", "up")

    def run(self, command: Sequence[str], env: Mapping[str, str]) -> int:
        """Run a command on this terminal, and give its exit status as a shell would."""
        child = subprocess.Popen([*self._enter, "--", *command], env={**self._podman.env, **env})
        # Ctrl-C reaches the command by itself; either way the rig stays to clear up.
        signal.signal(signal.SIGINT, lambda *_: None)
        for passed_on in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(passed_on, lambda number, _: child.send_signal(number))
        status = child.wait()
        return status if status >= 0 else 128 - status

    def remove(self) -> None:
        if self._namespace.exists():
            try:
                self._podman.run("rm", "--all", "--force", "--volumes", "--time=0")
            except process.CommandFailed as error:
                progress.say(str(error))
            for pid in _ip("netns", "pids", self._name).split():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            _ip("netns", "delete", self._name)
        directories = self._podman.state, self._directory
        for mount in reversed(psutil.disk_partitions(all=True)):  # an interrupted build's
            if any(Path(mount.mountpoint).is_relative_to(directory) for directory in directories):
                process.run(["umount", "--lazy", mount.mountpoint], timeout=30, check=False)
        for directory in directories:
            shutil.rmtree(directory, ignore_errors=True)
        self._lock.release()


def remove_abandoned(runs: Path) -> None:
    """Clear up after rigs that were killed."""
    for directory in runs.glob("gherkube-rig-*"):
        with contextlib.suppress(Timeout):
            Enclosure.claim(runs, directory.name).remove()


def _ip(*arguments: str) -> str:
    return process.run(["ip", *arguments], timeout=30).stdout
