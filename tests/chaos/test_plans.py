"""Which plans come of a clean run, and in which order, without a cluster."""

from dataclasses import replace

import pytest

from gherkube.chaos.observation import Edit, Name, Observation, Snapshot, SystemWrite
from gherkube.chaos.plans import likeliest_first, plans_of
from gherkube.errors import InputError
from gherkube.steps.ordinals import ordinal, read_ordinal

KEY, MAP, WIDGET = Name("Secret", "key"), Name("ConfigMap", "web"), Name("Widget", "web")
ROLES = ["action", "action", "check", "action", "check"]


def write(step, verb, about, change):
    return SystemWrite("demo", step, verb, about, False, change)


def edit(step, change, *path):
    return Edit(step, WIDGET, "widgets", change, frozenset([path]))


def plans(pattern, writes, edits=(), lasting=(), stale=(), roles=ROLES):
    snapshot = Snapshot({name: {} for name in lasting})
    by_system = [{"demo": value} for value in ({"widgets"}, set(stale), 0)]
    seen = Observation(snapshot, set(), writes, list(edits), *by_system)
    return [plan for plan in plans_of(seen, roles, range(10, 15)) if plan.pattern == pattern]


def steps(found):
    return [text for plan in found for _, text in plan.added]


def test_a_kill_counts_changes_and_a_failure_counts_requests():
    writes = [write(1, "patch", MAP, change) for change in ("creates", None, "updates", "updates")]
    assert steps(plans("kill", writes)) == [
        'system "demo" will be killed after it creates ConfigMap "web"',
        'system "demo" will be killed after it updates ConfigMap "web"',
        'system "demo" will be killed after it updates ConfigMap "web" for the 2nd time',
    ]
    assert [text.split()[1] for text in steps(plans("fail", writes))] == ["next", "3rd"]


def test_writes_are_counted_from_the_step_that_they_answer_and_not_at_start_up():
    found = plans("kill", [write(step, "update", MAP, "updates") for step in (0, 1, 3)])
    assert [plan.step for plan in found] == [1, 3]
    assert len(set(steps(found))) == 1


def test_a_generated_name_is_counted_among_all_of_its_kind():
    writes = [write(1, "create", name, "creates") for name in (MAP, Name("ConfigMap", None))]
    assert steps(plans("kill", writes))[1].endswith("creates any ConfigMap for the 2nd time")


def coalesced(*edits, roles=ROLES):
    writes = [write(step, "update", MAP, "updates") for step in (1, 3)]
    return [plan for plan in plans("coalesce", writes, edits, roles=roles) if plan.dropped]


def test_two_edits_are_coalesced_only_if_the_second_undoes_the_first():
    size = edit(1, "updates", "spec", "size")
    (plan,) = coalesced(size, edit(3, "updates", "spec"))
    assert ([at for at, _ in plan.added], plan.dropped) == ([1, 4], {2})
    assert not plan.hides_deletion
    assert coalesced(edit(1, "deletes"), edit(3, "creates"))[0].hides_deletion
    assert not coalesced(size, edit(3, "updates", "spec", "text"))
    assert not coalesced(replace(edit(1, "deletes"), has_finalizer=True), edit(3, "creates"))
    assert not coalesced(edit(1, "creates"), edit(3, "deletes"))
    remembers = [role.replace("check", "memory") for role in ROLES]
    assert not coalesced(size, edit(3, "updates", "spec"), roles=remembers)


def test_a_stale_view_needs_a_client_that_accepts_one_and_an_object_that_came_back():
    writes = [write(1, "delete", MAP, "deletes"), write(3, "create", MAP, "creates")]
    assert steps(plans("stale", writes, lasting=[MAP], stale=["widgets"])) == [
        'a stale view will be kept from before the next "delete" request of system "demo" for '
        'ConfigMap "web"',
        'system "demo" is restarted on the stale view',
    ]
    with_cause = plans("stale", writes, [edit(1, "updates")], lasting=[MAP], stale=["widgets"])
    assert [text.partition(" kept")[0] for text in steps(with_cause)[::2]] == [
        "a stale view will be",
        "a stale view of Widget will be",
        "a stale view of Widget is",
    ]
    assert not plans("stale", writes, lasting=[MAP])
    assert not plans("stale", writes, stale=["widgets"])


def test_each_different_fault_comes_before_the_same_one_in_another_scenario():
    writes = [write(1, "create", name, "creates") for name in (MAP, KEY, WIDGET)]
    pairs = [(scenario, plan) for scenario in "ab" for plan in plans("kill", writes)]
    order = [(scenario, plan.about) for scenario, plan in likeliest_first(pairs)]
    assert order[:4] == [("a", KEY), ("a", MAP), ("b", KEY), ("b", MAP)]


def test_ordinals():
    assert [ordinal(n) for n in (1, 2, 3, 11, 21)] == ["next", "2nd", "3rd", "11th", "21st"]
    assert all(read_ordinal(ordinal(n)) == n for n in range(1, 30))
    with pytest.raises(InputError, match="Write next, 2nd"):
        read_ordinal("0th")
