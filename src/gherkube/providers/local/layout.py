"""Names the files in a local cluster's directory, through which its processes share state.

A kept cluster outlives the release that started it, so the names must not change.
"""

import contextlib
import hashlib
import os
import shutil
from pathlib import Path

from gherkube.files import ClusterFiles
from gherkube.kube.objects import Object


class Layout:
    """The paths of one local cluster."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.kubeconfig = ClusterFiles(self.directory).kubeconfig
        self.audit_log = self.directory / "audit.log"
        self.control_socket = self.directory / "control.sock"
        self.supervisor_pid = self.directory / "supervisor.pid"
        self.disk_full = self.directory / "disk-full"
        self.breakdown = self.directory / "breakdown"
        """Why the supervisor gave up. It is blank until then, so that a full disk has room."""
        self.logs = self.directory / "logs"
        self.plane = self.directory / "plane"
        """The control plane's working directory: credentials, sockets and etcd's data."""
        self.images = self.directory / "images"
        self.digests = self.directory / "digests"
        self.pods = self.directory / "pods"
        self.volumes = self.directory / "claims"
        """The contents of PersistentVolumeClaims."""

    def reset(self) -> None:
        """Clear what an earlier cluster in this directory left."""
        for file in (self.kubeconfig, self.audit_log, self.control_socket, self.supervisor_pid):
            file.unlink(missing_ok=True)
        directories = self.logs, self.plane, self.images, self.digests, self.pods, self.volumes
        for directory in directories:
            remove_tree(directory)
            directory.mkdir(mode=0o700, parents=True)
        self.breakdown.touch(0o600)
        self.breakdown.write_bytes(b" " * 4096)

    def log_of(self, program: str) -> Path:
        return self.logs / f"{program}.log"

    def proxy_socket(self, account: str) -> Path:
        """Where a proxy listens, if it wants the API connections of a ServiceAccount's pods."""
        return self.plane / f"proxy-{hashlib.sha256(account.encode()).hexdigest()[:16]}.sock"

    def container_logs(self, pod: Object, container: str) -> Path:
        """Give the directory of a container's logs: 0.log, 1.log and so on. It outlives the pod."""
        metadata = pod["metadata"]
        name = f"{metadata['namespace']}_{metadata['name'][:120]}_{metadata['uid']}"
        return self.logs / "pods" / name / container


def remove_tree(directory: Path) -> None:
    """Remove a directory, even where a pod took write permission from a subdirectory."""
    for parent, names, _ in os.walk(directory):
        for path in (Path(parent, name) for name in names):
            with contextlib.suppress(OSError):
                if not path.is_symlink():  # its target may be the user's
                    path.chmod(0o700)
    shutil.rmtree(directory, ignore_errors=True)
