"""Names every file that gherkube's processes share, and replaces a file atomically.

A kept cluster outlives the release that started it, so the names in its directory must not change.
"""

from __future__ import annotations

import errno
import os
import threading
from collections.abc import Iterator
from pathlib import Path


class RunFiles:
    """The files through which the main process and the workers of one run talk."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.owner_lock = directory / "owner.lock"  # free once the run is dead
        self.running_lock = directory / "running.lock"  # free once the run is interrupted
        self.alive_lock = directory / "alive.lock"  # free once the main process is dead
        self.collected = directory / "collected.jsonl"
        self.progress_pipe = directory / "progress"

    def start_failure(self, cluster: str) -> Path:
        return self.directory / f"start-failure.{cluster}"

    def prepared(self, digest: str) -> tuple[Path, Path]:
        """The lock of a `prepare` command, and the mark that it has run."""
        return self.directory / f"prepare.{digest}.lock", self.directory / f"prepared.{digest}"


class ClusterFiles:
    """The state that all runs on one cluster share. Its provider keeps its own files beside it."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.kubeconfig = directory / "kubeconfig"
        self.kubeconfig_copies = directory / "kubeconfig-copies"  # links to those that `up` wrote
        self.settings = directory / "cluster.json"
        self.start_lock = directory / "start.lock"
        self.started = directory / "started"
        self.run_id = directory / "run"  # by which `down` finds a killed run's objects
        self.early_namespaces = directory / "early-namespaces"  # made ahead of their system
        self.namespace = directory / "namespace"  # and the one namespace to look in, if any
        self.removed = directory / "removed"  # the uids that scenarios there have cleaned up
        self.scenario_lock = directory / "turn.lock"
        self.queue_lock = directory / "queue.lock"
        self.issuer_certificate = directory / "issuer.crt"
        self.issuer_key = directory / "issuer.key"
        self.issuer_lock = directory / "issuer.lock"
        self.claims_lock = directory / "claims.lock"
        self.masks_lost = directory / "masks-lost"  # a full disk took some; this file needs no room
        self._systems = directory / "systems"

    def system(self, name: str) -> SystemFiles:
        self._systems.mkdir(exist_ok=True)
        return SystemFiles(self._systems, name)

    def system_states(self) -> Iterator[Path]:
        return self._systems.glob("*.json")

    def own_masks(self, run_id: str) -> Path:
        return self.directory / f"masks.{run_id}.{os.getpid()}"

    def masks(self, run_id: str = "*") -> Iterator[Path]:
        return self.directory.glob(f"masks.{run_id}.*")

    def listing(self, digest: str) -> Path:
        """The Secrets that the cluster had when a run began."""
        return self.directory / f"listing.{digest}"

    def listed_by(self, run_id: str, digest: str) -> Path:
        return self.directory / f"listed-by.{run_id}.{digest}"

    def listings(self, run_id: str = "*") -> set[str]:
        return {mark.suffix[1:] for mark in self.directory.glob(f"listed-by.{run_id}.*")}


class SystemFiles:
    """The state of one system on a cluster."""

    def __init__(self, directory: Path, name: str) -> None:
        self.state = directory / f"{name}.json"
        self.lock = directory / f"{name}.lock"
        self.changed = directory / f"{name}.changed"  # lets another worker restore the system
        self.claims = directory / f"{name}.claims"  # the objects that it installs in this run
        self.users = directory / f"{name}.users"  # a lock for each run that uses it


def is_out_of_space(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def full_disk(path: Path | str | None) -> str:
    """Say that the disk of a path is full, by default that of the temporary directory."""
    import tempfile

    return (
        f"The disk of {path or tempfile.gettempdir()} is full (No space left on device). "
        "Free at least 200 MiB, or name another directory: TMPDIR for a run, "
        "GHERKUBE_CACHE for programs and kept clusters."
    )


def write_atomically(
    path: Path, content: bytes | str | Iterator[str], *, mode: int = 0o600
) -> None:
    """Replace a file so that a reader finds all of it or none. By default only the user can."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            for piece in [content] if isinstance(content, bytes | str) else content:
                file.write(
                    piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece
                )
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
