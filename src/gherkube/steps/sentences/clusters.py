"""Several clusters. Any sentence may also begin with `on cluster "name",`."""

from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import action


@action(
    'the kubeconfig of cluster "cluster" is stored in Secret "name"[ in namespace "namespace"] '
    'under key "key"',
    example='the kubeconfig of cluster "default" is stored in Secret "hub" under key "kubeconfig"',
)
def store_kubeconfig(
    scenario: Scenario, cluster: str, name: str, key: str, namespace: str | None = None
) -> None:
    """For the pods of the step's cluster. The one under `cluster:` is called `default`."""
    scenario.store_kubeconfig(cluster, name, key, namespace=namespace)
