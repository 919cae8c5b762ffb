"""Records which images really run, and how. `LocalCluster` writes, and the kubelet reads."""

import contextlib
import dataclasses
import json
from pathlib import Path
from urllib.parse import quote

from gherkube.files import write_atomically
from gherkube.kube.workloads import familiar_repository
from gherkube.providers.local.layout import Layout

PYTHONS = ("python", "python3")


@dataclasses.dataclass(frozen=True)
class Fallback:
    """An image's `withoutSandbox` setting."""

    volumes: dict[str, str] = dataclasses.field(default_factory=dict)
    ports: dict[str, str] = dataclasses.field(default_factory=dict)
    args: list[str] = dataclasses.field(default_factory=list)
    env: dict[str, str] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass(frozen=True)
class HostImage:
    """A command of the host that stands in for an image. Its fields are the keys of a record."""

    repository: str
    command: list[str]
    """Its program is an absolute path, unless it was not found."""
    args: list[str]
    env: dict[str, str]
    default_env: dict[str, str]
    """What an image would bring along; the container may override it."""
    workdir: str
    python: str
    visible: list[str]
    """Paths that the code needs, which stay in view even below a private directory."""
    network: str
    bwrap: str | None
    why_no_sandbox: str
    allow_unsandboxed: bool
    fallback: Fallback
    """Kept in a file of its own, as the supervisor of release 0.1.0 refuses further keys."""

    def save(self, layout: Layout) -> None:
        record, fields = record_path(layout, self.repository), dataclasses.asdict(self)
        write_atomically(record.with_suffix(".fallback"), json.dumps(fields.pop("fallback")))
        write_atomically(record, json.dumps(fields))


def find_image(layout: Layout, reference: str) -> HostImage | None:
    """Read an image's record; None if the image is simulated."""
    record, fallback = record_path(layout, reference), Fallback()
    with contextlib.suppress(OSError):
        fallback = Fallback(**json.loads(record.with_suffix(".fallback").read_bytes()))
    try:
        return HostImage(**json.loads(record.read_bytes()), fallback=fallback)
    except OSError:
        return None


def set_simulation(layout: Layout, reference: str, how: str | None) -> None:
    """Record an image's `simulate` setting."""
    record = record_path(layout, reference).with_suffix(".simulate")
    if how:
        write_atomically(record, how)
    else:
        record.unlink(missing_ok=True)


def simulation_of(layout: Layout, reference: str) -> str | None:
    """Read an image's `simulate` setting."""
    try:
        return record_path(layout, reference).with_suffix(".simulate").read_text()
    except OSError:
        return None


def record_path(layout: Layout, reference: str) -> Path:
    return layout.images / f"{quote(familiar_repository(reference), safe='')}.json"
