"""Manifests that kubectl takes, and server-side apply does not."""

import pytest

from gherkube.config.model import Variation
from gherkube.errors import SetupError

TEXT = {"type": "string"}
FIELDS = {"a": TEXT, "b": TEXT, "map": {"type": "object", "properties": {"x": TEXT}}}
SCHEMA = {"type": "object", "properties": {"spec": {"type": "object", "properties": FIELDS}}}


def test_a_null_is_pruned_and_dropped_fields_go_whichever_way_they_came(sample):
    for spec in (
        {"a": "1", "b": "1", "map": None},
        {"a": "2", "map": {"x": "2"}},
        {"b": "3", "map": None},
        {"a": "4", "unknown": None},
    ):
        sample.install(sample.crd("Own", SCHEMA), sample.custom("Own", "o", spec=spec))
        assert sample.get("own/owns/o")["spec"] == {k: v for k, v in spec.items() if v}
    with pytest.raises(SetupError, match="typo"):
        sample.install(
            sample.crd("Own", SCHEMA), sample.custom("Own", "o", spec={"map": None, "typo": "1"})
        )


def test_a_list_may_repeat_a_key_also_when_a_scenario_changes_it(sample):
    def container():
        spec = sample.get("apps/deployments/manager")["spec"]["template"]["spec"]["containers"][0]
        return [e["value"] for e in spec["env"]], [port["name"] for port in spec["ports"]]

    env = [{"name": "A", "value": value} for value in "12"]
    ports = [{"name": name, "containerPort": 80} for name in ("web", "metrics")]
    system = sample.install(sample.workload(env=env, ports=ports), images={})
    assert container() == (["1", "2"], ["web", "metrics"])
    system.stop()
    system.reconfigure(Variation(env={"B": "3"}))
    assert container() == (["1", "2", "3"], ["web", "metrics"])
    system.restore()
    assert container() == (["1", "2"], ["web", "metrics"])


def test_an_exported_object_and_a_generated_name(sample):
    exported, nameless = sample.object("Secret", "s"), sample.object("Secret", None)
    written = [{"manager": "kubectl", "operation": "Update"}]
    exported["metadata"] |= {"resourceVersion": "7", "uid": "elsewhere", "managedFields": written}
    nameless["metadata"]["generateName"] = "t-"
    account = sample.object("ServiceAccount", "a", secrets=[None])
    for value in "ab":
        sample.install(account, exported, nameless | {"stringData": {"a": value}})
        assert [name[:2] for name in sample.names("secrets")] == ["s", "t-"]


def test_a_custom_resource_does_not_wait_for_pods_that_may_need_it(sample):
    objects = sample.crd("Own"), sample.custom("Own", "config"), sample.workload()
    with pytest.raises(SetupError, match="startTimeout"):
        sample.install(*objects, ready={"log": "never"}, startTimeout="0.001s")
    assert sample.names("own/owns") == ["config"]
