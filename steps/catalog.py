"""Sentences that fill the catalog fixture."""

from fixtures.catalog.bundles import CONTENTS, Release, bundle_manifests, cluster_catalog
from gherkube import InputError, Scenario, action
from gherkube.checks.conditions import has_condition

COLUMNS = ("package", "version", "channel", "replaces?", "contents")


@action(
    'ClusterCatalog "name" offers:',
    columns=COLUMNS,
    example="""ClusterCatalog "test-${ID}" offers:
  | package    | version | channel | replaces | contents              |
  | demo-${ID} | 1.0.0   | stable  |          | Deployment, ConfigMap |""",
)
def offer(scenario: Scenario, name: str, table: list[dict[str, str]]) -> None:
    """Creates the catalog and waits until it is served. Its objects' names end in ${ID}."""
    scenario.system("catalog")
    catalog = cluster_catalog(name, [_release(row, scenario.id) for row in table])
    scenario.apply(catalog)
    scenario.expect(scenario.target_of(catalog), has_condition("Serving", "True"))


def _release(row: dict[str, str], suffix: str) -> Release:
    contents = [word.strip() for word in row["contents"].split(",") if word.strip()]
    if unknown := [word for word in contents if word not in CONTENTS]:
        raise InputError(f'A bundle cannot hold "{unknown[0]}". Choose from {", ".join(CONTENTS)}.')
    return Release(
        package=row["package"],
        version=row["version"],
        channel=row["channel"],
        replaces=row.get("replaces", ""),
        manifests=bundle_manifests(row["package"], row["version"], contents, suffix),
    )
