"""Verdicts stay right when the connection to a real API server misbehaves."""

import threading
from pathlib import Path

import pytest
from kube.proxy import Proxy, run_through

from gherkube import CheckFailed, FieldPath, Inconclusive, Scenario, Target
from gherkube.checks.fields import field_is
from gherkube.errors import Location
from gherkube.kube import api, feed
from gherkube.kube.api import Api
from gherkube.kube.client import Client, Unreachable
from gherkube.kube.objects import resource_version_of
from gherkube.scenario import waits
from gherkube.scenario.state import open_scenario

MAP = Target("ConfigMap", "map")
WATCH = ("GET", "watch=true")


def config_map(name):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}


def note_is(value):
    return field_is(FieldPath(".metadata.annotations.note"), value)


@pytest.fixture
def proxy(cluster):
    made = Proxy(cluster.client)
    yield made
    made.close()


@pytest.fixture
def state(proxy, tmp_path):
    """A scenario's state, which reaches the cluster through the proxy."""
    run = run_through(proxy, tmp_path)
    with open_scenario(run, Location(Path(__file__))) as opened:
        yield opened
        proxy.faults.clear()
        proxy.watches_flow.set()
    run.close()


@pytest.fixture
def scenario(state):
    """Has annotated a ConfigMap."""
    scenario, session = Scenario(state), state.run.session
    scenario.apply(config_map("map"))
    scenario.annotate(MAP, {"note": "mine"})
    with scenario.during(0.01):
        scenario.expect_preserved(MAP)
    # A fault is for a watch that is under way; one that still replays can recover from a 410.
    ref = scenario.ref(MAP)
    written = resource_version_of(session.api.get(ref))
    versions = session.journal.watch(ref.kind).feed
    session.journal.wait(lambda: versions.resource_version >= written, 30)
    return scenario


@pytest.fixture
def meddle(cluster, scenario):
    """Writes the annotation past the proxy, as an operator would."""
    direct, ref = Api(cluster.client), scenario.ref(MAP)

    def write(*values):
        for value in values:
            direct.patch(ref, {"metadata": {"annotations": {"note": value}}})

    return write


def on_first_wait(state, monkeypatch, act):
    """Act once the harness has checked the present and begun to wait."""
    pause = state.waits.pause

    def pause_once(*arguments):
        monkeypatch.setattr(state.waits, "pause", pause)
        act()
        pause(*arguments)

    monkeypatch.setattr(state.waits, "pause", pause_once)


def assert_not_preserved(scenario):
    with scenario.during(0.01), pytest.raises(CheckFailed, match='expected "mine", found nothing'):
        scenario.expect_preserved(MAP)


def test_an_annotation_put_back_by_the_very_next_write_is_not_preserved(scenario, meddle):
    for _ in range(10):
        scenario.annotate(MAP, {"note": "mine"})
        meddle(None, "mine")
        assert_not_preserved(scenario)


def test_a_lagging_watch_is_awaited_before_the_verdict(proxy, scenario, meddle):
    proxy.watches_flow.clear()
    meddle(None, "mine")
    proxy.faults.append(
        ("GET", "fieldSelector", lambda: threading.Timer(0.2, proxy.watches_flow.set).start())
    )
    assert_not_preserved(scenario)


def test_a_dropped_watch_resumes_where_it_was(proxy, scenario, meddle):
    proxy.watches_flow.clear()
    proxy.drop_watches()
    meddle(None, "mine")
    proxy.faults += [(*WATCH, 503), (*WATCH, 429)]
    proxy.watches_flow.set()
    assert_not_preserved(scenario)
    assert not proxy.faults


def test_a_dropped_watch_that_missed_nothing_is_no_failure(proxy, state, scenario, monkeypatch):
    def watches():
        return sum("configmaps" in path and "watch=true" in path for _, path in proxy.requests)

    before = watches()
    on_first_wait(state, monkeypatch, proxy.drop_watches)
    with scenario.during(0.1):
        scenario.expect_preserved(MAP)
    scenario.annotate(MAP, {"note": "later"})  # which only a new watch can deliver
    with scenario.during(0.01):
        scenario.expect_preserved(MAP)
    assert watches() > before


def test_after_a_410_preserved_fails_and_eventually_goes_on(
    proxy, state, scenario, meddle, monkeypatch
):
    def lose(*values):
        proxy.watches_flow.clear()
        proxy.drop_watches()
        meddle(*values)
        proxy.faults += [(*WATCH, "expire"), ("GET", "resourceVersionMatch=Exact", 410)]
        proxy.watches_flow.set()

    lose(None, "mine")
    with scenario.during(0.01), pytest.raises(Inconclusive, match=r"has a gap.*410"):
        scenario.expect_preserved(MAP)

    on_first_wait(state, monkeypatch, lambda: lose("later"))
    scenario.expect(MAP, note_is("later"))

    on_first_wait(state, monkeypatch, lambda: lose(None, "later"))
    with scenario.during(0.05), pytest.raises(Inconclusive, match="has a gap"):
        scenario.expect(MAP, note_is("later"))


def test_a_watch_that_stays_silent_gives_no_pass_and_no_hang(
    proxy, state, scenario, meddle, monkeypatch
):
    monkeypatch.setattr(waits, "_CATCH_UP_SECONDS", 0.3)
    proxy.watches_flow.clear()
    meddle(None, "mine")
    with scenario.during(0.01), pytest.raises(Inconclusive, match="did not catch up"):
        scenario.expect_preserved(MAP)

    on_first_wait(state, monkeypatch, lambda: meddle("later"))
    with scenario.within(0.2):
        scenario.expect(MAP, note_is("later"))


def test_a_hot_loop_past_the_journals_limit_is_a_gap(state, scenario, meddle, monkeypatch):
    monkeypatch.setattr(feed, "SIZE_LIMIT", 10_000)
    meddle(*map(str, range(60)), "mine")
    kept = state.run.session.journal.watch(state.lookup.kind("cm")).feed
    last = int(scenario.get(MAP)["metadata"]["resourceVersion"])
    state.run.session.journal.wait(lambda: kept.resource_version >= last, 30)
    assert sum(entry.size for entry in kept.after(0)) <= 10_000
    with scenario.during(0.01), pytest.raises(Inconclusive, match="hot loop"):
        scenario.expect_preserved(MAP)


@pytest.mark.parametrize("status", [429, 500, 503])
def test_an_error_is_not_an_absence(proxy, scenario, status):
    proxy.faults += [("GET", "fieldSelector", status)] * 2
    with scenario.within(0.05), pytest.raises(CheckFailed, match="exists"):
        scenario.expect_absent(MAP)
    assert not proxy.faults


def test_a_throttled_write_is_sent_again_and_a_lost_one_is_not(proxy, scenario):
    generated = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"generateName": "g-", "labels": {"g": "g"}},
    }
    proxy.faults.append(("POST", "configmaps", 429))
    scenario.create(generated)
    proxy.faults.append(("POST", "configmaps", "lose the reply"))
    with pytest.raises(Unreachable, match="was not sent again"):
        scenario.create(generated)
    with scenario.during(0.05):
        scenario.expect_count(2, "ConfigMap", selector="g=g")


def test_a_server_error_is_no_rejection(proxy, scenario):
    proxy.faults += [("PATCH", "dryRun", 500)] * 200
    with scenario.within(0.05), pytest.raises(CheckFailed, match="meets a server error"):
        scenario.expect_rejected([config_map("other")], "denied")


def test_a_reply_that_never_comes_times_out(proxy, scenario, monkeypatch):
    monkeypatch.setitem(Client.request.__kwdefaults__, "timeout", 0.2)
    released = threading.Event()
    proxy.faults.append(("PATCH", "configmaps", released.wait))
    with pytest.raises(Unreachable, match="timed out"):
        scenario.label(MAP, {"a": "b"})
    proxy.faults.append(("GET", "fieldSelector", released.wait))
    scenario.expect(MAP, note_is("mine"))
    monkeypatch.undo()
    released.set()


def test_a_list_of_several_pages(proxy, scenario, monkeypatch):
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    for number in range(5):
        scenario.create(config_map(f"page-{number}"))
    proxy.faults.append(("GET", "continue=", 410))
    with scenario.during(0.01):
        scenario.expect_count(6, "ConfigMap", selector="gherkube/run")
    assert not proxy.faults


def test_a_wait_sends_no_more_requests_for_being_longer(proxy, scenario):
    counts = []
    for seconds in (0.1, 1.2):
        proxy.requests.clear()
        with scenario.within(seconds), pytest.raises(CheckFailed):
            scenario.expect(MAP, note_is("never"))
        counts.append(len(proxy.requests))
    assert counts[1] <= counts[0]


def test_history_outlives_a_restart_of_the_api_server(cluster, scenario, meddle):
    cluster.restart_api_server()
    with scenario.during(0.01):
        scenario.expect_preserved(MAP)
    meddle(None, "mine")
    assert_not_preserved(scenario)
