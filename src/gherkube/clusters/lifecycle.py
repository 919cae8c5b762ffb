"""Which cluster a run uses: a throw-away one, or the one that is kept for its directory."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gherkube import progress
from gherkube.clusters.base import Cluster
from gherkube.clusters.programs import cache_directory
from gherkube.config.model import ClusterSettings, Provider
from gherkube.errors import InputError

_RUN_PREFIX = "gherkube-run-"
_OWNER = "owner.lock"
_SETTINGS = "cluster.json"


def open_cluster(settings: ClusterSettings, directory: Path) -> Cluster:
    """A handle; nothing starts."""
    module = importlib.import_module(f"gherkube.providers.{settings.provider}")
    cluster: Cluster = getattr(module, f"{settings.provider.title()}Cluster")(settings, directory)
    return cluster


def ensure_started(cluster: Cluster, owner: int | None) -> bool:
    """Start a cluster unless it has been. The caller holds a lock. Tells whether it started one."""
    started = cluster.directory / "started"
    if started.exists():
        return False
    (cluster.directory / _SETTINGS).write_text(cluster.settings.model_dump_json(by_alias=True))
    if cluster.provider == "local":  # the others tell more themselves
        progress.say(f"starting a local cluster (Kubernetes {cluster.settings.kubernetes})")
    with ThreadPoolExecutor(1) as meanwhile:
        client = "urllib3" if cluster.provider == "local" else "kubernetes.config"
        meanwhile.submit(importlib.import_module, client)
        cluster.start(owner)
    started.touch()
    return True


def directory_key(suite: Path) -> str:
    return hashlib.sha256(os.fsencode(suite.resolve())).hexdigest()[:12]


def kept_directory(suite: Path) -> Path:
    return cache_directory() / "clusters" / directory_key(suite)


def cluster_in(directory: Path) -> Cluster | None:
    """The cluster that was started in a directory, whether or not it still runs."""
    try:
        written = json.loads((directory / _SETTINGS).read_text())
    except (OSError, ValueError):
        return None
    return open_cluster(ClusterSettings.model_validate(written), directory)


def find_kept(suite: Path, wanted: ClusterSettings, provider: Provider | None) -> Cluster | None:
    """The running cluster kept for a suite, unless the user asked for another provider."""
    kept = cluster_in(kept_directory(suite))
    if kept is None or provider not in (None, kept.provider):
        return None
    if not kept.is_running():
        if (kept.directory / "started").exists():  # else another run is starting it
            remove(kept.directory)
        return None
    if kept.settings.kubernetes != wanted.kubernetes:
        raise InputError(
            f"The cluster kept for this directory runs Kubernetes {kept.settings.kubernetes}, "
            f"but the config asks for {wanted.kubernetes}. Run `gherkube down` first."
        )
    return open_cluster(wanted.model_copy(update={"provider": kept.provider}), kept.directory)


def make_kept(suite: Path, settings: ClusterSettings) -> Cluster:
    """A handle on a new cluster to keep for a suite."""
    if settings.provider == "existing":
        raise InputError("Only a `local` or `kind` cluster can be kept; an existing one stays.")
    directory = kept_directory(suite)
    if (other := cluster_in(directory)) and other.provider != settings.provider:
        if other.is_running():
            raise InputError(
                f"A {other.provider} cluster is kept for this directory. Run `gherkube down` first."
            )
        remove(directory)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return open_cluster(settings, directory)


def make_run_directory() -> tuple[Path, int]:
    """A private directory, and a descriptor whose lock tells others that its run is alive."""
    import fcntl

    directory = Path(tempfile.mkdtemp(prefix=_RUN_PREFIX))
    descriptor = os.open(directory / "owner.new", os.O_CREAT | os.O_RDWR, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    (directory / "owner.new").rename(directory / _OWNER)
    return directory, descriptor


def abandoned_directories() -> list[Path]:
    """The directories of this user's runs that were killed."""
    import fcntl

    abandoned = []
    for owner in Path(tempfile.gettempdir()).glob(f"{_RUN_PREFIX}*/{_OWNER}"):
        try:
            with owner.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(lock.fileno()).st_uid == os.getuid():
                    abandoned.append(owner.parent)
        except OSError:
            continue
    return abandoned


def remove(directory: Path) -> None:
    """Stop the cluster in a directory, if there is one, and delete the directory."""
    if cluster := cluster_in(directory):
        cluster.stop()
    shutil.rmtree(directory, ignore_errors=True)
