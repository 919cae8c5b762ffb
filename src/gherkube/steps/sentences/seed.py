"""Seeding: status, owners, finalizers and generated names."""

from gherkube.documents.manifests import Manifest
from gherkube.scenario.actions.objects import for_each
from gherkube.scenario.actions.seed import FINALIZER
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import action, memory

_SEED = '''resources are seeded:
"""
apiVersion: v1
kind: Service
metadata:
  name: seeded
  ownerReferences: [{kind: ConfigMap, name: settings}]
spec: {type: LoadBalancer, ports: [{port: 80}]}
status: {loadBalancer: {ingress: [{hostname: web.example.com}]}}
"""'''


@action("resources are seeded:", example=_SEED)
def seed(scenario: Scenario, manifests: list[Manifest]) -> None:
    """Creates each, then writes its status. Owners need no uid. Clean-up removes its finalizers."""
    for_each(manifests, scenario.seed)


@action('file "file" is seeded', reads_file="manifests", example='file "seed.yaml" is seeded')
def seed_file(scenario: Scenario, file: str) -> None:
    seed(scenario, scenario.read(file))


@action(
    'OBJECT is held by (a finalizer|finalizer "finalizer")',
    example='ConfigMap "settings" is held by a finalizer',
)
def hold(scenario: Scenario, target: Target, finalizer: str = FINALIZER) -> None:
    """Once deleted, it stays until it is released. Clean-up releases it at the latest."""
    scenario.hold(target, finalizer)


@action(
    'OBJECT is released[ from finalizer "finalizer"]',
    example='ConfigMap "held" is released from finalizer "example.com/hold"',
)
def release(scenario: Scenario, target: Target, finalizer: str = FINALIZER) -> None:
    """Removes that one finalizer; by default, that of `is held by a finalizer`."""
    scenario.release(target, finalizer)


@action(
    "OBJECT is given the owner OBJECT",
    example='ConfigMap "settings" is given the owner Deployment "web"',
)
def add_owner(scenario: Scenario, target: Target, other: Target) -> None:
    scenario.add_owner(target, other)


@memory(
    'the name of the only KIND[ generated from "prefix"][ in namespace "namespace"]'
    '[ owned by OBJECT] is remembered as "name"',
    defines="name",
    example='the name of the only ReplicaSet owned by Deployment "web" is remembered as "set"',
)
def remember_name(
    scenario: Scenario,
    kind: str,
    name: str,
    prefix: str | None = None,
    namespace: str | None = None,
    target: Target | None = None,
) -> None:
    """Waits until there is just one. `generated from` means its `generateName`."""
    scenario.variables[name] = scenario.name_of_only(
        kind, prefix=prefix, namespace=namespace, owner=target
    )
