"""What a pod's process can see and change."""

import base64
import json
import os
import tempfile
from pathlib import Path

import pytest
from providers.local.pods import is_ready, main_status, until, waiting

from gherkube.clusters.programs import program
from gherkube.config.model import ClusterSettings
from gherkube.process import run
from gherkube.providers.local.host_command import find_sandbox
from gherkube.providers.local.linux.sandbox import ISOLATION, Mount, mount_arguments

WHO_AM_I = ["auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"]


def mounted(**paths):
    return {"volumeMounts": [{"name": name, "mountPath": str(at)} for name, at in paths.items()]}


def kubectl_image(runner):
    return runner.image(command=[str(program("kubectl", ClusterSettings()))])


def test_a_pod_is_its_service_account_under_rbac_and_is_audited(runner):
    runner.create("serviceaccounts", "robot")
    rule = {"apiGroups": [""], "resources": ["configmaps", "secrets"], "verbs": ["create"]}
    runner.create("rbac.authorization.k8s.io:roles", "maker", rules=[rule])
    runner.create(
        "rbac.authorization.k8s.io:rolebindings",
        "maker",
        roleRef={"kind": "Role", "name": "maker"},
        subjects=[{"kind": "ServiceAccount", "name": "robot"}],
    )
    script = """
        until "$0" auth can-i create secrets; do :; done
        "$0" create configmap made --from-literal=key=visible-value
        "$0" create secret generic made --from-literal=key=hidden-value
        ! "$0" get pods
    """
    image = runner.image(command=["sh", "-ec", script, str(program("kubectl", ClusterSettings()))])
    user = f"system:serviceaccount:{runner.namespace}:robot"
    assert f'"{user}" cannot list' in runner.run(image, serviceAccountName="robot")
    assert runner.find("configmaps/made")["data"] == {"key": "visible-value"}

    def audited():
        lines = runner.cluster.audit_log.read_text().split("\n")[:-1]
        events = [json.loads(line) for line in lines if user in line]
        return {(each["verb"], each.get("objectRef", {}).get("resource")): each for each in events}

    events = until(lambda: ("list", "pods") in audited() and audited())
    assert events["create", "configmaps"]["requestObject"]["data"] == {"key": "visible-value"}
    assert events["create", "secrets"]["level"] == "Metadata"
    assert events["list", "pods"]["responseStatus"]["code"] == 403
    log = runner.cluster.audit_log.read_text()
    assert base64.b64encode(b"hidden-value").decode() not in log
    lines = log.split("\n")[:-1]
    controllers = [line for line in lines if '"username":"system:kube-controller-manager"' in line]
    assert not {json.loads(line)["verb"] for line in controllers} & {"get", "list", "watch"}
    assert '"username":"system:node:' not in log


@pytest.mark.usefixtures("sandbox")
def test_a_process_that_empties_its_volume_leaves_the_hosts_directory_alone(runner):
    directory = runner.workdir / "cache"
    directory.mkdir()
    (directory / "precious").write_text("keep me")
    image = runner.image(f"""
        import pathlib
        cache = pathlib.Path({str(directory)!r})
        (cache / "its-own").touch()
        for file in list(cache.iterdir()):
            print("removing", file.name)
            file.unlink()
    """)
    volumes = [{"name": "cache", "emptyDir": {}}]
    assert runner.run(image, mounted(cache=directory), volumes=volumes) == "removing its-own\n"
    assert [file.read_text() for file in directory.iterdir()] == ["keep me"]


@pytest.mark.usefixtures("sandbox")
def test_the_host_is_read_only_and_credentials_and_tmp_are_out_of_view(runner):
    (runner.workdir / "data").mkdir()
    (runner.workdir / "data/file").write_text("of the host")
    with tempfile.NamedTemporaryFile(dir="/tmp") as bystander:
        image = runner.image(f"""
            import os
            print(open("/from-host/file").read())
            paths = "/", ".", "/usr", "/from-host", "/tmp"
            print([path for path in paths if os.access(path, os.W_OK)])
            print(*map(os.path.exists, {[str(runner.cluster.kubeconfig), bystander.name]}))
        """)
        volumes = [{"name": "host", "hostPath": {"path": str(runner.workdir / "data")}}]
        output = runner.run(image, mounted(host="/from-host"), volumes=volumes)
    assert output.splitlines() == ["of the host", "['/tmp']", "False False"]


@pytest.mark.usefixtures("sandbox")
def test_a_hidden_directory_stays_hidden_inside_a_visible_one(tmp_path):
    (tmp_path / "cluster").mkdir()
    (tmp_path / "cluster/kubeconfig").touch()
    (tmp_path / "link").symlink_to("cluster")
    (tmp_path / "volume").mkdir()
    mounts = [Mount(tmp_path / "new/place", tmp_path / "volume")]
    view = mount_arguments(mounts, visible=[tmp_path], hidden=[tmp_path / "link"])
    bwrap, _ = find_sandbox(ClusterSettings())
    listed = run([bwrap, *ISOLATION, *view, "find", tmp_path, "-printf", "%P\n"], timeout=30)
    assert sorted(listed.stdout.split()) == ["cluster", "link", "new", "new/place", "volume"]


@pytest.mark.usefixtures("sandbox")
def test_volumes_appear_at_paths_that_the_host_lacks(runner):
    runner.create("configmaps", "settings", data={"a": "A", "b": "B"})
    runner.create("secrets", "keys", stringData={"key": "K"})
    name = {"path": "name", "fieldRef": {"fieldPath": "metadata.namespace"}}
    volumes = {
        "settings": {"configMap": {"name": "settings", "items": [{"key": "a", "path": "in/a"}]}},
        "keys": {"secret": {"secretName": "keys"}},
        "both": {"projected": {"sources": [{"configMap": {"name": "settings"}}]}},
        "about": {"downwardAPI": {"items": [name]}},
    }
    container = mounted(
        settings="/gherkube-test",
        keys="/gherkube-test/nested",
        about="/var/run/gherkube-test",
    )
    single = {"name": "both", "mountPath": "/etc/gherkube-test.conf", "subPath": "b"}
    container["volumeMounts"].append(single)
    container["args"] = [
        *("/gherkube-test/in/a", "/gherkube-test/nested/key"),
        *("/etc/gherkube-test.conf", "/var/run/gherkube-test/name"),
    ]
    listed = [{"name": name, **volume} for name, volume in volumes.items()]
    assert runner.run(runner.image(command=["cat"]), container, volumes=listed) == (
        f"AKB{runner.namespace}"
    )
    assert not any(map(os.path.lexists, ["/gherkube-test", single["mountPath"]]))


@pytest.mark.usefixtures("sandbox")
def test_a_pod_waits_for_its_secret_and_sees_it_change(runner):
    image = runner.image("""
        import time
        while print(open("/tmp/certs/key").read()) is None:
            time.sleep(0.05)
    """)
    volumes = [{"name": "keys", "secret": {"secretName": "late"}}]
    runner.pod("patient", image, mounted(keys="/tmp/certs"), volumes=volumes)
    pod = runner.wait("patient", lambda pod: "message" in waiting(pod))
    assert waiting(pod) == {"reason": "ContainerCreating", "message": 'secret "late" not found'}
    runner.create("secrets", "late", stringData={"key": "first"})
    runner.log_shows("patient", "first")
    runner.patch("secrets/late", {"stringData": {"key": "second"}})
    runner.log_shows("patient", "second")
    assert main_status(runner.wait("patient", is_ready))["restartCount"] == 0


def test_without_a_sandbox_a_pod_without_volumes_gets_a_kubeconfig(without_sandbox):
    runner = without_sandbox()
    user = runner.run(kubectl_image(runner), {"args": WHO_AM_I, "ports": [{"containerPort": 80}]})
    assert user == f"system:serviceaccount:{runner.namespace}:default"


def test_without_a_sandbox_a_pod_with_volumes_is_refused_unless_allowed(without_sandbox, tmp_path):
    spec = {"volumes": [{"name": "cache", "emptyDir": {}}]}
    container, trace = mounted(cache=tmp_path / "cache"), Path(tmp_path, "ran")
    runner = without_sandbox()
    runner.pod("refused", runner.image(command=["touch", str(trace)]), container, **spec)
    pod = runner.wait("refused", lambda pod: waiting(pod).get("reason") == "CreateContainerError")
    assert "no user namespaces" in waiting(pod)["message"]
    assert "allowUnsandboxedPods" in waiting(pod)["message"]
    assert not trace.exists()
    runner.request("DELETE", "pods/refused")
    until(lambda: not runner.find("pods/refused"))

    runner = without_sandbox(allowUnsandboxedPods=True)
    runner.run(runner.image(command=["touch", str(trace)]), container, **spec)
    assert trace.exists()


def test_without_a_sandbox_a_demand_for_a_private_network_is_refused(without_sandbox):
    runner = without_sandbox()
    runner.pod("refused", runner.image(command=["true"], network="private"))
    pod = runner.wait("refused", lambda pod: waiting(pod).get("reason") == "CreateContainerError")
    assert "no private network" in waiting(pod)["message"]
    runner.clear()
