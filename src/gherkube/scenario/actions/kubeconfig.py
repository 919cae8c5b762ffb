"""Gives the systems of one cluster the kubeconfig of another."""

from __future__ import annotations

import base64

from gherkube.kube.api import Ref, with_run_label
from gherkube.kube.discovery import NAMESPACES
from gherkube.kube.objects import name_of
from gherkube.run.kubeconfig import kubeconfig_of
from gherkube.scenario.actions.objects import ObjectActions
from gherkube.systems.manifests.sources import read_system


class KubeconfigActions(ObjectActions):
    """Kubeconfigs."""

    def store_kubeconfig(
        self, cluster: str, secret: str, key: str, *, namespace: str | None = None
    ) -> None:
        """Put a cluster's kubeconfig into a Secret, for the pods of the step's cluster to use.

        Example:
            scenario.store_kubeconfig("edge", "edge", "kubeconfig")
        """
        holder, target = self._state, self._state.on(cluster)
        ref = self.ref(self.target("Secret", secret, namespace))
        kubeconfig = kubeconfig_of(target.run, holder.run, self.namespace)
        if namespace and namespace != self.namespace:  # the user may have no right to read that
            self._create_system_namespace(namespace)
        # An apply would drop the keys that the same manager applied before.
        data = (self._api.get(ref) or {}).get("data", {})
        data = data | {key: base64.b64encode(kubeconfig.text.encode()).decode()}
        metadata = {"name": ref.name, "namespace": ref.namespace}
        self.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
        target.systems.visitors[holder.run.cluster_name] = kubeconfig.user
        holder.cleanup.holds_kubeconfig = True
        if kubeconfig.is_loopback and not holder.run.cluster.routes_loopback:
            self.warn(
                "loopback-kubeconfig",
                f'Cluster "{cluster}" is at {kubeconfig.server}, where a container'
                f"{holder.run.where} finds only itself. Use one whose address the pods can reach.",
            )

    def _create_system_namespace(self, name: str) -> None:
        """Create a system's namespace ahead of it: its pods may not start without the Secret."""
        ref, run = Ref(NAMESPACES, None, name), self._state.run
        if self._api.get(ref):
            return
        for system, settings in run.config.systems.items():
            for obj in (
                read_system(system, run.config) if settings.cluster == run.cluster_name else ()
            ):
                if (obj["kind"], name_of(obj)) == ("Namespace", name):
                    stored, is_new = self._api.apply(ref, with_run_label(obj, run.id))
                    if is_new:
                        run.remove_at_end(stored)
                    return
