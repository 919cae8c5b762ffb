"""`gherkube up` and `down`: keep a cluster for a directory, and remove it."""

import argparse
import contextlib
import os
import secrets
from pathlib import Path

from filelock import FileLock

from gherkube.cli.settings import config_file, config_of
from gherkube.clusters import lifecycle
from gherkube.clusters.base import Cluster
from gherkube.config.model import DEFAULT_CLUSTER
from gherkube.errors import ExitStatus, GherkubeError, InputError
from gherkube.files import ClusterFiles

_MARK = "# Written by `gherkube up`.\n"


def up(given: argparse.Namespace) -> int:
    """Start the directory's kept clusters, and copy the default one's kubeconfig if asked to."""
    config = config_of(given)
    copy = Path(given.kubeconfig) if given.kubeconfig else None
    if copy and copy.exists() and not _may_replace(copy):
        raise InputError(f"{copy} exists, and gherkube did not write it. Name a new file.")
    keepable = lifecycle.keepable(config)
    if copy and DEFAULT_CLUSTER not in keepable:
        raise InputError(
            "--kubeconfig copies that of the default cluster, which is an existing one."
        )
    for name, settings in keepable.items():
        is_default = name == DEFAULT_CLUSTER
        provider = given.cluster if is_default else settings.provider
        cluster = lifecycle.find_kept(config.directory, settings, provider, name)
        cluster = cluster or lifecycle.make_kept(config.directory, settings, name)
        title = f"A {cluster.provider} cluster" + (f' "{name}"' if config.clusters else "")
        _start(cluster, title, config.directory, copy if is_default else None)
    return ExitStatus.PASSED


def _start(cluster: Cluster, title: str, suite: Path, copy: Path | None) -> None:
    try:
        with FileLock(cluster.files.start_lock):
            is_new = lifecycle.ensure_started(cluster, owner=None)
    except KeyboardInterrupt:
        lifecycle.remove_unstarted(cluster)
        raise
    if copy:
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as out:
                os.fchmod(out.fileno(), 0o600)
                out.write(_MARK + cluster.kubeconfig.read_text())
            cluster.files.kubeconfig_copies.mkdir(exist_ok=True)
            (cluster.files.kubeconfig_copies / secrets.token_hex(4)).symlink_to(copy.absolute())
        except OSError as error:
            raise InputError(f"{copy} cannot be written: {error.strerror}.") from None
    state = "up" if is_new else "already up"
    print(f"{title} is {state} for {suite}.")
    print(f"Its kubeconfig is {copy or cluster.kubeconfig}. `gherkube down` removes it.")


def down(given: argparse.Namespace) -> int:
    """Remove the directory's kept clusters, and what killed runs left behind."""
    # The config is not read, so that a broken one cannot keep a cluster alive.
    file = config_file(given)
    kept = lifecycle.kept_directories(file.parent if file else Path.cwd())
    abandoned = lifecycle.abandoned_directories()
    what = "cluster" if len(kept) == 1 else f"{len(kept)} clusters"
    print(f"Removing the {what} of this directory." if kept else "No cluster is kept here.")
    for directory in kept:
        _remove_copies(ClusterFiles(directory))
    for directory in abandoned:
        _clean_shared_cluster(directory)
    for directory in [*kept, *abandoned]:
        lifecycle.remove(directory)
    if abandoned:
        print(f"Removed what {len(abandoned)} killed run(s) left behind.")
    return ExitStatus.PASSED


def _remove_copies(kept: ClusterFiles) -> None:
    """Delete the kubeconfig's copies, unless the user or another `up` has changed them."""
    for link in kept.kubeconfig_copies.glob("*"):
        with contextlib.suppress(OSError):
            if link.read_bytes() == _MARK.encode() + kept.kubeconfig.read_bytes():
                link.readlink().unlink()


def _clean_shared_cluster(directory: Path) -> None:
    from gherkube.kube.api import RUN_LABEL
    from gherkube.systems.install.shared_cluster import undo_killed_run

    cluster = lifecycle.cluster_in(directory)
    if cluster is None or not (cluster.files.run_id.exists() and cluster.is_running()):
        return
    run = cluster.files.run_id.read_text()
    try:
        print(f"Removing a killed run's objects from the cluster at {cluster.client.server}.")
        problems = undo_killed_run(cluster, run)
    except GherkubeError as error:
        problems = [str(error)]
    if problems:
        print(*problems, f"What is left has the label {RUN_LABEL}={run}.", sep="\n")


def _may_replace(file: Path) -> bool:
    return file.is_file() and (
        not file.stat().st_size or file.read_bytes().startswith(_MARK.encode())
    )
