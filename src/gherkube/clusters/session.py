"""One process's access to one started cluster."""

import threading
from collections.abc import Callable

from gherkube.clusters.base import Cluster
from gherkube.config.model import Config
from gherkube.kube.api import Api
from gherkube.kube.audit import AuditReader
from gherkube.kube.journal import Journal
from gherkube.kube.objects import Object
from gherkube.kube.rights import ReviewedRights
from gherkube.schemas.store import SchemaStore


class ClusterSession:
    """A cluster's client, discovery, schemas, watches and audit log, for a process's scenarios."""

    def __init__(
        self,
        cluster: Cluster,
        config: Config,
        run_id: str,
        mask: Callable[[str], str] = str,
        changed: threading.Condition | None = None,
        learn: Callable[[Object], None] = lambda _: None,
    ) -> None:
        self.cluster = cluster
        self.config = config
        self.run_id = run_id
        """The value of the label on all that this run creates."""
        self.mask = mask
        """Masks the Secrets in a log. Call it before shortening, which could cut one in two."""
        self.learn = learn
        """Has `mask` hide the values of a Secret that the cluster may never store."""
        self.namespace = config.namespace.name
        """The existing namespace in which all scenarios run, if there is one."""
        rights = None
        if self.namespace:
            rights = cluster.client.guard = ReviewedRights(cluster.client)
        self.api = Api(cluster.client, rights)
        self.journal = Journal(self.api, changed, self.namespace)
        self.schemas = SchemaStore(cluster.client)
        if cluster.is_shared:
            cluster.files.run_id.write_text(run_id)
            cluster.files.namespace.write_text(self.namespace or "")

    def audit_from_now(self, limit: int | None = None) -> AuditReader | None:
        """Start reading the audit log, if the cluster has one."""
        self.cluster.await_audit_log()
        log = self.cluster.audit_log
        return AuditReader(log, limit=limit) if log else None

    def close(self) -> None:
        self.journal.close()
