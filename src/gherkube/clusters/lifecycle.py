"""Which cluster a run uses: a throw-away one, or the one that is kept for its directory."""

import contextlib
import hashlib
import importlib
import json
import os
import secrets
import shutil
import tempfile
from pathlib import Path
from typing import cast

from gherkube import progress
from gherkube.clusters.base import Cluster
from gherkube.clusters.programs import cache_directory
from gherkube.config.model import DEFAULT_CLUSTER, ClusterSettings, Config
from gherkube.config.providers import PACKAGE
from gherkube.errors import InputError, SetupError
from gherkube.files import ClusterFiles, RunFiles, full_disk, write_atomically

_RUN_PREFIX = "gherkube-run-"
_LEAST_FREE = 2**20


def provider_class(name: str) -> type[Cluster]:
    """Import a provider, and return the subclass of Cluster that it defines."""
    module = importlib.import_module(f"{PACKAGE}.{name}")
    for attribute in getattr(module, "__all__", dir(module)):
        found = getattr(module, attribute)
        is_cluster = isinstance(found, type) and issubclass(found, Cluster)
        if is_cluster and getattr(found, "provider", None) == name:
            return cast(type[Cluster], found)
    raise SetupError(f"{module.__name__} defines no subclass of Cluster.")


def open_cluster(settings: ClusterSettings, directory: Path) -> Cluster:
    """Make a handle on a cluster, without starting it."""
    return provider_class(settings.provider)(settings, directory)


def ensure_started(cluster: Cluster, owner: int | None) -> bool:
    """Start a cluster unless it has been, and tell whether it did. The caller holds a lock."""
    if cluster.files.started.exists():
        return False
    write_atomically(cluster.files.settings, cluster.settings.model_dump_json(by_alias=True))
    cluster.start(owner)
    cluster.files.started.touch()
    return True


def directory_key(suite: Path) -> str:
    """A short, stable id of a suite's directory."""
    return hashlib.sha256(os.fsencode(suite.resolve())).hexdigest()[:12]


def kept_directory(suite: Path, name: str = DEFAULT_CLUSTER) -> Path:
    """Where the state of a suite's kept cluster is."""
    suffix = "" if name == DEFAULT_CLUSTER else f".{name}"
    return cache_directory() / "clusters" / f"{directory_key(suite)}{suffix}"


def kept_directories(suite: Path) -> list[Path]:
    """The directories of all of a suite's kept clusters, whatever its config names now."""
    default = kept_directory(suite)
    return sorted(default.parent.glob(f"{default.name}*"))


def cluster_in(directory: Path) -> Cluster | None:
    """The cluster that was started in a directory, whether or not it still runs."""
    try:
        written = json.loads(ClusterFiles(directory).settings.read_text())
    except (OSError, ValueError):
        return None
    return open_cluster(ClusterSettings.model_validate(written), directory)


def find_kept(
    suite: Path, wanted: ClusterSettings, provider: str | None, name: str = DEFAULT_CLUSTER
) -> Cluster | None:
    """The running cluster kept for a suite, unless the user asked for another provider."""
    kept = cluster_in(kept_directory(suite, name))
    if kept is None or provider not in (None, kept.provider):
        return None
    if not kept.is_running():
        if kept.files.started.exists():  # else another run is starting it
            why = kept.breakdown() or "It no longer answers."
            progress.say(f"the cluster kept for this directory is removed. {why}")
            remove(kept.directory)
        return None
    if kept.settings.kubernetes != wanted.kubernetes:
        raise InputError(
            f"The cluster kept for this directory runs Kubernetes {kept.settings.kubernetes}, "
            f"but the config asks for {wanted.kubernetes}. Run `gherkube down` first."
        )
    return open_cluster(wanted.model_copy(update={"provider": kept.provider}), kept.directory)


def make_kept(suite: Path, settings: ClusterSettings, name: str = DEFAULT_CLUSTER) -> Cluster:
    """A handle on a new cluster to keep for a suite."""
    if provider_class(settings.provider).is_shared:
        raise InputError("Only a `local` or `kind` cluster can be kept; an existing one stays.")
    directory = kept_directory(suite, name)
    if (other := cluster_in(directory)) and other.provider != settings.provider:
        if other.is_running():
            raise InputError(
                f"A {other.provider} cluster is kept for this directory. Run `gherkube down` first."
            )
        remove(directory)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return open_cluster(settings, directory)


def keepable(config: Config) -> dict[str, ClusterSettings]:
    """The clusters that `up` and `--keep` keep, by name. If none can be, the default one."""
    every = {DEFAULT_CLUSTER: config.cluster, **config.clusters}
    own = {name: s for name, s in every.items() if not provider_class(s.provider).is_shared}
    return own or {DEFAULT_CLUSTER: config.cluster}


def make_run_directory() -> tuple[Path, int]:
    """A private directory, and a descriptor whose lock tells others that its run is alive."""
    import fcntl

    if shutil.disk_usage(tempfile.gettempdir()).free < _LEAST_FREE:
        raise SetupError(full_disk(None))
    directory = Path(tempfile.mkdtemp(prefix=_RUN_PREFIX))
    lock = RunFiles(directory).owner_lock
    draft = lock.with_suffix(".new")  # so that nobody finds the lock before it is taken
    descriptor = os.open(draft, os.O_CREAT | os.O_RDWR, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    draft.rename(lock)
    return directory, descriptor


def name_cluster_directory() -> Path:
    """Choose the directory of a run's further cluster. It is made only if that one is needed."""
    return Path(tempfile.gettempdir(), f"{_RUN_PREFIX}{secrets.token_hex(8)}")


def make_cluster_directory(directory: Path, run: RunFiles) -> None:
    """Make a further cluster's directory, which counts as abandoned when the run's own does.

    It does not lie in that one, which the default cluster removes when the run is killed.
    """
    with contextlib.suppress(FileExistsError):
        directory.mkdir(mode=0o700)
        with contextlib.suppress(OSError):  # not every file system has links
            RunFiles(directory).owner_lock.hardlink_to(run.owner_lock)


def abandoned_directories() -> list[Path]:
    """The directories of this user's runs that were killed."""
    import fcntl

    abandoned = []
    for directory in Path(tempfile.gettempdir()).glob(f"{_RUN_PREFIX}*"):
        try:
            with RunFiles(directory).owner_lock.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if os.fstat(lock.fileno()).st_uid == os.getuid():
                    abandoned.append(directory)
        except OSError:
            continue
    return abandoned


def remove_unstarted(cluster: Cluster) -> None:
    """Remove the directory of a cluster whose start was cut short, unless another is at it."""
    from filelock import FileLock, Timeout

    if not cluster.directory.exists():
        return
    with contextlib.suppress(Timeout, OSError), FileLock(cluster.files.start_lock, timeout=0):
        if not cluster.files.started.exists():
            remove(cluster.directory)


def remove(directory: Path) -> None:
    """Stop the cluster in a directory, if there is one, and delete the directory."""
    if cluster := cluster_in(directory):
        cluster.stop()
    shutil.rmtree(directory, ignore_errors=True)
