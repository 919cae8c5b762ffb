"""Starts a container's process with its command line, variables and view of the host."""

import fcntl
import os
import subprocess
import termios
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from gherkube.files import write_atomically
from gherkube.kube.objects import Object, name_of
from gherkube.process import CommandFailed
from gherkube.providers.local.image_records import PYTHONS, HostImage
from gherkube.providers.local.kubelet import development, unsandboxed
from gherkube.providers.local.kubelet.env_vars import expand, resolve_variables
from gherkube.providers.local.kubelet.node import PodEnvironment
from gherkube.providers.local.kubelet.status import CannotStart
from gherkube.providers.local.layout import remove_tree
from gherkube.providers.local.linux.network import HOST_IP, PrivateNetwork, SharedNetwork
from gherkube.providers.local.linux.sandbox import ISOLATION, Mount, mount_arguments

_LONGEST_HOSTNAME = 63


class Launch:
    """One start of a container. Creating it raises CannotStart if something is missing."""

    def __init__(self, environment: PodEnvironment, container: Object, image: HostImage) -> None:
        _check(image)
        self.image = image
        self._environment = environment
        pod, node = environment.current_pod(), environment.node
        self._scratch = environment.directory / "containers" / container["name"]
        remove_tree(self._scratch)
        for name in ("tmp", "var-tmp"):
            (self._scratch / name).mkdir(parents=True)
        self._hostname = pod["spec"].get("hostname") or name_of(pod)
        self._api_port = node.diversions.api_port_for(pod)
        identity = self._in_cluster_config() if image.bwrap else self._kubeconfig()
        own = {"HOSTNAME": self._hostname, "PYTHONUNBUFFERED": "1"}
        given, ip = image.default_env | own | identity, environment.network.ip
        self._variables = resolve_variables(node.client, pod, ip, container, given)
        self._variables |= {
            name: expand(value, self._variables) for name, value in image.env.items()
        }
        args = [expand(word, self._variables) for word in (*container.get("args", []), *image.args)]
        self._moved = unsandboxed.place_volumes(environment, container, image, self._variables)
        args = [unsandboxed.relocate(word, self._moved) for word in args]
        for name in self._variables.keys() - given.keys():
            self._variables[name] = unsandboxed.relocate(self._variables[name], self._moved)
        if isinstance(network := environment.network, SharedNetwork):
            fallback = image.fallback
            self._variables |= unsandboxed.variables(fallback, self._moved, network)
            self._variables |= {
                name: expand(value, self._variables) for name, value in fallback.env.items()
            }
            args += [expand(word, self._variables) for word in fallback.args]
        self.command = [*image.command, *development.arguments(image, args)]
        self._coverage = development.coverage_mounts(image)
        self._sandbox = self._sandbox_arguments(image.bwrap, container) if image.bwrap else []

    def spawn(
        self,
        command: Sequence[str],
        output: IO[bytes] | int,
        report: IO[bytes] | None = None,
        *,
        stdin: IO[bytes] | int = subprocess.DEVNULL,
        stderr: int = subprocess.STDOUT,
    ) -> subprocess.Popen[bytes]:
        """Start a command in the container. `report` gets bubblewrap's JSON status."""
        network = self._environment.network

        def enter_pod() -> None:
            network.enter()
            os.umask(0o022)
            if os.isatty(0):
                fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        descriptors = [report.fileno()] if report and self._sandbox else []
        reporting = [word for each in descriptors for word in ("--json-status-fd", str(each))]
        try:
            return self._environment.node.children.spawn(
                [*self._sandbox, *reporting, "--", *command] if self._sandbox else command,
                output=output,
                stdin=stdin,
                stderr=stderr,
                cwd=Path(self.image.workdir),
                env=self._variables,
                pass_fds=descriptors,
                before_exec=enter_pod,
            )
        except (CommandFailed, subprocess.SubprocessError, ValueError) as error:
            # Not the command line, which may hold a Secret's value.
            problem = error.problem if isinstance(error, CommandFailed) else f"failed: {error}"
            raise CannotStart(f"{command[0]} {problem}. {how_to_fix(self.image)}") from error

    def local(self, command: Sequence[str]) -> list[str]:
        """A command of the container's, with the host's Python and the places of its volumes."""
        name, *rest = (unsandboxed.relocate(word, self._moved) for word in command)
        return [self.image.python if name in PYTHONS else name, *rest]

    def execute(self, command: Sequence[str], timeout: float) -> bool:
        """Run an exec probe's command in the container, and return whether it succeeded."""
        words = self.local([expand(word, self._variables) for word in command])
        children = self._environment.node.children
        child = self.spawn(words, subprocess.DEVNULL)
        timer = threading.Timer(timeout, children.kill, [child])
        timer.start()
        status = children.wait(child)
        timer.cancel()
        return status == 0

    def _in_cluster_config(self) -> dict[str, str]:
        port = str(self._api_port)
        return {
            "HOME": "/tmp",
            "KUBERNETES_SERVICE_HOST": HOST_IP,
            "KUBERNETES_SERVICE_PORT": port,
            "KUBERNETES_SERVICE_PORT_HTTPS": port,
        }

    def _kubeconfig(self) -> dict[str, str]:
        environment, file = self._environment, self._scratch / "kubeconfig"
        namespace = environment.current_pod()["metadata"]["namespace"]
        token = environment.volumes.token()
        credentials = environment.node.credentials
        write_atomically(file, credentials.kubeconfig(token, namespace, self._api_port))
        temporary = str(self._scratch / "tmp")
        return {"KUBECONFIG": str(file), "HOME": temporary, "TMPDIR": temporary}

    def _sandbox_arguments(self, bwrap: str, container: Object) -> list[str]:
        environment = self._environment
        mounts = [
            Mount(Path("/tmp"), self._scratch / "tmp"),
            Mount(Path("/var/tmp"), self._scratch / "var-tmp"),
        ]
        if isinstance(environment.network, PrivateNetwork):
            mounts.append(Mount(Path("/etc/hosts"), environment.hosts_file, read_only=True))
        mounts += environment.volumes.mounts(container, self._variables)
        mounts += self._coverage
        hidden = [environment.node.layout.directory, Path(os.environ.get("HOME", "/"), ".kube")]
        return [
            *(bwrap, *ISOLATION, "--hostname", self._hostname[:_LONGEST_HOSTNAME]),
            *mount_arguments(mounts, visible=map(Path, self.image.visible), hidden=hidden),
            *("--chdir", self.image.workdir),
        ]


def how_to_fix(image: HostImage) -> str:
    return (
        f'Correct the `command` of image "{image.repository}" in gherkube.yaml, '
        "or build the program with `prepare`."
    )


def _check(image: HostImage) -> None:
    program = Path(image.command[0])
    if not program.is_absolute():
        raise CannotStart(f'The command "{program}" is not on PATH. {how_to_fix(image)}')
    if not (os.access(program, os.X_OK) and program.is_file()):
        problem = "is not an executable file" if os.path.lexists(program) else "does not exist"
        raise CannotStart(f"The command {program} {problem}. {how_to_fix(image)}")
