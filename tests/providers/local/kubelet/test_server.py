"""`kubectl logs`, `exec` and `port-forward`, beyond what tests/conformance shows."""

import os
import socket
import ssl
import subprocess
import termios
from contextlib import closing

import psutil
import pytest
from providers.local.pods import SERVER, is_ready, main_status, until

from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings

SERVING = {"args": ["8081"], "readinessProbe": {"httpGet": {"port": 8081}}}


@pytest.fixture
def kubectl(runner):
    """Starts kubectl in the runner's namespace."""
    command = [program("kubectl", ClusterSettings()), "--kubeconfig", runner.cluster.kubeconfig]
    command += ["--cache-dir", runner.workdir, "--namespace", runner.namespace]
    started = []

    def start(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        started.append(subprocess.Popen([*command, *arguments], **options))
        return started[-1]

    yield start
    for each in started:
        with each:
            each.kill()


@pytest.fixture
def web(runner):
    runner.pod("web", runner.image(SERVER), SERVING)
    return runner.wait("web", is_ready)


def test_a_followed_log_ends_with_its_run_and_is_then_the_previous_one(runner, kubectl):
    script = "echo run $(date +%N); until test -e $HOME/stop; do sleep 0.05; done; echo bye"
    runner.pod("it", runner.image(command=["sh", "-c", script]))
    runner.wait("it", is_ready)
    refused = runner.request("GET", "pods/it/log", query={"previous": "true"}, tolerate=[400])
    assert "has no previous run" in refused.text
    following = kubectl("logs", "-f", "it")
    first = following.stdout.readline()
    assert first.startswith(b"run ")
    kubectl("exec", "it", "--", "sh", "-c", "touch $HOME/stop; sleep 600").wait()
    assert (following.stdout.read(), following.wait()) == (b"bye\n", 0)
    runner.wait("it", lambda pod: main_status(pod)["restartCount"] and is_ready(pod))
    previous = runner.request("GET", "pods/it/log", query={"previous": "true"})
    assert previous.text == first.decode() + "bye\n"
    assert "bye" not in runner.request("GET", "pods/it/log").text


def test_a_log_refuses_what_needs_the_times_of_its_lines(runner, web):
    def read(**query):
        return runner.request("GET", "pods/web/log", query=query, tolerate=[400])

    assert read(sinceSeconds=3600).status == 200
    assert "does not know when" in read(sinceTime="2999-01-01T00:00:00Z").text
    assert "does not know when" in read(timestamps="true").text


@pytest.mark.parametrize("websockets", ["true", "false"])
def test_exec_carries_megabytes_both_ways(web, kubectl, websockets):
    data, env = os.urandom(8 * 2**20), {"KUBECTL_REMOTE_COMMAND_WEBSOCKETS": websockets}
    copying = kubectl("exec", "-i", "web", "--", "cat", stdin=subprocess.PIPE, env=env)
    assert copying.communicate(data)[0] == data
    assert copying.returncode == 0


def test_exec_gives_a_terminal_of_the_users_size_and_ends_when_they_leave(runner, web, kubectl):
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (31, 97))
    script = 'until test "$(stty size </dev/tty)" = "31 97"; do sleep 0.05; done; echo fits; read x'
    marker = f"marker-{runner.namespace}"
    shell = kubectl(
        "exec", "-it", "web", "--", "sh", "-c", script, marker, stdin=theirs, stdout=theirs
    )
    os.close(theirs)
    with os.fdopen(ours, "rb") as terminal:
        assert terminal.readline().strip() == b"fits"
        shell.kill()
    shell.wait()
    until(lambda: all(marker not in str(p.info) for p in psutil.process_iter(["cmdline"])))


def test_the_python_client_can_exec_and_forward(runner, web):
    from kubernetes import client, config, stream

    def api():
        return client.CoreV1Api(config.new_client_from_config(str(runner.cluster.kubeconfig)))

    command = {"command": ["sh", "-c", "echo $HOSTNAME; exit 3"], "stdout": True, "stderr": True}
    where = "web", runner.namespace
    session = stream.stream(
        api().connect_get_namespaced_pod_exec, *where, **command, _preload_content=False
    )
    session.run_forever()
    assert (session.read_stdout(), session.returncode) == ("web\n", 3)

    forward = stream.portforward(
        api().connect_get_namespaced_pod_portforward, *where, ports="8081,1"
    )
    with closing(forward.socket(8081)) as http, closing(forward.socket(1)) as closed:
        http.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"".join(iter(lambda: http.recv(4096), b"")).endswith(b"\r\n\r\nweb")
        assert closed.recv(1) == b""
    assert "cannot be reached" in forward.error(1)


def test_the_kubelet_has_no_port_and_admits_only_the_api_server(runner, web, monkeypatch):
    supervisor = psutil.Process(int((runner.cluster.directory / "supervisor.pid").read_text()))
    assert runner.request("GET", "pods/web/log").status == 200
    assert 10250 not in [each.laddr.port for each in supervisor.net_connections("tcp")]

    monkeypatch.chdir(runner.cluster.directory / "plane")
    context = ssl.create_default_context(cafile="ca.crt")
    with socket.socket(socket.AF_UNIX) as egress:
        egress.connect("egress.sock")
        egress.sendall(b"CONNECT local:10250 HTTP/1.1\r\n\r\n")
        assert b"200" in egress.recv(100)
        with context.wrap_socket(egress, server_hostname="localhost") as tls:
            request = f"GET /containerLogs/{runner.namespace}/web/main HTTP/1.1\r\nHost: x\r\n\r\n"
            try:
                tls.sendall(request.encode())
                answer = tls.recv(100)
            except OSError:
                answer = b""
    assert answer == b""
