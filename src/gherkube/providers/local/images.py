"""Which images really run, and how. A handle writes these records and the supervisor reads them."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from urllib.parse import quote

from gherkube.providers.local.layout import Layout, write_private

PYTHONS = ("python", "python3")


@dataclasses.dataclass(frozen=True)
class HostImage:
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

    def save(self, layout: Layout) -> None:
        write_private(record_of(layout, self.repository), json.dumps(dataclasses.asdict(self)))


def find_image(layout: Layout, reference: str) -> HostImage | None:
    try:
        return HostImage(**json.loads(record_of(layout, reference).read_bytes()))
    except OSError:
        return None


def set_simulation(layout: Layout, reference: str, how: str | None) -> None:
    record = record_of(layout, reference).with_suffix(".simulate")
    if how:
        write_private(record, how)
    else:
        record.unlink(missing_ok=True)


def simulation_of(layout: Layout, reference: str) -> str | None:
    """The image's `simulate` setting."""
    try:
        return record_of(layout, reference).with_suffix(".simulate").read_text()
    except OSError:
        return None


def record_of(layout: Layout, reference: str) -> Path:
    return layout.images / f"{quote(repository_of(reference), safe='')}.json"


def repository_of(reference: str) -> str:
    """The reference without its tag, its digest and the prefixes that go without saying."""
    directory, slash, name = reference.partition("@")[0].rpartition("/")
    repository = directory + slash + name.partition(":")[0]
    return repository.removeprefix("docker.io/").removeprefix("library/")
