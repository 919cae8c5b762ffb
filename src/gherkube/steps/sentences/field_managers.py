"""Who owns a field, and applies that respect it."""

from contextlib import suppress

from gherkube.checks import field_managers
from gherkube.checks.paths import FieldPath
from gherkube.checks.segments import format_path
from gherkube.documents.manifests import Manifest
from gherkube.errors import Inconclusive
from gherkube.kube.objects import Object, title_of
from gherkube.scenario.near_misses import NEAR_MISS, has_manager, near_manager
from gherkube.scenario.scenario import Scenario
from gherkube.scenario.target import Target
from gherkube.steps.definition import action, check, trial

_OWNER = 'owned by manager "manager"[ with operation "operation"]'
_CONFIG_MAP = (
    '\n"""\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: web}}\ndata: {{{}: mine}}\n"""'
)


@check(
    f'SUBJECT field "path" is {_OWNER}',
    example='ConfigMap "web" field ".data.text" is owned by manager "widgets" '
    'with operation "Apply"',
)
def owned(
    scenario: Scenario, target: Target, path: str, manager: str, operation: str | None = None
) -> None:
    """Others may share it. Of a map or list, the manager must own every part that anyone does."""
    field = FieldPath(path)
    expectation = field_managers.owned_by(field, manager, operation)
    _note_owners(scenario, scenario.expect(target, expectation), field)


@check(
    f'SUBJECT field "path" is not {_OWNER}',
    example='ConfigMap "web" field ".data.text" is not owned by manager "kubectl"',
)
def not_owned(
    scenario: Scenario, target: Target, path: str, manager: str, operation: str | None = None
) -> None:
    """Nor any part of it. The field must exist."""
    field = FieldPath(path)
    expectation = field_managers.not_owned_by(field, manager, operation)
    objects = scenario.expect(target, expectation)
    _note_owners(scenario, objects, field)
    misses = (near_manager(obj, field, manager, operation) for obj in objects)
    if near := next(filter(None, misses), None):
        # A manager that has lost its last field is no longer listed, but its name was right.
        with suppress(Inconclusive):
            if not any(has_manager(version, manager) for version in scenario.versions(target)):
                scenario.warn(NEAR_MISS, near)


@action(
    "resources are applied without force:",
    example="resources are applied without force:" + _CONFIG_MAP.format("extra"),
)
def apply_unforced(scenario: Scenario, manifests: list[Manifest]) -> None:
    """Fails if it would change a field that another manager owns."""
    scenario.apply_all(manifests, force=False)


@trial(
    'applying this without force is rejected with "fragment":',
    takes_window=True,
    example='applying this without force is rejected with "conflict":' + _CONFIG_MAP.format("text"),
)
def rejected_unforced(scenario: Scenario, fragment: str, manifests: list[Manifest]) -> None:
    """Each object is tried by dry run until the time-out."""
    scenario.expect_rejected([manifest.obj for manifest in manifests], fragment, force=False)


def _note_owners(scenario: Scenario, objects: list[Object], field: FieldPath) -> None:
    for obj in objects:
        for path, _ in field.locate(obj):
            owners = field_managers.describe_owners(obj, path)
            scenario.note(f"{title_of(obj)} {format_path(path)} is owned by {owners}")
