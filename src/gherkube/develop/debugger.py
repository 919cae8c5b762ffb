"""`--debugger`: starts a system's process under Delve or debugpy, which waits for a client."""

import re
import shutil
import sys
from pathlib import Path
from typing import TypeVar

from gherkube import process, progress
from gherkube.config.model import Image, ReleaseSettings, SystemSettings
from gherkube.develop import systems
from gherkube.develop.relay import Relay
from gherkube.errors import InputError, SetupError
from gherkube.providers.local.code_paths import with_interpreters
from gherkube.providers.local.host_command import resolve_command
from gherkube.providers.local.kubelet.development import DEBUGGER, DEBUGPY, DELVE
from gherkube.providers.local.linux.network import HOST_IP, reserve_port
from gherkube.run.run import Run, unknown_system

FOREVER = 24 * 3600.0
"""The seconds of a time-out under a debugger."""
_PORTS = {DELVE: 2345, DEBUGPY: 5678}
_PYTHON = re.compile(r"python[\d.]*t?")
_Settings = TypeVar("_Settings", SystemSettings, ReleaseSettings)


class Debugger:
    """The debugger listens in the pod, and a `Relay` leads to it from this machine's loopback."""

    def __init__(self, system: str, port: int | None) -> None:
        self._system, self._port = system, port

    def attach(self, run: Run) -> None:
        name, config = self._system, run.config
        if name not in config.systems:
            raise unknown_system(name, config)
        if not (images := systems.host_images(run, name)):
            raise systems.nothing_runs("--debugger", f'system "{name}"')
        key, image = next(iter(images.items()))
        # A free one, since the pod may share the host's network.
        self._reservation, inner = reserve_port()
        image = _under_debugger(image, f"{HOST_IP}:{inner}", config.directory)
        debugger, settings = image.env[DEBUGGER], config.systems[name]
        releases = {n: _patient(each, debugger) for n, each in settings.releases.items()}
        changes = {"images": settings.images | {key: image}, "releases": releases}
        config.systems[name] = _patient(settings, debugger).model_copy(update=changes)

        def announce() -> None:
            address = f"{HOST_IP}:{self._relay.port}"
            how = f"`dlv connect {address}`, then `continue`" if debugger == DELVE else address
            progress.say(f'system "{name}" waits in {debugger}. Attach with {how}')

        port = _PORTS[debugger] if self._port is None else self._port
        self._relay = Relay(run.on(settings.cluster).cluster, key, port, inner, announce)
        self._relay.start()

    def finish(self, run: Run) -> list[str]:
        self._relay.close()
        if run.on(run.config.systems[self._system].cluster).cluster_outlives_run:
            systems.stop(run, self._system)
        self._reservation.close()
        if not systems.installed_by(run, self._system):
            return [f'No debugger was started, since system "{self._system}" was not installed.']
        return [f'System "{self._system}" ran in a debugger. Run without one to trust a pass.']


def _patient(settings: _Settings, debugger: str) -> _Settings:
    """Settings by which a system has all day to start, and under Delve need not lead."""
    changes: dict[str, object] = {"start_timeout": FOREVER}
    if settings.ready and debugger == DELVE:
        changes["ready"] = settings.ready.model_copy(update={"lease": None})
    return settings.model_copy(update=changes)


def _under_debugger(image: Image, address: str, directory: Path) -> Image:
    """Choose debugpy for a Python or its script, and Delve for any other program."""
    command = resolve_command(image.command or [], directory)
    *scripts, program = with_interpreters(Path(command[0]), [str(Path(sys.executable).parent)])
    if _PYTHON.fullmatch(program.name):
        return _under_debugpy(image, [str(program), *command] if scripts else command, address)
    if scripts or program.name in ("go", "sh", "bash", "env", "make"):
        raise InputError(
            f"--debugger cannot see through `{program.name}`. In the image's `command`, name "
            "the Go program that `prepare` builds, or python."
        )
    return _under_delve(image, command, address, directory)


def _under_debugpy(image: Image, command: list[str], address: str) -> Image:
    python, *rest = command
    find = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('debugpy'))"
    if process.run([python, "-c", find], timeout=60, check=False).status:
        raise SetupError(f"--debugger needs debugpy. Run `{python} -m pip install debugpy`.")
    options: list[str] = []
    while rest and rest[0].startswith("-") and rest[0] not in ("-m", "-c"):
        count = 2 if rest[0] in ("-W", "-X") else 1
        options, rest = options + rest[:count], rest[count:]
    debugpy = ["-m", "debugpy", "--listen", address, "--wait-for-client"]
    command = [python, "-Xfrozen_modules=off", *options, *debugpy, *rest]
    return image.model_copy(update={"command": command, "env": image.env | {DEBUGGER: DEBUGPY}})


def _under_delve(image: Image, command: list[str], address: str, directory: Path) -> Image:
    if not (dlv := shutil.which("dlv")):
        raise SetupError(
            "--debugger needs Delve's `dlv` on PATH. Install it with "
            "`go install github.com/go-delve/delve/cmd/dlv@latest`."
        )
    server = ["--headless", f"--listen={address}", "--api-version=2", "--accept-multiclient"]
    # Only the module's own packages, so that the others come from Go's cache.
    flag = f"'-gcflags={_own_packages(directory)}=-N -l'"
    changes = {
        "prepare": systems.with_go_flag(image.prepare, flag, directory),
        "command": [str(Path(dlv).absolute()), "exec", *server, command[0], "--", *command[1:]],
        "env": image.env | {DEBUGGER: DELVE},
        "visible": [*image.visible, command[0]],
    }
    return image.model_copy(update=changes)


def _own_packages(directory: Path) -> str:
    module = systems.go_module(directory)
    text = (module / "go.mod").read_text(errors="replace") if module else ""
    named = re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)
    return f"{named[1]}/..." if named else "all"
