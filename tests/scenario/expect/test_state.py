"""What the sentences in verdicts/ cannot show of reading objects from Python."""

import pytest

from gherkube import CheckFailed, Inconclusive, Target

MAP = Target("ConfigMap", "map")


def config_map(name, **data):
    metadata = {"name": name, "labels": {"app": "a"}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def test_find_gives_the_object_or_none(scenario):
    selected = scenario.target("ConfigMap", selector="app=a")
    assert (scenario.find(MAP), scenario.find(selected)) == (None, None)
    stored = scenario.create(config_map("map"))
    assert scenario.find(MAP) == scenario.find(selected) == stored
    scenario.create(config_map("other"))
    with pytest.raises(CheckFailed, match="could be any of map, other"):
        scenario.find(selected)


def test_versions_has_each_write_even_of_an_object_that_is_gone(scenario):
    for step in "abc":
        scenario.apply(config_map("map", step=step))
    assert [obj["data"]["step"] for obj in scenario.versions(MAP)] == ["a", "b", "c"]
    scenario.delete(MAP)
    assert len(scenario.versions(MAP)) == 3


def test_absent_now_does_not_wait(scenario):
    scenario.expect_absent(MAP, now=True)
    scenario.create(config_map("map"))
    with pytest.raises(CheckFailed, match="did not hold at the start"):
        scenario.expect_absent(MAP, now=True)


def test_only_missing_ok_lets_a_missing_object_be_deleted(scenario):
    scenario.delete(MAP, missing_ok=True)
    scenario.delete(scenario.target("ConfigMap", selector="app=a"), missing_ok=True)
    with scenario.within(0.01), pytest.raises(CheckFailed, match="does not exist"):
        scenario.delete(MAP)
    scenario.create(config_map("map"))
    scenario.delete(MAP, missing_ok=True)
    assert scenario.find(MAP) is None


def test_a_marked_reconcile_is_evidence_until_the_next_action(scenario):
    scenario.create(config_map("map"))
    scenario.mark_reconciled()
    scenario.require_evidence()
    scenario.annotate(MAP, {"a": "b"})
    with pytest.raises(Inconclusive, match="no reconcile was observed"):
        scenario.require_evidence()
