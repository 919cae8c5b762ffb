"""What is known of an installed system, stored beside the cluster for workers and later runs."""

from __future__ import annotations

import dataclasses
import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from gherkube.kube.objects import Object


@dataclass
class Installation:
    run: str
    """The last run that made sure of it."""
    runs: list[str] = field(default_factory=list)
    """The latest runs that found or made it as it is now, since several may share a cluster."""
    objects: list[Object] = field(default_factory=list)
    """As applied."""
    fingerprint: str = ""
    """Of manifests, settings and code; empty until the system has been ready."""
    stamps: dict[str, str] = field(default_factory=dict)
    """A digest of each object as the cluster held it then."""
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
        try:
            return cls(**json.loads(file.read_text()))
        except (OSError, ValueError, TypeError):
            return None

    def save(self, file: Path) -> None:
        draft = file.with_suffix(".new")
        # Manifests may hold Secrets.
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as out:
            out.write(json.dumps({f.name: getattr(self, f.name) for f in dataclasses.fields(self)}))
        draft.replace(file)
