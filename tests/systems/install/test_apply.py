"""What a later run does with a system that it finds on a kept cluster."""

import pytest
from systems.helpers import IDLE, IMAGE

from gherkube.config.model import Variation
from gherkube.errors import SetupError


def test_only_a_change_of_code_restarts_it(sample):
    code = sample.directory / "code.txt"
    code.write_text("one")
    images = {IMAGE: {"command": ["sh", "-c"], "sources": ["*.txt"]}}
    script = f"echo $(cat code.txt) started; {IDLE}"
    system = sample.install(sample.workload(script), images=images, ready={"log": "started"})
    system.stop()
    system.restore()
    pods = sample.pods()
    sample.install()
    assert sample.pods() == pods
    code.write_text("two")
    sample.install()
    assert list(sample.pods().values()) == ["two started\n"]


def test_dropped_objects_go_and_immutable_fields_change_even_after_a_refusal(sample):
    workload = sample.workload()
    sample.install(workload, sample.workload(name="old"), sample.object("ConfigMap", "old"))
    with pytest.raises(SetupError, match=r'ConfigMap "bad" was refused.*dtaa'):
        sample.install(
            sample.object("ConfigMap", "half"), sample.object("ConfigMap", "bad", dtaa={}), workload
        )
    workload["spec"]["selector"]["matchLabels"]["app"] = "relabelled"
    sample.install(workload, sample.object("ConfigMap", "new"))
    maps = {each["metadata"]["name"] for each in sample.get("configmaps")["items"]}
    assert maps - {"kube-root-ca.crt"} == {"new"}
    assert sample.get("apps/deployments/old") is None
    assert [pod["metadata"]["labels"]["app"] for pod in sample.get("pods")["items"]] == [
        "relabelled"
    ]


def test_what_a_scenario_deleted_changed_or_added_is_undone(sample, capfd):
    names = ("deleted", "changed", "added")
    sample.install(
        sample.workload(), *(sample.object("ConfigMap", n, data={"a": "1"}) for n in names)
    )
    sample.send("DELETE", "configmaps/deleted")
    sample.send("PATCH", "configmaps/changed", {"data": {"a": "2"}})
    sample.send("PATCH", "configmaps/added", {"data": {"b": "2"}})
    sample.install()
    assert 'ConfigMap "deleted" was changed or deleted in the cluster' in capfd.readouterr().err
    assert [sample.get(f"configmaps/{name}")["data"] for name in names] == [{"a": "1"}] * 3


def test_a_system_that_a_killed_run_left_stopped_is_started(sample):
    sample.install(sample.workload()).stop()
    sample.install()
    assert len(sample.pods()) == 1


def test_it_is_shared_with_another_run_but_not_reinstalled_under_it(sample):
    sample.install(sample.workload())
    pods = sample.pods()
    sample.begin_run(ending_others=False).ensure_installed()
    sample.write_config(sample.workload(f"echo edited; {IDLE}"))
    with pytest.raises(SetupError, match="another run is using it"):
        sample.begin_run(ending_others=False).ensure_installed()
    assert sample.pods() == pods
    sample.install()
    assert not sample.pods().keys() & pods.keys()


def crd_of(group, scope):
    schema = {"openAPIV3Schema": {"type": "object"}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"things.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": "Thing", "plural": "things"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


def test_a_crd_is_never_recreated_so_its_custom_resources_survive(sample):
    group = f"{sample.name}.example.com"
    api = sample.install(crd_of(group, "Namespaced")).session.api
    ref, thing = api.locate(sample.object("Thing", "precious", f"{group}/v1"), "default")
    created = api.create(ref, thing)
    with pytest.raises(SetupError) as raised:
        sample.install(crd_of(group, "Cluster"))
    message = str(raised.value)
    assert f'CustomResourceDefinition "things.{group}" was refused' in message
    assert "field is immutable" in message
    assert "would delete all its custom resources. Undo the change" in message
    system = sample.install(crd_of(group, "Namespaced"))
    assert system.session.api.get(ref) == created
    assert system.uninstall() == []


def test_a_claim_is_never_recreated(sample):
    def claim(mode):
        spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Mi"}}}
        return sample.object("PersistentVolumeClaim", "data", spec=spec)

    sample.install(claim("ReadWriteOnce"))
    uid = sample.get("persistentvolumeclaims/data")["metadata"]["uid"]
    with pytest.raises(SetupError, match="would delete its volume"):
        sample.install(claim("ReadWriteMany"))
    assert sample.get("persistentvolumeclaims/data")["metadata"]["uid"] == uid


def test_an_invalid_manifest_does_not_delete_the_working_object(sample):
    workload = sample.workload()
    sample.install(workload)
    uid = sample.get("apps/deployments/manager")["metadata"]["uid"]
    workload["spec"]["selector"]["matchLabels"]["app"] = "relabelled"
    workload["spec"]["minReadySeconds"] = -1
    with pytest.raises(SetupError, match=r'Deployment "manager" was refused.*minReadySeconds'):
        sample.install(workload)
    assert sample.get("apps/deployments/manager")["metadata"]["uid"] == uid


def test_a_fault_may_change_a_selector(sample):
    labels = {"app": "faulty"}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}}
    fault = Variation.model_validate({"patch": [{"kind": "Deployment", "with": {"spec": spec}}]})
    system = sample.install(sample.workload())
    for variation, label in ((fault, "faulty"), (None, "manager")):
        system.reinstall(variation)
        assert [pod["metadata"]["labels"]["app"] for pod in sample.get("pods")["items"]] == [label]
