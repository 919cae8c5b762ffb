"""`--debugger`, with the real debugpy and Delve."""

import json
import os
import re
import select
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from transcript import running

from gherkube.develop.relay import Relay
from gherkube.kube.client import Client

pytestmark = pytest.mark.cluster

# Each of these limits ends within a second.
IMPATIENT = """
timeout: 0.5s
systems:
  python:
    install:
      - manifests: python.yaml
        patch:
          - kind: Deployment
            with:
              - op: replace
                path: /spec/template/spec/containers/0/livenessProbe
                value: {httpGet: {port: 8080}, periodSeconds: 1, failureThreshold: 1}
    images:
      example.com/python:
        command: [python, -u, server.py]
        withoutSandbox: {ports: {8080: PORT}}
    startTimeout: 0.5s
"""
HELD_UP = """
Feature: Held up
  Scenario: held up
    Given system "python" is installed
    Then within 0.5 seconds, ConfigMap "resumed" in namespace "default" exists
    And system "python" has not restarted
"""
LEADING = """
Feature: Go
  Scenario: go
    Given system "go" is installed
    Then the only Pod labelled "app=go" in namespace "default" log contains "elect=false"
"""


class Editor:
    """Speaks the Debug Adapter Protocol, as an editor does."""

    def __init__(self, connection):
        self.stream, self.sent = connection.makefile("rwb"), 0

    def send(self, command, **arguments):
        self.sent += 1
        message = {"seq": self.sent, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(message).encode()
        self.stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.stream.flush()

    def receive(self, name):
        while True:
            length = int(self.stream.readline().split()[1])
            self.stream.readline()
            message = json.loads(self.stream.read(length))
            if name in (message.get("event"), message.get("command")):
                return message.get("body")

    def ask(self, command, **arguments):
        self.send(command, **arguments)
        return self.receive(command)


def port_of(run):
    port = int(re.search(r"127.0.0.1:(\d+)", run.until("waits in"))[1])
    sockets = psutil.Process(run.child.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    return port


def test_debugpy_stops_at_a_breakpoint_for_longer_than_probes_and_time_outs_allow(tiny):
    config, feature = tiny.write("impatient.yaml", IMPATIENT), tiny.write("b.feature", HELD_UP)
    options = ["--config", config, "--debugger", "python", "--debugger-port", "0", "--keep"]
    with (
        running(tiny, "run", feature, *options) as run,
        socket.create_connection(("127.0.0.1", port_of(run))) as connection,
    ):
        editor, source = Editor(connection), {"path": str(tiny.directory / "server.py")}
        editor.ask("initialize", adapterID="python")
        editor.send("attach", justMyCode=True)
        editor.receive("initialized")
        editor.ask("setBreakpoints", source=source, breakpoints=[{"line": 17}])
        editor.send("configurationDone")
        thread = editor.receive("stopped")["threadId"]
        frame = editor.ask("stackTrace", threadId=thread)["stackFrames"][0]
        assert (frame["source"]["path"], frame["line"]) == (source["path"], 17)
        time.sleep(3)  # no wait for anything: this is the stop that must do no harm
        assert tiny.command("logs", "python").status == 0  # though it has never been ready
        editor.ask("continue", threadId=thread)
        create = ["kubectl", "create", "configmap", "resumed"]
        ready = ["kubectl", "rollout", "status", "deployment/python"]
        assert [tiny.command("exec", *words).status for words in (ready, create)] == [0, 0]
        status, rest = run.end()
    assert (status, "1 scenario: 1 passed" in rest, "waits in" in rest) == (0, True, False)
    pods = tiny.command("exec", "kubectl", "get", "pods", "-l", "app=python", "-o", "name")
    assert pods.output == ""


@pytest.mark.skipif(not (shutil.which("go") and shutil.which("dlv")), reason="needs Go and Delve")
def test_delve_stops_at_a_breakpoint_and_leader_election_is_off(tiny):
    options = ["--debugger", "go", "--debugger-port", "0", "--keep"]
    feature, env = tiny.write("c.feature", LEADING), {"GOFLAGS": "-buildvcs=false"}
    with running(tiny, "run", feature, *options, env=env) as run:
        session = subprocess.run(
            ["dlv", "connect", f"127.0.0.1:{port_of(run)}", "--allow-non-terminal-interactive"],
            input="break go/main.go:15\ncontinue\nprint flag\nclearall\nquit -c\n",
            env={"PATH": os.environ["PATH"], "HOME": str(tiny.directory)},
            capture_output=True,
            text=True,
        )
        assert '"--leader-elect=false"' in session.stdout, session
        assert "optimized" not in session.stdout
        assert run.end()[0] == 0


def test_a_request_is_sent_again_while_its_webhook_is_held_up(cluster):
    hooks = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    path, client = "/api/v1/namespaces/default/configmaps", Client(cluster.connect())
    body = {"metadata": {"generateName": "held-up-", "labels": {"held-up": "yes"}}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["configmaps"]}

    def create():
        return client.request("POST", path, body=body, query={"dryRun": "All"}, tolerate=[500])

    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor() as pool:
        hook = {
            "name": "held-up.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{silent.getsockname()[1]}"},
            "rules": [rule | {"operations": ["CREATE"]}],
            "objectSelector": {"matchLabels": body["metadata"]["labels"]},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 1,
        }
        client.request("POST", hooks, body={"metadata": {"name": "held-up"}, "webhooks": [hook]})
        try:
            while create().status != 500:  # the server has yet to learn of the webhook
                pass
            client.outwaits_webhooks = True
            reply = pool.submit(create)
            calls = [silent.accept()[0] for _ in range(3)]  # the one above, this, and this again
        finally:
            client.request("DELETE", f"{hooks}/held-up")
        assert reply.result().status == 201
    for call in calls:
        call.close()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can connect as another user")
def test_another_user_is_turned_away(cluster):
    relay = Relay(cluster, "example.com/none", 0, 1, announce=lambda: None)
    relay.start()
    wait_for_end = f"exec 3<>/dev/tcp/127.0.0.1/{relay.port}; cat <&3; echo closed"
    with socket.create_connection(("127.0.0.1", relay.port)) as own:
        other = subprocess.run(["bash", "-c", wait_for_end], user=65534, capture_output=True)
        assert (other.stdout, other.stderr) == (b"closed\n", b"")
        assert select.select([own], [], [], 0)[0] == []  # it is held until a pod listens
    relay.close()
