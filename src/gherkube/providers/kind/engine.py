"""The container engine: which one works here, and the commands that Docker and Podman share."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from gherkube import platforms, process
from gherkube.errors import SetupError

ENGINE_VARIABLE = "KIND_EXPERIMENTAL_PROVIDER"
LONG_SECONDS = 3600.0  # a pull or a build takes as long as the user's network and compiler do
SHORT_SECONDS = 60.0

_INFO_SECONDS = 20.0
_FIXES = {
    "docker": "Start Docker (Docker Desktop, or `systemctl start docker`)",
    "podman": "Start Podman (`podman machine start`, where it runs in a virtual machine)",
}


@dataclass(frozen=True)
class Engine:
    """The command line of Docker or Podman."""

    name: str

    def run(self, *arguments: str | Path, timeout: float = SHORT_SECONDS) -> str:
        """Run one of the engine's commands, and return its output."""
        return process.run([self.name, *arguments], timeout=timeout).stdout

    def execute(
        self,
        node: str,
        *command: str,
        stdin: str | Path | None = None,
        timeout: float = SHORT_SECONDS,
    ) -> str:
        """Run a command in a node's container, and return its output."""
        attach = [] if stdin is None else ["--interactive"]
        arguments = [self.name, "exec", *attach, node, *command]
        return process.run(arguments, stdin=stdin, timeout=timeout).stdout

    def image_id(self, reference: str) -> str | None:
        """The id of an image that the engine has, as `sha256:` and hex digits."""
        inspect = [self.name, "image", "inspect", "--format", "{{.Id}}", reference]
        found = process.run(inspect, timeout=SHORT_SECONDS, check=False)
        if found.status != 0:
            return None
        return "sha256:" + found.stdout.strip().removeprefix("sha256:")

    def running_containers(self, *labels: str) -> list[str]:
        filters = [f"--filter=label={label}" for label in labels]
        return self.run("ps", *filters, "--format", "{{.Names}}").split()


def find_engine() -> Engine:
    """The first engine that answers, in kind's own order."""
    chosen = os.environ.get(ENGINE_VARIABLE)
    if chosen and chosen not in _FIXES:
        raise SetupError(
            f'{ENGINE_VARIABLE} is "{chosen}". Set it to docker or podman, or unset it.'
        )
    installed = [name for name in ([chosen] if chosen else _FIXES) if shutil.which(name)]
    if chosen and not installed:
        raise SetupError(
            f"{ENGINE_VARIABLE} asks for {chosen}, which is not on PATH. "
            "Install it, or unset the variable."
        )
    if not installed:
        raise SetupError(
            "kind needs a container engine, and neither docker nor podman is on PATH. "
            f"Install one, or use --cluster {_engineless()}, which needs none."
        )
    problems = []
    for name in installed:
        if name == "docker" and "podman" in installed and _docker_is_podman():
            continue
        try:
            Engine(name).run("info", timeout=_INFO_SECONDS)
        except process.CommandFailed as error:
            problems.append(_explain(name, error))
        else:
            return Engine(name)
    raise SetupError("\n".join(problems))


def _engineless() -> str:
    return "local" if platforms.is_linux() else "existing"


def _docker_is_podman() -> bool:
    version = process.run(["docker", "--version"], timeout=_INFO_SECONDS, check=False)
    return "podman" in version.stdout.lower()


def _explain(name: str, error: process.CommandFailed) -> str:
    fix = _FIXES[name]
    if "permission denied" in error.output.lower():
        fix = f"Give your user access to {name} (for Docker, by the `docker` group)"
    said = f":\n{process.last_lines(error.output, 3)}" if error.output.strip() else "."
    return (
        f"{name} is installed but not usable: `{name} info` {error.problem}{said}\n"
        f"{fix}, or use --cluster {_engineless()}, which needs no engine."
    )
