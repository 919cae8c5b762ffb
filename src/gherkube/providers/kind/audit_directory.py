"""The directory that the API server writes its audit log to, placed where the engine can mount it.

An engine in a virtual machine shares only some of the host's directories. Others come up empty.
"""

import json
import shutil
from pathlib import Path

from gherkube import process
from gherkube.clusters.audit_policy import AUDIT_POLICY
from gherkube.clusters.programs import cache_directory
from gherkube.errors import SetupError
from gherkube.providers.kind.configuration import LOG_FILE, POLICY_FILE
from gherkube.providers.kind.engine import SHORT_SECONDS, Engine


def of(cluster_directory: Path) -> Path:
    """A cluster's audit directory, or a link to it."""
    return cluster_directory / "audit"


def prepare(cluster_directory: Path, cluster_name: str, engine: Engine, image: str) -> None:
    """Make the directory, in the cache if the engine does not see the cluster's own."""
    own = of(cluster_directory)
    _fill(own)
    # If no container runs at all, kind says why.
    if _sees(engine, image, own) or not _succeeds(engine, "--entrypoint=true", image):
        return
    shutil.rmtree(own)
    private = cache_directory() / "audit" / cluster_name
    own.symlink_to(private / "audit")  # first, so that `remove` finds whatever is made
    try:
        private.mkdir(mode=0o700, parents=True)
        _fill(private / "audit")
    except OSError as error:
        raise SetupError(f"{error}. Set GHERKUBE_CACHE to a writable directory.") from error
    if not _sees(engine, image, own):
        raise SetupError(
            f"{engine.name} can mount neither {cluster_directory} nor {cache_directory()}, and the "
            "API server must write its audit log to one. Set GHERKUBE_CACHE to a directory that "
            f"{engine.name} shares with this machine, or use --cluster existing."
        )


def remove(cluster_directory: Path) -> None:
    """Delete the directory if it is in the cache, where it would outlast the cluster's own."""
    if (link := of(cluster_directory)).is_symlink():
        shutil.rmtree(link.readlink().parent, ignore_errors=True)
        link.unlink(missing_ok=True)


def _fill(directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    (directory / POLICY_FILE).write_text(json.dumps(AUDIT_POLICY))
    # If the API server made the file, only root could read it. The directory above is private.
    (directory / LOG_FILE).touch()
    (directory / LOG_FILE).chmod(0o666)


def _sees(engine: Engine, image: str, directory: Path) -> bool:
    mount = f"--volume={directory.resolve()}:/probe:ro"
    return _succeeds(engine, mount, "--entrypoint=cat", image, f"/probe/{POLICY_FILE}")


def _succeeds(engine: Engine, *arguments: str) -> bool:
    # kind's nodes are not confined by SELinux either.
    run = [engine.name, "run", "--rm", "--network=none", "--security-opt=label=disable"]
    return process.run([*run, *arguments], timeout=SHORT_SECONDS, check=False).status == 0
