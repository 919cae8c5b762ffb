"""Readiness, stopping and starting, and systems that cannot start."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from systems.bench import IDLE, IMAGE

from gherkube.errors import SetupError
from gherkube.providers.kind.waiting import wait_until

SECRET_VOLUME = {
    "volumes": [{"name": "keys", "secret": {"secretName": "keys"}}],
    "volumeMounts": [{"name": "keys", "mountPath": "/keys"}],
}
SECRET_ENV = {"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "a"}}}]}


def failure_of(bench, *objects, **settings):
    with pytest.raises(SetupError) as raised:
        bench.install(*objects, **settings)
    assert raised.value.exit_status == 3
    return str(raised.value)


def test_stateful_sets_and_daemon_sets_stop_and_start(bench):
    store = bench.workload(kind="StatefulSet", name="store")
    store["spec"] |= {"replicas": 2, "updateStrategy": {"type": "OnDelete"}}
    system = bench.install(store, bench.workload(kind="DaemonSet", name="agent"))
    before = bench.pods()
    assert len(before) == 3
    system.stop()
    assert not bench.pods()
    system.restore()
    assert len(bench.pods().keys() - before.keys()) == 3


def test_ready_log_is_awaited(bench):
    bench.install(bench.workload(f"sleep 1; echo leading; {IDLE}"), ready={"log": "leading"})
    assert list(bench.pods().values()) == ["leading\n"]


def test_ready_lease_wants_one_of_its_pods_as_holder_and_a_stop_frees_only_that(bench):
    def lease(name, holder):
        return bench.object(
            "Lease", name, "coordination.k8s.io/v1", spec={"holderIdentity": holder}
        )

    objects = bench.workload(kind="StatefulSet"), lease("other", "manager-01_x")
    said = failure_of(bench, *objects, ready={"lease": "other"}, startTimeout="0.001s")
    assert "startTimeout" in said
    bench.describe(*objects, ready={"lease": "lead"})
    with ThreadPoolExecutor(1) as background:
        installing = background.submit(bench.install)
        bench.send("POST", "coordination/leases", lease("lead", "manager-01_x"))
        time.sleep(1)
        assert not installing.done()
        bench.send("PATCH", "coordination/leases/lead", lease("lead", "manager-0_x"))
        installing.result().stop()
    assert bench.get("coordination/leases/lead")["spec"]["holderIdentity"] == ""
    assert bench.get("coordination/leases/other")["spec"]["holderIdentity"] == "manager-01_x"


def test_a_job_is_awaited_and_runs_again_when_it_changes(bench):
    for word in ("first", "second"):
        bench.install(bench.job(f"sleep 0.5; echo {word}"))
        assert bench.get("batch/jobs/setup")["status"]["succeeded"] == 1
        assert f"{word}\n" in bench.pods().values()


def test_a_failed_job_shows_its_log(bench):
    said = failure_of(bench, bench.job("echo no database; exit 1", backoffLimit=0))
    assert 'Job "setup" failed' in said
    assert "no database" in said


def test_a_simulated_job_is_named_and_not_awaited(bench):
    system = bench.install(bench.workload(), bench.job("", image="example.com/other"))
    assert [name[:6] for name in system.installation.simulated_pods] == ["setup-"]


def test_a_crash_at_start_shows_the_log_and_a_fix_is_taken_up(bench):
    said = failure_of(bench, bench.workload("echo bad flag; exit 2"))
    assert "keeps crashing" in said
    assert "exited with status 2" in said
    assert "bad flag" in said
    bench.install(bench.workload(f"echo fixed; {IDLE}"), ready={"log": "fixed"})
    assert list(bench.pods().values()) == ["fixed\n"]


def test_a_missing_command(bench):
    said = failure_of(bench, bench.workload(), images={IMAGE: {"command": ["bin/absent"]}})
    assert "bin/absent does not exist" in said
    assert "prepare" in said


def test_a_missing_secret(bench):
    said = failure_of(bench, bench.workload(**SECRET_VOLUME))
    assert 'needs Secret "keys", which does not exist' in said
    assert "Add what it lacks" in said


def test_a_secret_may_arrive_a_moment_later(bench):
    def is_waiting():
        return "CreateContainerConfigError" in str(bench.get("pods"))

    bench.describe(bench.workload(f"echo $A; {IDLE}", **SECRET_ENV), ready={"log": "late"})
    with ThreadPoolExecutor(1) as background:
        installing = background.submit(bench.install)
        wait_until(is_waiting, "the pod did not wait", 60)
        bench.send("POST", "secrets", bench.object("Secret", "keys", stringData={"a": "late"}))
        installing.result()
    assert list(bench.pods().values()) == ["late\n"]
