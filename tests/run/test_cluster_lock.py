import itertools
import threading

import pytest

from gherkube.files import ClusterFiles
from gherkube.run.cluster_lock import lock_cluster


def enter_in_thread(files, *, exclusive):
    entered = threading.Event()

    def enter():
        with lock_cluster(files, exclusive=exclusive):
            entered.set()

    threading.Thread(target=enter, daemon=True).start()
    return entered


def test_scenarios_that_are_not_exclusive_share_the_lock(tmp_path):
    files = ClusterFiles(tmp_path)
    with lock_cluster(files, exclusive=False):
        assert enter_in_thread(files, exclusive=False).wait(30)


@pytest.mark.parametrize(("first", "second"), [(True, False), (False, True), (True, True)])
def test_an_exclusive_holder_waits_and_is_waited_for(tmp_path, first, second):
    files = ClusterFiles(tmp_path)
    with lock_cluster(files, exclusive=first):
        entered = enter_in_thread(files, exclusive=second)
        assert not entered.wait(0.05)
    assert entered.wait(30)


def test_an_exclusive_scenario_overlaps_no_other(demo):
    scenarios = [
        f"""
        {"@exclusive" if number % 3 == 0 else ""}
        Scenario: {number}
          Then for 0.3 seconds, ConfigMap "none" does not exist
        """
        for number in range(9)
    ]
    ran = demo.run_text("Feature: f\n" + "".join(scenarios), "-n", "2")
    assert ran.status == 0, ran.output
    spans = {
        int(name): (step["started"], step["started"] + step["seconds"])
        for name, result in ran.scenarios.items()
        for step in result["steps"]
    }
    overlapping = {
        number
        for a, b in itertools.combinations(spans, 2)
        if spans[a][0] < spans[b][1] and spans[b][0] < spans[a][1]
        for number in (a, b)
    }
    assert len(spans) == 9
    assert not overlapping & {0, 3, 6}


def test_scenarios_that_are_not_exclusive_run_side_by_side(demo, tmp_path):
    scenarios = [
        f'''
        Scenario: {own}
          Then the script runs:
            """
            touch {tmp_path / own}; until [ -e {tmp_path / other} ]; do sleep 0.02; done
            """
        '''
        for own, other in ("ab", "ba")
    ]
    ran = demo.run_text("Feature: f\n" + "".join(scenarios), "-n", "2")
    assert [result["status"] for result in ran.scenarios.values()] == ["passed"] * 2, ran.output
