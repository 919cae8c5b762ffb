"""A Podman whose settings, locks, networks and storage are shared with no other."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gherkube import process

# These would send requests to another engine or, through kind, into the nodes.
_DROPPED = ("CONTAINER_HOST", "CONTAINER_CONNECTION", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Podman:
    """Runs `podman` with its own state and store, behind an optional wrapper command."""

    state: Path
    """Short: Podman refuses a run root of over 50 characters."""
    store: Path
    wrapper: Sequence[str] = ()

    @property
    def env(self) -> dict[str, str]:
        return {
            **{name: value for name, value in os.environ.items() if name.upper() not in _DROPPED},
            "CONTAINERS_CONF": str(self.state / "containers.conf"),
            "CONTAINERS_STORAGE_CONF": str(self.state / "storage.conf"),
            "KIND_EXPERIMENTAL_PROVIDER": "podman",
        }

    def configure(self, read_only_stores: Sequence[Path] = ()) -> None:
        self.state.mkdir(parents=True, exist_ok=True)
        containers: dict[str, dict[str, object]] = {
            "containers": {"default_ulimits": [], "log_driver": "k8s-file", "pids_limit": 0},
            "engine": {
                "cgroup_manager": "cgroupfs",
                "events_logger": "file",
                "lock_type": "file",
                "runtime": "runc",
                "tmp_dir": self.state / "libpod",
            },
            "network": {"network_backend": "netavark", "network_config_dir": self.state / "nets"},
        }
        storage: dict[str, dict[str, object]] = {
            "storage": {"driver": "overlay", "runroot": self.state / "r", "graphroot": self.store},
            "storage.options": {"additionalimagestores": list(read_only_stores)},
            # Otherwise the store is left mounted on itself.
            "storage.options.overlay": {"skip_mount_home": "true"},
        }
        _write_toml(containers, self.state / "containers.conf")
        _write_toml(storage, self.state / "storage.conf")

    def run(self, *arguments: str | Path) -> None:
        process.run([*self.wrapper, "podman", *arguments], env=self.env, timeout=300)


def _write_toml(tables: dict[str, dict[str, object]], file: Path) -> None:
    lines = []
    for name, table in tables.items():
        lines.append(f"[{name}]")
        lines += [f"{key} = {json.dumps(value, default=str)}" for key, value in table.items()]
    file.write_text("\n".join(lines) + "\n")
