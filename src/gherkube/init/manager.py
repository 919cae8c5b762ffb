"""Finds a project's manager: its container, and the program that the local cluster runs for it."""

import contextlib
import json
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from gherkube.init.project import Project
from gherkube.kube.objects import Object, name_of
from gherkube.kube.workloads import containers_of, is_workload, repository_of
from gherkube.systems.manifests.kinds import client_configs

_USUAL_PACKAGES = ("cmd", ".", "cmd/manager")
_MANAGER_WORDS = re.compile("manager|operator|controller")
_SHELLS = ("sh", "bash")


@dataclass
class Manager:
    """The operator's container. With neither `go_package` nor `program`, it cannot run locally."""

    workload: Object
    container: Object
    go_package: Path | None = None
    program: str | None = None
    """An installed program that runs the project, as operator-sdk's Helm and Ansible ones do."""
    words: list[str] = field(default_factory=list)
    """What follows the program in the container's command, or in the image's."""
    env: dict[str, str] = field(default_factory=dict)

    @property
    def repository(self) -> str:
        return repository_of(self.container.get("image") or "")

    @property
    def runs(self) -> bool:
        return bool(self.go_package or self.program)


def find_manager(project: Project) -> Manager | None:
    """Find the manager, unless the project installs no workload."""
    found = [Manager(o, c) for o in project.objects if is_workload(o) for c in containers_of(o)]
    if not found:
        return None
    manager = max(found, key=_likeness)
    if package := _go_package(project.directory):
        manager.go_package, manager.words = package, _words(manager.container, project.directory)
        has_webhooks = any(client for obj in project.objects for client in client_configs(obj))
        # Otherwise a scaffold's main serves webhooks, and exits for want of a certificate.
        if not has_webhooks and '"ENABLE_WEBHOOKS"' in _go_text(package):
            manager.env["ENABLE_WEBHOOKS"] = "false"
    elif (program := sdk_program(project.directory)) and shutil.which(program):
        manager.program, manager.words = program, ["run"]
    return manager


def sdk_program(directory: Path) -> str | None:
    """Name the program that runs an operator-sdk project that has no Go code."""
    if not (watches := _text(directory / "watches.yaml")):
        return None
    return "helm-operator" if "chart:" in watches else "ansible-operator"


def _likeness(manager: Manager) -> tuple[bool, ...]:
    name = manager.container["name"]
    return (
        "rbac-proxy" not in f"{name} {manager.repository}",
        name == "manager",
        bool(_MANAGER_WORDS.search(f"{name} {manager.repository.rpartition('/')[2]}")),
        bool(_MANAGER_WORDS.search(name_of(manager.workload))),
    )


def _go_package(directory: Path) -> Path | None:
    """Find the manager's `main` package, in a module that talks to Kubernetes."""
    if not re.search("k8s.io/(client-go|controller-runtime)", _text(directory / "go.mod")):
        return None
    usual = [directory / name for name in _USUAL_PACKAGES]
    texts = {path: _go_text(path) for path in [*usual, *sorted(directory.glob("cmd/*/"))]}
    mains = [path for path, text in texts.items() if re.search(r"^func main\(", text, re.MULTILINE)]

    def likeness(path: Path) -> tuple[bool, ...]:
        makes_one = re.search(r"NewManager\(|manager\.New\(", texts[path])
        return bool(makes_one), path in usual, bool(_MANAGER_WORDS.search(path.name))

    return max(mains, key=likeness, default=None)


def _words(container: Object, directory: Path) -> list[str]:
    """Return what must follow the program, since the config's `command` replaces all of these."""
    dockerfile = _text(directory / "Dockerfile")
    command = container.get("command") or _instruction("ENTRYPOINT", dockerfile)
    if not (container.get("command") or container.get("args")):
        command = [*command, *_instruction("CMD", dockerfile)]
    is_script = not command or Path(command[0]).name in _SHELLS
    return [] if is_script else [str(word) for word in command[1:]]


def _instruction(name: str, dockerfile: str) -> list[str]:
    with contextlib.suppress(ValueError, IndexError):
        return list(json.loads(re.findall(rf"^{name}\s+(\[.*\])", dockerfile, re.MULTILINE)[-1]))
    return []


def _go_text(package: Path) -> str:
    """The source of a package, without its tests and the files that are never built with it."""
    texts = (_text(file) for file in package.glob("*.go") if not file.stem.endswith("_test"))
    return "\n".join(t for t in texts if not re.search("//go:build (ignore|tools|mage)", t))


def _text(file: Path) -> str:
    return file.read_text(errors="replace") if file.is_file() else ""
