"""The containers of one kind cluster, found again by any process from a record in its directory."""

from __future__ import annotations

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import threading
from dataclasses import asdict, dataclass
from pathlib import Path

from gherkube import process, progress
from gherkube.files import ClusterFiles, write_atomically
from gherkube.providers.kind import audit_directory
from gherkube.providers.kind.engine import ENGINE_VARIABLE, Engine

_RECORD = "kind.json"
_CREATOR = "kind-create.json"
_CREATE_SECONDS = 600.0
_KIND_SECONDS = 600.0
_STEP = re.compile(" • ([ -~]*)")  # up to the emoji that follows the step's name


@dataclass(frozen=True)
class Nodes:
    """Creates, lists and deletes the nodes of one kind cluster."""

    directory: Path
    name: str
    engine: Engine
    kind: Path

    @classmethod
    def recorded_in(cls, directory: Path) -> Nodes | None:
        try:
            record = json.loads((directory / _RECORD).read_text())
        except FileNotFoundError:
            return None
        return cls(directory, record["name"], Engine(**record["engine"]), Path(record["kind"]))

    def record(self) -> None:
        """Write the record that `recorded_in` reads."""
        write_atomically(self.directory / _RECORD, json.dumps(asdict(self), default=str))

    def running(self, role: str | None = None) -> list[str]:
        """The names of the running nodes, without a load balancer."""
        labels = [f"io.x-k8s.kind.cluster={self.name}"]
        labels += [f"io.x-k8s.kind.role={role}"] if role else []
        names = self.engine.running_containers(*labels)
        return sorted(name for name in names if not name.endswith("-external-load-balancer"))

    def run_kind(self, *arguments: str | Path, check: bool = True) -> None:
        command = [self.kind, *arguments, "--name", self.name]
        process.run(command, env=self._env, timeout=_KIND_SECONDS, check=check)

    def create(self, config: Path) -> None:
        """Run `kind create cluster`, passing on each step as it begins."""
        command: list[str | Path] = [self.kind, "create", "cluster", "--name", self.name]
        command += ["--config", config, "--kubeconfig", self._kubeconfig, "--retain"]
        child = process.spawn(command, env=self._env, stdout=subprocess.PIPE)
        assert child.stdout is not None
        limit = threading.Timer(_CREATE_SECONDS, process.kill, [child])
        limit.daemon = True
        limit.start()
        lines = []
        try:
            creator = [child.pid, process.identity_of(child.pid)]
            write_atomically(self.directory / _CREATOR, json.dumps(creator))
            for line in io.TextIOWrapper(child.stdout, "utf-8", "replace"):
                lines.append(line)
                if step := _STEP.match(line):
                    progress.say(f"kind: {step[1].strip(' .')}")
            child.wait()
        finally:
            timed_out = limit.finished.is_set() or not limit.is_alive()
            limit.cancel()
            if child.returncode is None:
                process.kill(child)
            child.stdout.close()
        if timed_out or child.returncode != 0:
            problem = f"exited with status {child.returncode}"
            if timed_out:
                problem = f"did not end within {_CREATE_SECONDS:g} s"
            raise process.CommandFailed(command, problem, _without_go_stack("".join(lines)))

    def delete(self) -> None:
        self._stop_creating()
        self.run_kind("delete", "cluster", "--kubeconfig", self._kubeconfig)
        audit_directory.remove(self.directory)
        for file in (self._kubeconfig, self.directory / _CREATOR, self.directory / _RECORD):
            file.unlink(missing_ok=True)

    def _stop_creating(self) -> None:
        """A `kind create` that another thread or a killed owner began would add more nodes."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            pid, identity = json.loads((self.directory / _CREATOR).read_text())
            if process.liveness_check(pid, identity)():
                os.killpg(pid, signal.SIGKILL)

    @property
    def _kubeconfig(self) -> Path:
        return ClusterFiles(self.directory).kubeconfig

    @property
    def _env(self) -> dict[str, str]:
        own = {ENGINE_VARIABLE: self.engine.name, "KUBECONFIG": str(self._kubeconfig)}
        return {**os.environ, **own}


def _without_go_stack(output: str) -> str:
    """kubeadm ends with a stack trace that would push the cause out of the lines shown."""
    lines = output.splitlines()
    noise = ("k8s.io/", "github.com/", "runtime.", "runtime/", "main.")
    return "\n".join(line for line in lines if not line.strip().startswith(noise))
