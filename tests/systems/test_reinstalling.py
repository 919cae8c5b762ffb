"""What a later run does with a system that it finds on a kept cluster."""

import pytest
from systems.bench import IDLE, IMAGE

from gherkube.errors import SetupError


def test_only_a_change_of_code_restarts_it(bench):
    code = bench.directory / "code.txt"
    code.write_text("one")
    images = {IMAGE: {"command": ["sh", "-c"], "sources": ["*.txt"]}}
    script = f"echo $(cat code.txt) started; {IDLE}"
    system = bench.install(bench.workload(script), images=images, ready={"log": "started"})
    system.stop()
    system.restore()
    pods = bench.pods()
    bench.install()
    assert bench.pods() == pods
    code.write_text("two")
    bench.install()
    assert list(bench.pods().values()) == ["two started\n"]


def test_dropped_objects_go_and_immutable_fields_change_even_after_a_refusal(bench):
    workload = bench.workload()
    bench.install(workload, bench.workload(name="old"), bench.object("ConfigMap", "old"))
    with pytest.raises(SetupError, match=r'ConfigMap "bad" was refused.*dtaa'):
        bench.install(
            bench.object("ConfigMap", "half"), bench.object("ConfigMap", "bad", dtaa={}), workload
        )
    workload["spec"]["selector"]["matchLabels"]["app"] = "relabelled"
    bench.install(workload, bench.object("ConfigMap", "new"))
    maps = {each["metadata"]["name"] for each in bench.get("configmaps")["items"]}
    assert maps - {"kube-root-ca.crt"} == {"new"}
    assert bench.get("apps/deployments/old") is None
    assert [pod["metadata"]["labels"]["app"] for pod in bench.get("pods")["items"]] == [
        "relabelled"
    ]


def test_what_a_scenario_deleted_changed_or_added_is_undone(bench, capfd):
    names = ("deleted", "changed", "added")
    bench.install(bench.workload(), *(bench.object("ConfigMap", n, data={"a": "1"}) for n in names))
    bench.send("DELETE", "configmaps/deleted")
    bench.send("PATCH", "configmaps/changed", {"data": {"a": "2"}})
    bench.send("PATCH", "configmaps/added", {"data": {"b": "2"}})
    bench.install()
    assert 'ConfigMap "deleted" was changed or deleted in the cluster' in capfd.readouterr().err
    assert [bench.get(f"configmaps/{name}")["data"] for name in names] == [{"a": "1"}] * 3


def test_a_system_that_a_killed_run_left_stopped_is_started(bench):
    bench.install(bench.workload()).stop()
    bench.install()
    assert len(bench.pods()) == 1


def test_it_is_shared_with_another_run_but_not_reinstalled_under_it(bench):
    bench.install(bench.workload())
    pods = bench.pods()
    bench.begin_run(ending_others=False).ensure_installed()
    bench.describe(bench.workload(f"echo edited; {IDLE}"))
    with pytest.raises(SetupError, match="another run is using it"):
        bench.begin_run(ending_others=False).ensure_installed()
    assert bench.pods() == pods
    bench.install()
    assert not bench.pods().keys() & pods.keys()
