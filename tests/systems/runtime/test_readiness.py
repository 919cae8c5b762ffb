"""Readiness, and systems that cannot start."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from systems.helpers import IDLE, IMAGE

from gherkube.errors import SetupError
from gherkube.kube.polling import poll_until
from gherkube.systems.runtime import readiness

SECRET_VOLUME = {
    "volumes": [{"name": "keys", "secret": {"secretName": "keys"}}],
    "volumeMounts": [{"name": "keys", "mountPath": "/keys"}],
}
SECRET_ENV = {"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "a"}}}]}


@pytest.fixture
def impatient(monkeypatch):
    """For a cause that never clears, so that waiting less changes no outcome."""
    monkeypatch.setattr(readiness, "_LATE_SECONDS", 0.2)


def failure_of(sample, *objects, **settings):
    with pytest.raises(SetupError) as raised:
        sample.install(*objects, **settings)
    assert raised.value.exit_status == 3
    return str(raised.value)


def test_ready_log_is_awaited(sample):
    sample.install(sample.workload(f"sleep 1; echo leading; {IDLE}"), ready={"log": "leading"})
    assert list(sample.pods().values()) == ["leading\n"]


def test_ready_lease_wants_one_of_its_pods_as_holder_and_a_stop_frees_only_that(sample):
    def lease(name, holder):
        return sample.object(
            "Lease", name, "coordination.k8s.io/v1", spec={"holderIdentity": holder}
        )

    objects = sample.workload(kind="StatefulSet"), lease("other", "manager-01_x")
    said = failure_of(sample, *objects, ready={"lease": "other"}, startTimeout="0.001s")
    assert "startTimeout" in said
    sample.write_config(*objects, ready={"lease": "lead"})
    with ThreadPoolExecutor(1) as background:
        installing = background.submit(sample.install)
        sample.send("POST", "coordination/leases", lease("lead", "manager-01_x"))
        time.sleep(1)
        assert not installing.done()
        sample.send("PATCH", "coordination/leases/lead", lease("lead", "manager-0_x"))
        installing.result().stop()
    assert sample.get("coordination/leases/lead")["spec"]["holderIdentity"] == ""
    assert sample.get("coordination/leases/other")["spec"]["holderIdentity"] == "manager-01_x"


def test_a_job_is_awaited_and_runs_again_when_it_changes(sample):
    for word in ("first", "second"):
        sample.install(sample.job(f"sleep 0.5; echo {word}"))
        assert sample.get("batch/jobs/setup")["status"]["succeeded"] == 1
        assert f"{word}\n" in sample.pods().values()


def test_a_failed_job_shows_its_log(sample):
    said = failure_of(sample, sample.job("echo no database; exit 1", backoffLimit=0))
    assert 'Job "setup" failed' in said
    assert "no database" in said


def test_a_simulated_job_is_named_and_not_awaited(sample):
    system = sample.install(sample.workload(), sample.job("", image="example.com/other"))
    assert [name[:6] for name in system.installation.simulated_pods] == ["setup-"]


def test_a_crash_at_start_shows_the_log_and_a_fix_is_taken_up(sample):
    said = failure_of(sample, sample.workload("echo bad flag; exit 2"))
    assert "keeps crashing" in said
    assert "exited with status 2" in said
    assert "bad flag" in said
    sample.install(sample.workload(f"echo fixed; {IDLE}"), ready={"log": "fixed"})
    assert list(sample.pods().values()) == ["fixed\n"]


def test_a_missing_command(sample, impatient):
    said = failure_of(sample, sample.workload(), images={IMAGE: {"command": ["bin/absent"]}})
    assert "bin/absent does not exist" in said
    assert "prepare" in said


def test_a_missing_secret(sample, impatient):
    said = failure_of(sample, sample.workload(**SECRET_VOLUME))
    assert 'needs Secret "keys", which does not exist' in said
    assert "Add what it lacks" in said


def test_a_missing_claim(sample, impatient):
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    mounts = [{"name": "data", "mountPath": "/data"}]
    workload = sample.workload(kind="StatefulSet", volumes=volumes, volumeMounts=mounts)
    assert 'needs PersistentVolumeClaim "data"' in failure_of(sample, workload)


def test_a_job_whose_pods_are_refused(sample, impatient):
    job = sample.job("true")
    job["spec"]["template"]["spec"]["serviceAccountName"] = "absent"
    said = failure_of(sample, job)
    assert 'Job "setup" cannot make pods' in said
    assert '"absent" not found' in said


def test_a_failed_pull_is_waited_on_and_then_named(sample, monkeypatch):
    def failing_pods():
        return [pod for pod in sample.get("pods")["items"] if "ImagePullBackOff" in str(pod)]

    image = f"example.com/{sample.name}"
    sample.write_config(sample.workload(image=image), images={image: {"simulate": "pull-error"}})
    monkeypatch.setattr(readiness, "_LATE_SECONDS", 3600)
    with ThreadPoolExecutor(1) as background:
        installing = background.submit(sample.install)
        poll_until(failing_pods, "the pull did not fail", 60)
        time.sleep(0.5)
        was_waiting = not installing.done()
        monkeypatch.setattr(readiness, "_LATE_SECONDS", 0)
        with pytest.raises(SetupError, match=r"cannot start \(ImagePullBackOff\)"):
            installing.result()
    assert was_waiting


def test_a_secret_may_arrive_a_moment_later(sample):
    def is_waiting():
        return "CreateContainerConfigError" in str(sample.get("pods"))

    sample.write_config(sample.workload(f"echo $A; {IDLE}", **SECRET_ENV), ready={"log": "late"})
    with ThreadPoolExecutor(1) as background:
        installing = background.submit(sample.install)
        poll_until(is_waiting, "the pod did not wait", 60)
        sample.send("POST", "secrets", sample.object("Secret", "keys", stringData={"a": "late"}))
        installing.result()
    assert list(sample.pods().values()) == ["late\n"]
