"""`withoutSandbox`: volumes and ports on a machine that allows no namespaces."""

import json
import urllib.request

import psutil
import pytest
from providers.local.pods import SERVER, is_ready, until, waiting

from gherkube.systems.runtime.readiness import holds_lease


def test_a_process_gets_its_volumes_and_leaves_the_hosts_directory_alone(without_sandbox, tmp_path):
    runner, cache = without_sandbox(), tmp_path / "cache"
    cache.mkdir()
    runner.create("secrets", "keys", stringData={"key": "first"})
    script = 'touch "$0/a" "$OWN/b"; echo $(ls "$CACHE") "$1"; while cat "$2"; do sleep .05; done'
    plain = {"volumes": {str(cache): "CACHE", "/keys/": "KEYS"}, "args": ["$(KEYS)/key"]}
    container = {
        "args": [str(cache), "--other=/keys2:/a/keys"],
        "env": [{"name": "OWN", "value": str(cache)}],
        "volumeMounts": [
            {"name": "cache", "mountPath": str(cache)},
            {"name": "keys", "mountPath": "/keys"},
        ],
    }
    volumes = [
        {"name": "cache", "emptyDir": {}},
        {"name": "keys", "secret": {"secretName": "keys"}},
    ]
    image = runner.image(command=["sh", "-ec", script], withoutSandbox=plain)
    runner.pod("it", image, container, volumes=volumes)
    runner.log_shows("it", "a b --other=/keys2:/a/keys\nfirst")
    runner.patch("secrets/keys", {"stringData": {"key": "second"}})
    runner.log_shows("it", "second")
    assert list(cache.iterdir()) == []
    runner.clear()


@pytest.mark.parametrize(
    ("path", "says"), [("/unlisted", "withoutSandbox"), ("/listed", "only a sandbox can make")]
)
def test_an_unlisted_mount_and_a_directory_of_the_host_are_refused(
    without_sandbox, tmp_path, path, says
):
    runner, trace = without_sandbox(), tmp_path / "ran"
    image = runner.image(
        command=["touch", str(trace)], withoutSandbox={"volumes": {"/listed": "A"}}
    )
    volumes = [{"name": "v", "hostPath": {"path": str(tmp_path)}}]
    runner.pod("it", image, {"volumeMounts": [{"name": "v", "mountPath": path}]}, volumes=volumes)
    pod = runner.wait("it", lambda pod: waiting(pod).get("reason") == "CreateContainerError")
    assert says in waiting(pod)["message"] and not trace.exists()
    runner.clear()


def test_pods_share_a_port_on_loopback_and_their_service_answers_until_they_go(without_sandbox):
    runner = without_sandbox()
    image = runner.image(SERVER)
    spec = {"selector": {"app": "two"}, "ports": [{"port": 18444, "targetPort": 8081}]}
    ip = runner.create("services", "web", spec=spec)["spec"]["clusterIP"]
    container = {"args": ["8081"], "readinessProbe": {"httpGet": {"port": 8081}}}
    for name in ("one", "two"):
        runner.pod(name, image, container, {"app": name})
    for name in ("one", "two"):
        assert runner.cluster.pod_get(runner.wait(name, is_ready), 8081, "/") == (200, name)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert direct.open(f"http://{ip}:18444", timeout=30).read() == b"two"

    supervisor = psutil.Process(int((runner.cluster.directory / "supervisor.pid").read_text()))

    def listening():
        pids = {each.pid for each in (supervisor, *supervisor.children(recursive=True))}
        sockets = psutil.net_connections("tcp")
        return {each.laddr.ip for each in sockets if each.pid in pids and each.status == "LISTEN"}

    assert {ip} <= listening() and all(each.startswith("127.") for each in listening())
    runner.clear()
    until(lambda: ip not in listening())


def test_a_lease_under_the_hosts_name_is_only_a_plain_processs(without_sandbox):
    runner = without_sandbox()
    code = "import socket, time; print(socket.gethostname(), 'leads'); time.sleep(900)"
    runner.pod("plain", runner.image(code))
    runner.pod("simulated", "example.com/other")
    plain, simulated = runner.wait("plain", is_ready), runner.wait("simulated", is_ready)
    name = runner.cluster.pod_log(runner.log_shows("plain", "leads"), "main").split()[0]
    lease = {"spec": {"holderIdentity": f"{name}_1f0c"}}
    assert holds_lease(plain, lease)
    assert not holds_lease(simulated, lease)
    assert not holds_lease(plain, {"spec": {"holderIdentity": f"{name}2_1f0c"}})
    runner.clear()


def test_a_process_that_exits_at_once_is_never_ready(without_sandbox):
    runner = without_sandbox()
    pod = runner.pod("it", runner.image(command=["false"]))
    since = {"watch": "true", "resourceVersion": pod["metadata"]["resourceVersion"]}
    path = f"/api/v1/namespaces/{runner.namespace}/pods"
    with runner.cluster.client.stream(path, since, silence=60) as watch:
        for event in map(json.loads, watch):
            statuses = event["object"]["status"].get("containerStatuses", [])
            assert not any(each["ready"] for each in statuses)
            if any(each["restartCount"] >= 2 for each in statuses):
                break
        else:
            pytest.fail("It was not restarted")
    runner.clear()
