"""`parallel` and `parallelClusters`."""

import pytest

from gherkube.errors import Location
from gherkube.plugin.parallel.schedule import Schedule
from gherkube.plugin.traits import Traits
from gherkube.report.record import load

INSTALLED = 'Given system "demo" is installed\n'


def script(text):
    return f'When the script runs:\n"""\n{text}\n"""\n'


def meets(me, other):
    """Passes only while the other scenario is running."""
    return script(f"touch {me}; until [ -e {other} ]; do sleep 0.02; done")


def logs(name):
    return script(f'echo "{name} began" >> log; sleep 0.05; echo "{name} ended" >> log')


def feature(**bodies):
    return "Feature: f\n" + "".join(
        f"{'@exclusive' * name.startswith('alone')}\nScenario: {name}\n{body}"
        for name, body in bodies.items()
    )


def statuses(ran):
    return {name: result["status"] for name, result in ran.scenarios.items()}


def run_logging(suite, tmp_path, text, *arguments):
    (tmp_path / "a.feature").write_text(text)
    ran = suite.run(tmp_path / "a.feature", *arguments)
    assert ran.status == 0, ran.output
    return (tmp_path / "log").read_text().splitlines()


def test_scenarios_overlap_but_one_that_runs_alone_does_not(demo, tmp_path):
    text = feature(
        alone=logs("alone"), a=meets("a", "b") + logs("a"), b=meets("b", "a") + logs("b")
    )
    lines = run_logging(demo, tmp_path, text, "--parallel=3")
    assert len(lines) == 6
    assert lines[4:] == ["alone began", "alone ended"]


@pytest.mark.parametrize("arguments", [[], ["--parallel=3", "--pause-on-failure"]], ids=str)
def test_otherwise_they_run_one_at_a_time_in_file_order(demo, tmp_path, arguments):
    text = feature(a=logs("a"), alone=logs("alone"), b=logs("b"))
    assert run_logging(demo, tmp_path, text, *arguments) == [
        f"{name} {what}" for name in ("a", "alone", "b") for what in ("began", "ended")
    ]


def test_each_outcome_reaches_the_terminal_and_the_reports(demo, tmp_path):
    (tmp_path / "conftest.py").write_text(
        """
import warnings, pytest
from pytest_bdd import given

@pytest.fixture(scope="session")
def broken():
    yield
    raise ValueError("it would not end")

@given("a noisy step")
def _(broken):
    print("said by the step")
    warnings.warn("warned by the step")
    assert 1 == 2
"""
    )
    (tmp_path / "test_plain.py").write_text("def test_plain(): assert True")
    secret = "kubectl create secret generic s --from-literal=k=sw0rd-$((6*7))-fish"
    text = feature(
        passes=script("true"),
        noisy="Given a noisy step\n",
        leaks=script(f"{secret}; echo sw0rd-$((6*7))-fish; false"),
        flaky=script("[ -e tried ] || { touch tried; false; }"),
    )
    (tmp_path / "a.feature").write_text(f"{text}@skip\nScenario: skips\n{script('true')}")
    ran = demo.run(tmp_path, "--parallel=3", "--reruns=1", f"--confcutdir={tmp_path}")
    assert ran.status == 1, ran.output
    assert statuses(ran) == {
        "passes": "passed",
        "noisy": "failed",
        "leaks": "failed",
        "flaky": "flaky",
        "skips": "skipped",
        "test_plain": "passed",
    }
    for words in ("said by the step", "warned by the step", "clean-up failed: it would not end"):
        assert words in ran.output
    assert "<secret: 13 bytes" in ran.output
    assert "sw0rd-42-fish" not in ran.output + (ran.report / "results.jsonl").read_text()


def test_no_scenario_begins_after_the_first_failure_with_x(demo):
    text = feature(fails=script("false"), alone=script("true"))
    ran = demo.run_text(text, "--parallel=2", "-x")
    assert (ran.status, statuses(ran)) == (1, {"fails": "failed", "alone": "not run"})


def test_a_plugin_in_a_worker_can_end_the_run(demo):
    text = feature(slow=script("sleep 0.2"), alone=script("true"))
    ran = demo.run_text(text, "--parallel=2", "--session-timeout=0.1")
    assert (ran.status, statuses(ran)) == (1, {"slow": "passed", "alone": "not run"})


def test_a_worker_that_ends_quietly_is_missed_though_its_fork_lives(demo, tmp_path):
    (tmp_path / "conftest.py").write_text(
        f"""
import os, time
from pytest_bdd import given

def pytest_runtest_logreport(report):
    if report.failed:
        open("{tmp_path}/missed", "w").close()

@given("the worker leaves")
def _():
    if not os.fork():
        os.closerange(1, 3)
        while not os.path.exists("{tmp_path}/missed"):
            time.sleep(0.05)
    os._exit(0)
"""
    )
    text = feature(leaves="Given the worker leaves\n", alone=script("true"))
    (tmp_path / "a.feature").write_text(text)
    ran = demo.run(tmp_path, "--parallel=2", f"--confcutdir={tmp_path}")
    assert statuses(ran) == {"leaves": "failed", "alone": "passed"}
    assert "A worker ended early, with status 0." in ran.output


@pytest.mark.cluster
def test_scenarios_that_run_alone_get_a_further_cluster(suite, tmp_path):
    config = suite.with_demo().directory / "gherkube.yaml"
    prepare = "prepare: [sh, -c, 'echo >> prepared']\n        command:"
    config.write_text(
        "parallel: 2\nparallelClusters: 2\n" + config.read_text().replace("command:", prepare)
    )
    others = {f"alone{number}": INSTALLED for number in range(8)}
    first, last = INSTALLED + meets("a", "b"), INSTALLED + meets("b", "a") + script("false")
    suite.write("features/a.feature", feature(alone_first=first, **others, alone_last=last))
    (temporary := tmp_path / "tmp").mkdir()
    ran = suite.run(env={"TMPDIR": str(temporary)})
    assert [name for name, status in statuses(ran).items() if status != "passed"] == ["alone_last"]
    assert "false" in ran.scenarios["alone_last"]["steps"][-1]["docstring"]
    assert ran.scenarios["alone_last"]["steps"][-1]["status"] == "failed"
    assert (suite.directory / "prepared").read_text() == "\n"
    assert any((ran.report / "cluster-logs" / "cluster-2").iterdir())
    assert [system.name for system in load(ran.report).environment.systems] == ["demo"]
    assert not list(temporary.glob("gherkube-*"))


@pytest.mark.parametrize("flag", ["--parallel=0", "--parallel=auto", "--parallel-clusters=17"])
def test_a_bad_count_is_refused(suite, flag):
    ran = suite.run_text(feature(a=script("true")), flag)
    assert ran.status == 2
    assert f"{flag.partition('=')[0]} takes a count from 1 to" in ran.output


def scenario(*systems, alone=False):
    return Traits(at=Location(None), systems=list(systems), exclusive=alone)


def test_workers_spread_over_the_systems_and_stay_with_them():
    schedule = Schedule([*[scenario("a")] * 3, *[scenario("b")] * 2])
    taken = [schedule.take_overlapping(worker) for worker in "xyyyxx"]
    assert taken == [0, 3, 4, 1, 2, None]


def test_a_copy_of_the_cluster_takes_the_largest_group_that_runs_alone():
    schedule = Schedule([scenario(name, alone=True) for name in "abcb"])
    taken = [schedule.take_alone(on_copy=is_copy) for is_copy in (True, False, True, True, False)]
    assert taken == [1, 2, 3, 0, None]
