"""A control plane that is killed or stays down, and full disks."""

import shutil
import subprocess

import psutil
import pytest
from providers.local.pods import until

from gherkube.clusters import lifecycle

pytestmark = pytest.mark.cluster

PASSES = 'Scenario: s{}\nThen Namespace "default" exists\n'
WAITS = '''
    @timeout:900s
    Feature: f
      Scenario: waits
        When the script runs:
          """
          touch reached
          """
        Then for 900 seconds, Namespace "default" exists
      Scenario: later
        Then Namespace "default" exists
'''


def test_a_killed_etcd_comes_back_and_one_that_cannot_ends_the_run(suite):
    assert suite.command("up").status == 0
    cluster = lifecycle.cluster_in(lifecycle.kept_directory(suite.directory))
    supervisor = psutil.Process(int((cluster.directory / "supervisor.pid").read_text()))

    def kill_etcd():
        (etcd,) = (each for each in supervisor.children() if each.name() == "etcd")
        etcd.kill()
        until(lambda: not etcd.is_running())

    cluster.client.request("POST", "/api/v1/namespaces", body={"metadata": {"name": "last-write"}})
    kill_etcd()
    assert cluster.client.request("GET", "/api/v1/namespaces/last-write").status == 200

    suite.write("features/f.feature", WAITS)
    with suite.spawn("run") as run:
        try:
            until(lambda: any(suite.directory.rglob("reached")))
            data = cluster.directory / "plane/data"
            data.rename(data.with_name("moved"))
            data.touch()
            kill_etcd()
            output = run.communicate(timeout=60)[0]
        finally:
            run.kill()
    assert run.returncode == 3 and "Traceback" not in output, output
    assert "has broken down. etcd exited 5 times in a row" in output and "1 not run" in output
    again = suite.command("run", "--collect-only")
    assert "kept for this directory is removed. The local cluster has broken" in again.output


def on_tiny_disk(suite, size, arguments):
    if not shutil.which("unshare"):
        pytest.skip("needs unshare, to mount a small disk")
    suite.write("features/f.feature", "Feature: f\n" + "".join(map(PASSES.format, range(6))))
    (suite.directory / "tiny").mkdir(exist_ok=True)
    script = f"mount -t tmpfs -o size={size} none tiny && {arguments.format('$0 -m gherkube run')}"
    command = ["unshare", "-rm", "sh", "-c", script, suite.python]
    ran = subprocess.run(command, cwd=suite.directory, capture_output=True, text=True, check=False)
    assert "Traceback" not in ran.stdout + ran.stderr, ran.stdout + ran.stderr
    return ran.returncode, ran.stdout + ran.stderr


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("size", ["16k", "2m"])
def test_a_disk_without_room_for_the_cluster_is_named(suite, size):
    status, output = on_tiny_disk(suite, size, "TMPDIR=$PWD/tiny {}")
    assert status == 3 and f"The disk of {suite.directory / 'tiny'}" in output, output


@pytest.mark.usefixtures("sandbox")
def test_a_disk_that_fills_up_ends_the_run(suite):
    suite.write("fill.feature", WAITS.replace("touch reached", "cat /dev/zero >$FILL 2>&-; true"))
    status, output = on_tiny_disk(
        suite, "200m", "FILL=$PWD/tiny/x TMPDIR=$PWD/tiny {} fill.feature"
    )
    assert status == 3 and f"The disk of {suite.directory / 'tiny'}" in output, output


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize("option", ["--collect-only", ""], ids=["at the end", "in the run"])
def test_a_disk_without_room_for_the_report_is_named(suite, option):
    status, output = on_tiny_disk(suite, "4k", f"{{}} --report tiny/out {option}")
    assert status == 2 and "--report cannot write to" in output, output
