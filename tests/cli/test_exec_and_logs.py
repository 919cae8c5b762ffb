"""`gherkube exec` and `gherkube logs`."""

import signal
import subprocess
from pathlib import Path

import forked
import pytest
from transcript import running

from gherkube.clusters import lifecycle

CONFIG = """
systems:
  talker:
    install: [{manifests: talker.yaml}]
    images: {example.com/talker: {command: [sh, talk.sh]}}
    ready: {log: password}
"""
TALKER = """
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {PASSWORD: hunter2-hunter2}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: talker}
spec:
  selector: {matchLabels: {app: talker}}
  template:
    metadata: {labels: {app: talker}}
    spec:
      containers: [{name: main, image: example.com/talker, envFrom: [{secretRef: {name: s}}]}]
"""
TALK = """
trap 'echo goodbye; exit' TERM
echo "the password is $PASSWORD"
while sleep 0.05; do test -e crash && exit 9; done
"""
FAILING = """
Feature: Failing
  Scenario: fails
    Given system "talker" is installed
    Then within 0.1 seconds, ConfigMap "absent" exists
"""


@pytest.fixture
def talker(suite):
    for name, text in {"gherkube.yaml": CONFIG, "talker.yaml": TALKER, "talk.sh": TALK}.items():
        suite.write(name, text)
    return suite


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["exec"], 2, "Name a command"),
        (["exec", "--system", "talk", "--", "true"], 2, 'Did you mean "talker"'),
        (["exec", "--", "no-such-program"], 127, '"no-such-program" was not found'),
        (["logs", "talk"], 2, 'Did you mean "talker"'),
        (["logs", "talker"], 2, "No cluster is kept or paused"),
        (["run", "--watch", "-n", "2"], 2, "Leave out -n"),
    ],
)
def test_bad_usage_starts_no_cluster(talker, arguments, status, says):
    ran = forked.gherkube(talker, *arguments)
    assert (ran.status, says in ran.output, "starting" in ran.output) == (status, True, False)


@pytest.mark.cluster
def test_a_command_gets_a_cluster_and_signals_and_gives_its_status(talker):
    script = """
        kubectl get deployment talker -o 'jsonpath=ready={.status.readyReplicas}{"\\n"}'
        touch crash
        until kubectl get pods -o yaml | grep -q 'exitCode: 9'; do sleep 0.1; done
        trap 'kubectl get secret s -o name; exit 7' TERM
        echo "$1 $KUBECONFIG"
        while sleep 0.05; do :; done
    """
    words = ["sh", "-c", script, "sh", "--system"]
    with running(talker, "exec", "--system", "talker", "--", *words) as command:
        command.until("^ready=1")
        kubeconfig = Path(command.until("^--system ").split()[-1])
        assert kubeconfig.stat().st_mode & 0o777 == 0o600
        status, rest = command.end(signal.SIGTERM)
    assert status == 7
    assert "secret/s" in rest
    assert 'system "talker" crashed' in rest
    assert "hunter2" not in rest
    assert not kubeconfig.parents[1].exists()
    assert lifecycle.kept_directories(talker.directory) == []


@pytest.mark.cluster
def test_the_log_of_a_paused_run_is_masked_and_followed_to_a_new_pod(talker):
    talker.write("features/failing.feature", FAILING)
    with running(talker, "run", "--pause-on-failure", stdin=subprocess.PIPE) as run:
        offered = run.until("Press Enter")
        assert "gherkube logs talker" in offered
        shown = talker.command("logs", "talker", "--show-secrets")
        assert (shown.status, shown.output.count("the password is hunter2-hunter2")) == (0, 1)
        with running(talker, "logs", "talker", "-f") as logs:
            assert "the password is <secret: 15 bytes" in logs.until("password")
            kubectl = offered.splitlines()[-2].split()[:2]
            subprocess.run([*kubectl, "delete", "pods", "--all"], check=True)
            lines = logs.until("goodbye|password") + logs.until("goodbye|password")
            assert (lines.count("goodbye"), lines.count("password is <secret")) == (1, 1)
            run.child.stdin.close()
            assert run.end()[0] == 1
            assert logs.end()[0] == 3
