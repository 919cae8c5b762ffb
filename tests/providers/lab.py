"""A cluster that is already running, reached by the kubeconfig that $LAB_KUBECONFIG names."""

import os
import shutil

from gherkube.clusters.base import REAL_PODS, Cluster


class LabCluster(Cluster):
    is_shared = True  # others use it, so a run removes all that it installs
    capabilities = frozenset({REAL_PODS})

    def start(self, owner: int | None) -> None:
        shutil.copy(os.environ["LAB_KUBECONFIG"], self.kubeconfig)

    def is_running(self) -> bool:
        return self.kubeconfig.exists()

    def stop(self) -> None:
        self.kubeconfig.unlink(missing_ok=True)
