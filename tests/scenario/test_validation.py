import pytest

from gherkube import FieldPath, InputError
from gherkube.checks.fields import field_absent


def crd(group, field):
    spec = {"type": "object", "properties": {field: {"type": "string"}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"bolts.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Bolt", "plural": "bolts"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def test_python_checks_follow_a_crd_that_changes(scenario):
    group = f"{scenario.id}.example.com"
    scenario.apply(crd(group, "old"))
    scenario.apply({"apiVersion": f"{group}/v1", "kind": "Bolt", "metadata": {"name": "a"}})
    bolt, check = scenario.target("Bolt", "a"), field_absent(FieldPath(".spec.new"))
    with pytest.raises(InputError, match=r"A Bolt has no field \.spec\.new"):
        scenario.expect(bolt, check)
    scenario.apply(crd(group, "new"))
    scenario.expect(bolt, check)
