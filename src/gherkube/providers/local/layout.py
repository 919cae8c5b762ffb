"""Where things lie in a local cluster's directory, which is all that its processes share."""

from __future__ import annotations

import os
import shutil
import threading
from pathlib import Path

from gherkube.kube.objects import Object


class Layout:
    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.kubeconfig = self.directory / "kubeconfig"
        self.audit_log = self.directory / "audit.log"
        self.control_socket = self.directory / "control.sock"
        self.supervisor_pid = self.directory / "supervisor.pid"
        self.logs = self.directory / "logs"
        self.plane = self.directory / "plane"
        """The control plane's working directory: credentials, sockets and etcd's data."""
        self.images = self.directory / "images"
        self.digests = self.directory / "digests"
        self.pods = self.directory / "pods"
        self.claims = self.directory / "claims"

    def reset(self) -> None:
        """Clear what an earlier cluster in this directory left."""
        for file in (self.kubeconfig, self.audit_log, self.control_socket, self.supervisor_pid):
            file.unlink(missing_ok=True)
        for directory in (self.logs, self.plane, self.images, self.digests, self.pods, self.claims):
            remove_tree(directory)
            directory.mkdir(mode=0o700, parents=True)

    def log_of(self, program: str) -> Path:
        return self.logs / f"{program}.log"

    def container_logs(self, pod: Object, container: str) -> Path:
        """A directory with a log for each run: 0.log, 1.log and so on. It outlives the pod."""
        metadata = pod["metadata"]
        title = f"{metadata['namespace']}_{metadata['name'][:120]}_{metadata['uid']}"
        return self.logs / "pods" / title / container


def write_private(path: Path, content: str | bytes) -> None:
    """Replace a file in one step with one that only the user can read."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    draft.replace(path)


def remove_tree(directory: Path) -> None:
    """Remove a directory, also where a pod's process took write permission from a part of it."""
    shutil.rmtree(directory, ignore_errors=True)
    if directory.exists():
        for parent, names, _ in os.walk(directory):
            for path in (Path(parent, name) for name in names):
                if not path.is_symlink():
                    path.chmod(0o700)
        shutil.rmtree(directory, ignore_errors=True)
