"""The state of an installed system, stored beside the cluster for workers and later runs."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from gherkube.files import write_atomically
from gherkube.kube.objects import Object


@dataclass
class Installation:
    """What was installed, and with what outcome. The field names are keys of a stored file."""

    run: str
    """The last run that installed or verified it."""
    runs: list[str] = field(default_factory=list)
    """The latest runs that found or made it as it is now, since several may share a cluster."""
    objects: list[Object] = field(default_factory=list)
    """The manifests, as applied."""
    fingerprint: str = ""
    """A digest of manifests, settings and code; empty until the system has been ready."""
    stamps: dict[str, str] = field(default_factory=dict)
    """A digest of each live object when the system became ready, to detect drift."""
    has_been_ready: bool = False
    manifests_digest: str = ""
    images: dict[str, str | None] = field(default_factory=dict)
    """The id of each image that was provided."""
    simulated_pods: list[str] = field(default_factory=list)
    created: list[Object] = field(default_factory=list)
    """Kind, name and uid of each object that installing created."""
    preinstalled: bool = False
    failure: str | None = None
    failure_status: int = 0

    @classmethod
    def load(cls, file: Path) -> Installation | None:
        """Read the state. None if the file is missing or unreadable."""
        try:
            return cls(**json.loads(file.read_text()))
        except (OSError, ValueError, TypeError):
            return None

    def save(self, file: Path) -> None:
        """Write the state, for the user alone to read: manifests may contain Secrets."""
        write_atomically(file, json.dumps(vars(self)))
