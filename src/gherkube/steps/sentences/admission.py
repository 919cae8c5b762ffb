"""Admission."""

from gherkube.documents.manifests import Manifest
from gherkube.scenario.scenario import Scenario
from gherkube.steps.definition import trial

_CONFIG_MAP = '\n"""\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}}}\n"""'


@trial(
    'applying this is rejected with "fragment":',
    takes_window=True,
    example='applying this is rejected with "Invalid value":' + _CONFIG_MAP.format("Bad_Name"),
)
def rejected(scenario: Scenario, fragment: str, manifests: list[Manifest]) -> None:
    """Each object is tried by dry run until the time-out. A breakdown counts only if named."""
    scenario.expect_rejected([manifest.obj for manifest in manifests], fragment)


@trial(
    "applying this is accepted:",
    takes_window=True,
    example="applying this is accepted:" + _CONFIG_MAP.format("good-name"),
)
def accepted(scenario: Scenario, manifests: list[Manifest]) -> None:
    """Each object is tried by dry run until the time-out."""
    scenario.expect_accepted([manifest.obj for manifest in manifests])
