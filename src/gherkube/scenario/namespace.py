"""Creates a scenario's own namespace, or borrows one. Either marks when the scenario began."""

from __future__ import annotations

import contextlib
import secrets
import string
from collections.abc import Iterator
from dataclasses import dataclass

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.discovery import LEASES, NAMESPACES
from gherkube.kube.objects import Object, name_of, namespace_of, resource_version_of
from gherkube.kube.rights import Right
from gherkube.scenario.lease import hold_lease

PREFIX = "gherkube-"


@dataclass(frozen=True)
class ScenarioNamespace:
    """A scenario's namespace."""

    id: str
    """Unique to the scenario."""
    obj: Object
    """What was created as the scenario began: the Namespace, or its Lease on a borrowed one."""

    @classmethod
    @contextlib.contextmanager
    def open(cls, session: ClusterSession, id_: str | None = None) -> Iterator[ScenarioNamespace]:
        """Create one, or hold the one that the config names for the length of a `with` block."""
        if session.namespace is None:
            yield cls.create(session, id_)
            return
        if not session.cluster.is_shared:
            ref = Ref(NAMESPACES, None, session.namespace)
            session.api.apply(ref, _manifest(session, session.namespace))
        id_ = id_ or _unique_id()
        with hold_lease(session, session.namespace, id_) as lease:
            yield cls(id_, lease)

    @classmethod
    def create(cls, session: ClusterSession, id_: str | None = None) -> ScenarioNamespace:
        """Create one. Give the id that the scenario has on another cluster, if it has one."""
        id_ = id_ or _unique_id()
        manifest = _manifest(session, f"{PREFIX}{id_}")
        labelled = with_run_label(manifest, session.run_id)
        return cls(id_, session.api.create(Ref.of(NAMESPACES, manifest), labelled))

    @property
    def name(self) -> str:
        return namespace_of(self.obj) or name_of(self.obj)

    @property
    def is_borrowed(self) -> bool:
        return namespace_of(self.obj) is not None

    @property
    def ref(self) -> Ref:
        """The address of `obj`. Listing that is a cheap way to the present resourceVersion."""
        return Ref.of(LEASES if self.is_borrowed else NAMESPACES, self.obj)

    @property
    def created_at(self) -> str:
        return str(self.obj["metadata"]["creationTimestamp"])

    @property
    def resource_version(self) -> int:
        return resource_version_of(self.obj)


def missing_labels(session: ClusterSession, name: str) -> list[str]:
    """Those of `namespace.labels` that a borrowed namespace cannot be seen to have."""
    wanted, live = session.config.namespace.labels, None
    if wanted and session.api.rights.allow(Right("get", "", "namespaces", name, name)):
        live = session.api.get(Ref(NAMESPACES, None, name))
    labels = live["metadata"].get("labels", {}) if live else {}
    return [f"{key}={value}" for key, value in wanted.items() if labels.get(key) != value]


def _manifest(session: ClusterSession, name: str) -> Object:
    metadata = {"name": name, "labels": session.config.namespace.labels}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def _unique_id() -> str:
    """Make an id that starts with a letter, so that it is a valid name and no number to YAML."""
    tail = (secrets.choice(string.ascii_lowercase + string.digits) for _ in range(7))
    return secrets.choice(string.ascii_lowercase) + "".join(tail)
