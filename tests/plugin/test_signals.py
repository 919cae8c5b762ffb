"""Signals and deaths. Every wait that they cut short would outlast the test's own time-out."""

import contextlib
import json
import os
import signal
import time

import psutil
import pytest

from gherkube.clusters import lifecycle

pytestmark = pytest.mark.cluster

ENDING_SECONDS = 100  # far below the waits that are cut short, and ample on a busy machine

HELD = '''
    Given resources are applied:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: held, finalizers: [example.com/never]}
      """
'''
STOPPED = """
    Given system "demo" is installed
    When system "demo" is stopped
"""
WAIT = 'Then ConfigMap "never" exists\n'


def script(text):
    return f'And the script runs:\n"""\n{text}\n"""\n'


def reach(mark, then=""):
    return script(f'{then and "sleep 900 &"}\necho "$NAMESPACE" > new.$$; mv new.$$ {mark}; {then}')


def feature(*bodies):
    return "@timeout:900s\nFeature: f\n" + "".join(
        f"Scenario: s{number}\n{body}" for number, body in enumerate(bodies)
    )


class Running:
    def __init__(self, suite, tmp_path, text, arguments):
        self.directory, self.temporary = tmp_path, tmp_path / "tmp"
        self.temporary.mkdir(exist_ok=True)
        (tmp_path / "a.feature").write_text(text)
        self.child = suite.spawn(
            "run",
            tmp_path / "a.feature",
            f"--report={tmp_path / 'report'}",
            *arguments,
            env={"TMPDIR": str(self.temporary)},
            start_new_session=True,
        )
        self.descendants = []

    def until(self, has_happened):
        while not has_happened():
            assert self.child.poll() is None, self.child.stdout.read()
            time.sleep(0.02)

    def reaches(self, mark):
        self.until((self.directory / mark).exists)
        return (self.directory / mark).read_text().strip()

    def send(self, number, *, keeps=False):
        """Ctrl-C goes to the whole group, as from a terminal; the others to the one process."""
        # A cluster to keep may have come up just before the signal.
        self.descendants = [] if keeps else psutil.Process(self.child.pid).children(recursive=True)
        (os.killpg if number == signal.SIGINT else os.kill)(self.child.pid, number)
        self.output = self.child.communicate(timeout=ENDING_SECONDS)[0]
        deadline = time.monotonic() + ENDING_SECONDS
        while self.survivors() and time.monotonic() < deadline:
            time.sleep(0.02)
        assert not self.survivors()

    def survivors(self):
        alive = []
        for process in self.descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    alive.append(process)
        return alive

    def interrupt(self, number, *, keeps=False):
        self.send(number, keeps=keeps)
        report = self.directory / "report"
        assert self.child.returncode == 130, self.output
        assert "Traceback" not in self.output
        end = json.loads((report / "results.jsonl").read_text().splitlines()[-1])
        assert end["exit_status"] == 130
        for name in ("junit.xml", "report.html", "summary.md"):
            assert "interrupted" in (report / name).read_text().lower(), name
        assert json.loads((report / "cucumber.json").read_text())
        assert {each.name.split("-")[0] for each in self.temporary.iterdir()} <= {"pytest"}


@pytest.fixture
def start(tmp_path):
    started = []

    def start_run(suite, text, arguments):
        started.append(Running(suite, tmp_path, text, arguments))
        return started[-1]

    yield start_run
    for running in started:
        running.child.kill()
        running.child.stdout.close()
        running.child.wait()
        for process in running.survivors():
            process.kill()


@pytest.fixture
def kept(demo):
    cluster = lifecycle.cluster_in(lifecycle.kept_directory(demo.directory))
    yield cluster.client
    cluster.client.close()


def get(client, path):
    reply = client.request("GET", path, tolerate=(404,))
    return None if reply.status == 404 else reply.json()


def is_gone_or_terminating(client, path):
    obj = get(client, path)
    return obj is None or "deletionTimestamp" in obj["metadata"]


def replicas(client):
    return get(client, "/apis/apps/v1/namespaces/demo-system/deployments/demo")["spec"]["replicas"]


@pytest.mark.parametrize(
    ("number", "arguments"),
    [(signal.SIGINT, []), (signal.SIGTERM, ["-n", "2"]), (signal.SIGINT, ["--parallel=2"])],
    ids=str,
)
def test_while_the_cluster_starts(suite, start, number, arguments):
    running = start(suite, feature(WAIT, WAIT), arguments)
    running.until(lambda: any(running.temporary.glob("*/logs/etcd.log")))
    running.interrupt(number)


def test_while_a_system_is_installed(suite, start, tmp_path):
    config = suite.with_demo().directory / "gherkube.yaml"
    never_ready = f"[sh, -c, 'echo > {tmp_path}/reached; sleep 900']"
    config.write_text(
        config.read_text().replace("command:", f"prepare: {never_ready}\n        command:")
    )
    running = start(suite, feature(STOPPED, STOPPED), ["-n", "2"])
    running.reaches("reached")
    running.interrupt(signal.SIGINT)


def test_a_cluster_that_is_thrown_away_is_not_cleaned_up(suite, start):
    running = start(suite, feature(HELD + reach("reached") + WAIT), [])
    running.reaches("reached")
    running.interrupt(signal.SIGTERM)
    assert "finalizer" not in running.output


@pytest.mark.parametrize(
    ("number", "arguments", "steps"),
    [
        (signal.SIGINT, [], reach("reached") + WAIT),
        (signal.SIGTERM, ["-n", "2"], reach("reached") + WAIT),
        (signal.SIGINT, ["-n", "2"], reach("reached", "wait")),
        (signal.SIGHUP, [], reach("reached", "wait")),
        (signal.SIGTERM, ["--parallel=2"], reach("reached") + WAIT + "Scenario: s\n" + STOPPED),
    ],
    ids=["wait", "wait with workers", "script with workers", "script", "wait with forks"],
)
def test_a_kept_cluster_gets_its_system_back(demo, kept, start, number, arguments, steps):
    running = start(demo, feature(STOPPED + steps), arguments)
    namespace = running.reaches("reached")
    assert replicas(kept) == 0
    running.interrupt(number)
    assert replicas(kept) == 1
    assert is_gone_or_terminating(kept, f"/api/v1/namespaces/{namespace}")


@pytest.mark.parametrize(
    ("number", "arguments"), [(signal.SIGTERM, []), (signal.SIGINT, ["-n", "2"])], ids=str
)
def test_during_a_clean_up_that_waits_for_a_finalizer(demo, kept, start, number, arguments):
    running = start(demo, feature(HELD + reach("reached")), arguments)
    namespace = f"/api/v1/namespaces/{running.reaches('reached')}"
    running.until(lambda: is_gone_or_terminating(kept, f"{namespace}/configmaps/held"))
    try:
        running.interrupt(number)
    finally:
        kept.request(
            "PATCH",
            f"{namespace}/configmaps/held",
            body={"metadata": {"finalizers": None}},
            content_type="application/merge-patch+json",
        )
    assert is_gone_or_terminating(kept, namespace)
    assert "Nobody removed its finalizer example.com/never" in running.output


@pytest.mark.parametrize("workers", ["-n2", "--parallel=2"])
def test_nothing_outlives_a_killed_run(suite, start, workers):
    installed = 'Given system "demo" is installed\n'
    text = feature(installed + reach("first", "wait"), installed + reach("second") + WAIT)
    running = start(suite.with_demo(), text, [workers])
    running.reaches("first")
    running.reaches("second")
    descendants = psutil.Process(running.child.pid).children(recursive=True)
    commands = ""
    for process in descendants:
        with contextlib.suppress(psutil.NoSuchProcess):
            commands += " ".join(process.cmdline())
    assert all(name in commands for name in ("etcd", "kube-apiserver", "widgets.py", "sleep 900"))
    running.send(signal.SIGKILL)


def test_the_run_after_a_killed_one_finds_the_system_running(demo, kept, start):
    running = start(demo, feature(STOPPED + reach("reached", "wait")), [])
    running.reaches("reached")
    running.send(signal.SIGKILL)
    assert replicas(kept) == 0
    ran = demo.run_text(feature('Given system "demo" is installed\n' + IS_RUNNING))
    assert ran.status == 0, ran.output


IS_RUNNING = """
    Then within 1 second, Deployment "demo" in namespace "demo-system" field ".status.readyReplicas" is 1
"""  # noqa: E501


@pytest.mark.parametrize("workers", ["-n1", "--parallel=2"])
def test_a_worker_that_dies_with_the_system_stopped(demo, workers):
    later = '@exclusive\nScenario: later{}\nGiven system "demo" is installed\n' + IS_RUNNING
    text = feature(STOPPED + script("kill -9 $PPID")) + later.format(1) + later.format(2)
    ran = demo.run_text(text, workers)
    assert ran.status == 1, ran.output
    statuses = {name: result["status"] for name, result in ran.scenarios.items()}
    assert statuses == {"s0": "failed", "later1": "passed", "later2": "passed"}
    assert ran.scenarios["s0"]["failure"]["kind"] == "WorkerDied"


def test_a_worker_that_dies_in_a_rerun_shows_nothing_of_the_earlier_attempt(demo):
    steps = script("if [ -e tried ]; then kill -9 $PPID; fi; touch tried") + script("false")
    ran = demo.run_text(feature(steps), "-n", "1", "--reruns", "1")
    first, died, *_ = [*ran.scenarios["s0"]["attempts"], ran.scenarios["s0"]]
    assert [step["status"] for step in first["steps"]] == ["passed", "failed"]
    assert died["failure"]["kind"] == "WorkerDied"
    assert [step["status"] for step in died["steps"]] == ["not run", "not run"]
    assert not died["evidence"]


def test_what_a_script_leaves_in_the_background_ends_with_its_scenario(demo):
    is_alive = "grep -qs sleep /proc/$(cat pid)/cmdline"
    ran = demo.run_text(
        feature(
            script("sleep 900 & echo $! > pid") + script(f"until {is_alive}; do sleep 0.01; done"),
            script(f"while {is_alive}; do sleep 0.01; done"),
        )
    )
    assert ran.status == 0, ran.output


def test_two_runs_at_once_in_one_directory(suite):
    meet = script('touch "$me"; until [ -e "$other" ]; do sleep 0.05; done')
    one_name = script("kubectl create namespace taken-once")
    suite.write("features/a.feature", feature(meet + one_name))
    runs = [
        suite.spawn("run", f"--set=me={me}", f"--set=other={other}") for me, other in ("ab", "ba")
    ]
    outputs = [run.communicate()[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs


def test_a_cluster_to_keep_survives_an_interrupted_start_and_install(suite, start):
    operator, kept = (
        suite.with_demo().directory / "widgets.py",
        lifecycle.kept_directory(suite.directory),
    )
    code = operator.read_text()
    operator.write_text("import time\ntime.sleep(900)\n")
    text = feature('Given system "demo" is installed\n' + IS_RUNNING)
    running = start(suite, text, ["--keep"])
    running.until((kept / "logs" / "etcd.log").exists)
    running.interrupt(signal.SIGINT, keeps=True)

    assert suite.command("up").status == 0
    running = start(suite, text, [])
    running.until(lambda: any(kept.glob("logs/pods/*/manager/0.log")))
    running.interrupt(signal.SIGTERM)

    operator.write_text(code)
    ran = suite.run_text(text)
    assert ran.status == 0, ran.output


def test_an_existing_cluster_gets_its_system_back(demo, kept, start, tmp_path):
    assert demo.run_text(feature('Given system "demo" is installed\n' + IS_RUNNING)).status == 0
    kubeconfig = lifecycle.cluster_in(lifecycle.kept_directory(demo.directory)).kubeconfig
    # The sentence would read the pods' logs, which this cluster's API server cannot serve.
    halt = demo.write(
        tmp_path / "test_halt.py",
        """
        def test_halt(scenario, gherkube_state):
            scenario.install("demo")
            gherkube_state.systems["demo"].system.stop()
            with scenario.within(900):
                scenario.run_script("echo $NAMESPACE > new; mv new reached; sleep 900")
        """,
    )
    arguments = [halt, "-k", "halt", "--cluster=existing", f"--kubeconfig={kubeconfig}"]
    running = start(demo, feature(WAIT), arguments)
    namespace = running.reaches("reached")
    assert replicas(kept) == 0
    running.interrupt(signal.SIGINT)
    assert replicas(kept) == 1
    assert is_gone_or_terminating(kept, f"/api/v1/namespaces/{namespace}")
