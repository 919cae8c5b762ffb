"""What a kubelet may do to a log, which the local cluster never does."""

import pytest

from gherkube.clusters import lifecycle
from gherkube.systems.runtime.log import SystemLog

RUN = ("uid", "manager", 0)


class Kubelet:
    """Stands for a system's pods and their history: one pod, with one container."""

    def __init__(self, text):
        self.texts = {RUN: text}
        self.status = {"name": "manager", "restartCount": 0, "state": {"running": {}}}
        self.all = [{"metadata": {"uid": "uid"}, "status": {"containerStatuses": [self.status]}}]
        self.begun = {RUN}
        self.ending = None
        self.has_every_version = True

    def require_visible(self):
        pass

    def update(self):
        return self.has_every_version

    def logs(self):
        return self.texts.items()

    def follow_logs(self):
        return [(run, lambda: self.ending) for run in self.texts]

    def remove_pod(self):
        self.texts, self.all = {}, []


@pytest.fixture
def kubelet():
    return Kubelet("before\n")


@pytest.fixture
def log(kubelet):
    return SystemLog("demo", kubelet, kubelet, from_now=True)


@pytest.mark.parametrize("rotated", ["", "new\n", "new, and longer than the old\n"])
def test_a_rotation_is_a_gap_that_only_a_mark_after_the_pod_clears(kubelet, log, rotated):
    kubelet.texts[RUN] = rotated
    log.mark()
    assert log.read() == ""
    assert log.has_gap(since_mark=True)
    kubelet.remove_pod()
    log.mark()
    log.read()
    assert (log.has_gap(), log.has_gap(since_mark=True)) == (True, False)


def test_a_rotation_after_a_restart_is_a_gap(demo):
    logs = lifecycle.kept_directory(demo.directory) / "logs" / "pods"
    feature = '''
        Feature: f
          Scenario: s
            Given system "demo" is installed
            And system "demo" is restarted
            And the only Pod labelled "app=demo" in namespace "demo-system" field ".metadata.name" is remembered as "pod"
            When the script runs:
              """
              cd "$logs"/demo-system_"$pod"_*/manager; : > 0.log
              """
            Then for 0.1 seconds, system "demo" log does not contain "${ID}-never"

          Scenario: a line that is missing
            Given system "demo" is installed
            And system "demo" is restarted
            And the only Pod labelled "app=demo" in namespace "demo-system" field ".metadata.name" is remembered as "pod"
            When the script runs:
              """
              cd "$logs"/demo-system_"$pod"_*/manager; : > 0.log
              """
            Then within 0.1 seconds, system "demo" log contains "${ID}-never"
    '''  # noqa: E501
    ran = demo.run_text(feature, f"--set=logs={logs}")
    assert ran.status == 1, ran.output
    assert 'No verdict: the log of system "demo" has a gap' in ran.output
    assert "That log has a gap" in ran.scenarios["a line that is missing"]["failure"]["message"]


def test_a_stale_status_leaves_no_gap(kubelet, log):
    kubelet.texts[RUN] = "of the next run\n"
    log.read()
    kubelet.texts = {RUN: "before\ncrash\n", ("uid", "manager", 1): "of the next run\n"}
    assert log.read() == "crash\nof the next run\n"
    assert not log.has_gap()


def test_a_read_within_a_character_is_no_gap(kubelet, log):
    kubelet.texts[RUN] = "before\ncaf\N{REPLACEMENT CHARACTER}"
    log.read()
    kubelet.texts[RUN] = "before\ncafé\n"
    assert log.read() == "café\n"
    assert not log.has_gap()


def test_an_unfinished_line_does_not_run_into_the_next_run(kubelet, log):
    kubelet.texts = {RUN: "before\npanic", ("uid", "manager", 1): "started\n"}
    assert log.read() == "panic\nstarted\n"


@pytest.mark.parametrize("state", ["running", "terminated"])
def test_only_a_log_that_was_read_after_its_end_may_go(kubelet, log, state):
    kubelet.status["state"] = {state: {}}
    log.read()
    kubelet.texts[RUN] = ""
    log.read()
    assert log.has_gap() == (state == "running")
    kubelet.remove_pod()
    log.read()
    assert log.has_gap() == (state == "running")


def test_a_watch_that_lost_versions_may_hide_a_pod(kubelet, log):
    kubelet.has_every_version = False
    log.read()
    assert log.has_gap()


@pytest.mark.parametrize(("ending", "text"), [("before\nlast\n", "last\n"), (None, "")])
def test_a_stop_leaves_a_gap_unless_the_log_was_read_to_its_end(kubelet, log, ending, text):
    log.follow_to_end()
    kubelet.remove_pod()
    kubelet.ending = ending
    assert log.read() == text
    assert log.has_gap() == (ending is None)
