"""Creates a scenario's own namespace, which also marks when the scenario began."""

from __future__ import annotations

import secrets
import string
from dataclasses import dataclass

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.discovery import NAMESPACES
from gherkube.kube.objects import Object, name_of, resource_version_of


@dataclass(frozen=True)
class ScenarioNamespace:
    """A scenario's namespace, as the API server stored it."""

    id: str
    """Unique to the scenario."""
    obj: Object

    @classmethod
    def create(cls, session: ClusterSession, id_: str | None = None) -> ScenarioNamespace:
        """Create one. Give the id that the scenario has on another cluster, if it has one."""
        id_ = id_ or _unique_id()
        metadata = {"name": f"gherkube-{id_}", "labels": session.config.namespace.labels}
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}
        labelled = with_run_label(manifest, session.run_id)
        return cls(id_, session.api.create(Ref.of(NAMESPACES, manifest), labelled))

    @property
    def name(self) -> str:
        return name_of(self.obj)

    @property
    def created_at(self) -> str:
        return str(self.obj["metadata"]["creationTimestamp"])

    @property
    def resource_version(self) -> int:
        return resource_version_of(self.obj)


def _unique_id() -> str:
    """Make an id that starts with a letter, so that it is a valid name and no number to YAML."""
    tail = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(7))
    return secrets.choice(string.ascii_lowercase) + "".join(tail)
