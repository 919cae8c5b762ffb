"""How one run of a container starts: its command line, environment and view of the host."""

from __future__ import annotations

import os
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING

from gherkube.kube.objects import Object, name_of
from gherkube.process import CommandFailed
from gherkube.providers.local.environment import environment, expand
from gherkube.providers.local.images import PYTHONS, HostImage
from gherkube.providers.local.layout import remove_tree, write_private
from gherkube.providers.local.network import PrivateNetwork
from gherkube.providers.local.sandbox import ISOLATION, Mount, mount_arguments
from gherkube.providers.local.status import HOST_IP, CannotStart
from gherkube.providers.local.volumes import own_mounts

if TYPE_CHECKING:
    from gherkube.providers.local.pod import RealPod

_LONGEST_HOSTNAME = 63


class Launch:
    """Making one raises CannotStart if something is missing."""

    def __init__(self, home: RealPod, container: Object, image: HostImage) -> None:
        _check(image, container)
        self.image = image
        self._home = home
        pod, node = home.pod, home.node
        self._scratch = home.directory / "containers" / container["name"]
        remove_tree(self._scratch)
        for name in ("tmp", "var-tmp"):
            (self._scratch / name).mkdir(parents=True)
        self._hostname = pod["spec"].get("hostname") or name_of(pod)
        identity = self._in_cluster_config() if image.bwrap else self._kubeconfig()
        given = {
            **image.default_env,
            "HOSTNAME": self._hostname,
            "PYTHONUNBUFFERED": "1",
            **identity,
        }
        self._env = environment(node.api, pod, home.network.ip, container, given)
        self._env |= {name: expand(value, self._env) for name, value in image.env.items()}
        args = [expand(word, self._env) for word in (*container.get("args", []), *image.args)]
        self.command = [*image.command, *args]
        self._sandbox = self._sandbox_arguments(image.bwrap, container) if image.bwrap else []

    def spawn(
        self, command: Sequence[str], output: IO[bytes] | int, report: IO[bytes] | None = None
    ) -> subprocess.Popen[bytes]:
        """`report` gets bubblewrap's account of the run."""
        network = self._home.network

        def settle_in() -> None:
            network.enter()
            os.umask(0o022)

        descriptors = [report.fileno()] if report and self._sandbox else []
        reporting = [word for each in descriptors for word in ("--json-status-fd", str(each))]
        try:
            return self._home.node.children.spawn(
                [*self._sandbox, *reporting, "--", *command] if self._sandbox else command,
                output=output,
                cwd=Path(self.image.workdir),
                env=self._env,
                pass_fds=descriptors,
                before_exec=settle_in,
            )
        except (CommandFailed, subprocess.SubprocessError, ValueError) as error:
            # Not the command line, which may hold a Secret's value.
            problem = error.problem if isinstance(error, CommandFailed) else f"failed: {error}"
            raise CannotStart(f"{command[0]} {problem}. {fix_of(self.image)}") from error

    def execute(self, command: Sequence[str], timeout: float) -> bool:
        """Whether a probe's command succeeds, in the same view of files and network."""
        name, *rest = (expand(word, self._env) for word in command)
        children = self._home.node.children
        child = self.spawn(
            [self.image.python if name in PYTHONS else name, *rest], subprocess.DEVNULL
        )
        timer = threading.Timer(timeout, children.kill, [child])
        timer.start()
        status = children.wait(child)
        timer.cancel()
        return status == 0

    def _in_cluster_config(self) -> dict[str, str]:
        port = str(self._home.node.credentials.port)
        return {
            "HOME": "/tmp",
            "KUBERNETES_SERVICE_HOST": HOST_IP,
            "KUBERNETES_SERVICE_PORT": port,
            "KUBERNETES_SERVICE_PORT_HTTPS": port,
        }

    def _kubeconfig(self) -> dict[str, str]:
        home, file = self._home, self._scratch / "kubeconfig"
        namespace = home.pod["metadata"]["namespace"]
        write_private(file, home.node.credentials.kubeconfig(home.volumes.token(), namespace))
        temporary = str(self._scratch / "tmp")
        return {"KUBECONFIG": str(file), "HOME": temporary, "TMPDIR": temporary}

    def _sandbox_arguments(self, bwrap: str, container: Object) -> list[str]:
        home = self._home
        mounts = [
            Mount(Path("/tmp"), self._scratch / "tmp"),
            Mount(Path("/var/tmp"), self._scratch / "var-tmp"),
        ]
        if isinstance(home.network, PrivateNetwork):
            mounts.append(Mount(Path("/etc/hosts"), home.hosts_file, read_only=True))
        mounts += home.volumes.mounts(container, self._env)
        hidden = [home.node.layout.directory, Path(os.environ.get("HOME", "/"), ".kube")]
        return [
            *(bwrap, *ISOLATION, "--hostname", self._hostname[:_LONGEST_HOSTNAME]),
            *mount_arguments(mounts, visible=map(Path, self.image.visible), hidden=hidden),
            *("--chdir", self.image.workdir),
        ]


def fix_of(image: HostImage) -> str:
    return (
        f'Correct the `command` of image "{image.repository}" in gherkube.yaml, '
        "or build the program with `prepare`."
    )


def _check(image: HostImage, container: Object) -> None:
    program = Path(image.command[0])
    if not program.is_absolute():
        raise CannotStart(f'The command "{program}" is not on PATH. {fix_of(image)}')
    if not (os.access(program, os.X_OK) and program.is_file()):
        problem = "is not an executable file" if os.path.lexists(program) else "does not exist"
        raise CannotStart(f"The command {program} {problem}. {fix_of(image)}")
    paths = [mount["mountPath"] for mount in own_mounts(container)]
    if paths and not image.bwrap and not image.allow_unsandboxed:
        raise CannotStart(
            f"The container has volumes ({', '.join(paths)}) and this machine allows no sandbox "
            f"({image.why_no_sandbox}), so its process would act on the host's own directories. Allow "
            "unprivileged user namespaces, use --cluster kind, or accept that with "
            "`cluster: {allowUnsandboxedPods: true}` in gherkube.yaml."
        )
