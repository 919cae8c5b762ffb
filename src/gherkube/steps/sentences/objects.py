"""Creating and deleting objects."""

from gherkube.documents.manifests import Manifest
from gherkube.errors import InputError
from gherkube.kube.objects import Object
from gherkube.scenario.actions.objects import for_each
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import action

_SETTINGS = '''
"""
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {mode: slow}
"""'''


@action("resources are (verb=applied|created):", example=f"resources are applied:{_SETTINGS}")
def write_resources(scenario: Scenario, verb: str, manifests: list[Manifest]) -> None:
    """`applied` is a forced server-side apply; `created` fails if the object exists."""
    for_each(manifests, scenario.apply if verb == "applied" else scenario.create)


@action(
    'file "file" is (verb=applied|created|patched|deleted)',
    reads_file="manifests",
    example='file "settings.yaml" is applied',
)
def write_file(scenario: Scenario, file: str, verb: str) -> None:
    """A file, directory or glob, relative to the feature file. `patched` sends merge patches."""

    def patch(obj: Object) -> None:
        scenario.patch(scenario.target_of(obj), obj)

    def delete(obj: Object) -> None:
        scenario.delete(scenario.target_of(obj))

    manifests = scenario.read(file)
    if verb == "deleted":
        for_each(reversed(manifests), delete)
    elif verb == "patched":
        for_each(manifests, patch)
    else:
        write_resources(scenario, verb, manifests)


@action("OBJECT is recreated with:", example=f'ConfigMap "settings" is recreated with:{_SETTINGS}')
def recreate(scenario: Scenario, target: Target, manifests: list[Manifest]) -> None:
    """Deletes the object, awaits its absence, and creates it from a whole manifest."""
    if len(manifests) > 1:
        raise InputError("One object is recreated from one manifest.", at=manifests[1].at)
    for_each(manifests, lambda obj: scenario.recreate(target, obj))


@action("OBJECT is deleted", example='ConfigMap "settings" is deleted')
def delete(scenario: Scenario, target: Target) -> None:
    """Sends the request, and does not wait for the object to go."""
    scenario.delete(target)
