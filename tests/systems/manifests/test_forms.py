"""Forms are read with their faults."""

import pytest
from kit import TESTS

from gherkube.config.loading import load_config
from gherkube.errors import InputError
from gherkube.rbac.grants import grants_to
from gherkube.rbac.permissions import Permission
from gherkube.systems.manifests.forms import read_form, with_bundles_unpacked
from gherkube.systems.runtime.pods import accounts_of

WATCH_SCOPES = Permission("watch", "kollect.dev", "kollectclusterscopes")


@pytest.fixture(scope="module")
def config():
    return load_config(TESTS.parent / "gherkube.yaml")


@pytest.mark.parametrize(
    ("fault", "namespaces"),
    [
        (None, {None: [None], "chart": [None], "tenant-chart": [], "bundle": [None]}),
        ("rbac-without-watch", {None: [], "bundle": [None]}),
        ("bundle-rbac-drift", {None: [None], "chart": [None], "bundle": []}),
        ("tenant-role-widened", {None: [None], "tenant-chart": ["team"]}),
    ],
)
def test_a_fault_changes_only_the_form_that_it_names(config, fault, namespaces):
    seeded = config.systems["clusterscope"].faults.get(fault)
    for form, expected in namespaces.items():
        objects = with_bundles_unpacked(read_form("clusterscope", form, config, seeded))
        found = grants_to(accounts_of(objects), WATCH_SCOPES, objects)
        assert [grant.namespace for grant in found] == expected, form


def test_a_fault_cannot_name_an_unknown_form(suite):
    file = suite.write(
        "gherkube.yaml",
        """
        systems:
          app:
            install: [manifests: app.yaml]
            faults:
              drift: {patch: [{form: chart, kind: Role, with: {rules: []}}]}
        """,
    )
    with pytest.raises(InputError, match='patches the form "chart"'):
        load_config(file)
