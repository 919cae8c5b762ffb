"""Where systems are installed: a started cluster, and this worker's access to it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from gherkube.clusters.base import Cluster
from gherkube.config.model import Config
from gherkube.kube.api import Api
from gherkube.kube.audit import AuditReader
from gherkube.kube.journal import Journal

RUN_FILE = "run"
"""Holds the run's label, by which `gherkube down` finds what a killed run left in a cluster."""


@dataclass(frozen=True)
class Site:
    config: Config
    cluster: Cluster
    api: Api
    journal: Journal
    run: str
    """The value of the label on all that this run creates."""

    @classmethod
    def on(cls, cluster: Cluster, config: Config, run: str) -> Site:
        if cluster.provider == "existing":
            (cluster.folder / RUN_FILE).write_text(run)
        api = Api(cluster.client)
        return cls(config, cluster, api, Journal(api), run)

    @property
    def systems_folder(self) -> Path:
        folder = self.cluster.folder / "systems"
        folder.mkdir(exist_ok=True)
        return folder

    def audit_from_now(self, limit: int | None = None) -> AuditReader | None:
        log = self.cluster.audit_log
        return AuditReader(log, limit=limit) if log else None
