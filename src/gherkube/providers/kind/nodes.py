"""The containers of one kind cluster, found again by any process from a record in its directory."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import threading
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from gherkube import process, progress
from gherkube.providers.kind.engine import CHOICE, Engine

_RECORD = "kind.json"
_CREATOR = "kind-create.json"
_CREATE_SECONDS = 600.0
_KIND_SECONDS = 600.0


@dataclass(frozen=True)
class Nodes:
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
        _write(self.directory / _RECORD, asdict(self))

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
        command += ["--config", config, "--kubeconfig", self.directory / "kubeconfig", "--retain"]
        child = process.spawn(command, env=self._env, stdout=subprocess.PIPE)
        assert child.stdout is not None
        limit = threading.Timer(_CREATE_SECONDS, process.kill, [child])
        limit.daemon = True
        limit.start()
        lines = []
        try:
            _write(self.directory / _CREATOR, [child.pid, psutil.Process(child.pid).create_time()])
            for raw in child.stdout:
                lines.append(line := raw.decode(errors="replace"))
                if line.startswith(" • "):
                    step = line.encode("ascii", "ignore").decode().strip(" .\n")
                    progress.say(f"kind: {step}")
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
        self.run_kind("delete", "cluster", "--kubeconfig", self.directory / "kubeconfig")
        for name in ("kubeconfig", _CREATOR, _RECORD):
            (self.directory / name).unlink(missing_ok=True)

    def _stop_creating(self) -> None:
        """A `kind create` that another thread or a killed owner began would add more nodes."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, psutil.NoSuchProcess):
            pid, began = json.loads((self.directory / _CREATOR).read_text())
            creator = psutil.Process(pid)
            if creator.create_time() == began and creator.status() != psutil.STATUS_ZOMBIE:
                os.killpg(pid, signal.SIGKILL)

    @property
    def _env(self) -> dict[str, str]:
        private = str(self.directory / "kubeconfig")
        return {**os.environ, CHOICE: self.engine.name, "KUBECONFIG": private}


def _without_go_stack(output: str) -> str:
    """kubeadm ends with a stack trace that would push the cause out of the lines shown."""
    lines = output.splitlines()
    noise = ("k8s.io/", "github.com/", "runtime.", "runtime/", "main.")
    return "\n".join(line for line in lines if not line.strip().startswith(noise))


def _write(file: Path, value: object) -> None:
    partial = file.with_suffix(".partial")
    partial.write_text(json.dumps(value, default=str))
    partial.replace(file)
