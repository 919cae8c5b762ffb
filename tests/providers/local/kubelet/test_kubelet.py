"""Pods of the local cluster: simulated ones, and the life of those that really run."""

import json
import sys

import psutil
import pytest
from providers.local.pods import SERVER, is_ready, main_status, until, waiting

from gherkube.clusters.base import is_simulated
from gherkube.config.model import Image
from gherkube.errors import InputError, SetupError

SLEEPER = "import time; time.sleep(600)"


def test_a_rollout_of_simulated_pods_finishes_and_they_go_when_deleted(runner):
    template = {
        "metadata": {"labels": {"app": "web"}},
        "spec": {"containers": [{"name": "main", "image": "unknown.example/web:1"}]},
    }
    spec = {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template}
    runner.create("apps:deployments", "web", spec=spec)
    until(lambda: runner.find("apps:deployments/web")["status"].get("availableReplicas") == 3)
    pods = runner.find("pods")["items"]
    assert [is_simulated(pod) for pod in pods] == [True] * 3
    assert runner.cluster.pod_log(pods[0], "main") == ""
    status, cause = runner.cluster.pod_get(pods[0], 80, "/")
    assert status == 503 and "simulated" in cause
    runner.request("DELETE", "apps:deployments/web")
    until(lambda: not runner.find("pods")["items"])


def test_environment_and_args_are_the_containers_and_not_the_users(runner, monkeypatch):
    monkeypatch.setenv("USERS_OWN", "private")
    runner.create("configmaps", "settings", data={"COLOUR": "blue"})
    runner.create("secrets", "keys", stringData={"key": "s3cret"})
    image = runner.image(
        "import json, os, sys; print(json.dumps([dict(os.environ), sys.argv[1:], os.getcwd()]))",
        args=["--last"],
        env={"OVERRIDDEN": "by the image"},
    )
    sources = {
        "KEY": {"secretKeyRef": {"name": "keys", "key": "key"}},
        "SPARE": {"configMapKeyRef": {"name": "absent", "key": "key", "optional": True}},
        "HERE": {"fieldRef": {"fieldPath": "metadata.namespace"}},
        "MEBIBYTES": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}},
        "CORES": {"resourceFieldRef": {"resource": "limits.cpu"}},
    }
    container = {
        "command": ["/replaced"],
        "args": ["$(MY_COLOUR)", "$$(KEY)", "$(UNKNOWN)", "a b; c"],
        "envFrom": [{"prefix": "MY_", "configMapRef": {"name": "settings"}}],
        "env": [
            *({"name": name, "valueFrom": source} for name, source in sources.items()),
            {"name": "JOINED", "value": "$(KEY)-$(MY_COLOUR)"},
            {"name": "OVERRIDDEN", "value": "by the pod"},
        ],
        "resources": {"limits": {"memory": "1Gi", "cpu": "1500m"}},
    }
    env, args, cwd = json.loads(runner.run(image, container))
    assert args == ["blue", "$(KEY)", "$(UNKNOWN)", "a b; c", "--last"]
    assert cwd == str(runner.workdir)
    assert env.items() >= {"JOINED": "s3cret-blue", "HERE": runner.namespace}.items()
    assert (env["MEBIBYTES"], env["CORES"], env["OVERRIDDEN"]) == ("1024", "2", "by the image")
    assert env["HOSTNAME"].startswith("once-")
    assert not {"USERS_OWN", "SPARE", "PYTEST_VERSION"} & env.keys()
    # A sandboxed pod has in-cluster config, and a plain one a kubeconfig of its own.
    assert ("KUBECONFIG" in env) != ("KUBERNETES_SERVICE_HOST" in env)
    assert "KUBECONFIG" not in env or runner.cluster.directory.name in env["KUBECONFIG"]


def test_an_exit_shows_as_a_restart_with_its_log(runner):
    image = runner.image("import sys, uuid; print(uuid.uuid4(), file=sys.stderr); sys.exit(7)")
    runner.pod("crash", image)
    pod = runner.wait(
        "crash",
        lambda pod: main_status(pod).get("restartCount") and waiting(pod).get("reason"),
    )
    assert waiting(pod)["reason"] == "CrashLoopBackOff"
    assert main_status(pod)["lastState"]["terminated"]["exitCode"] == 7
    assert not is_ready(pod) and not is_simulated(pod)
    of_that_crash = runner.cluster.pod_log(pod, "main", previous=True)
    assert len(of_that_crash.split()) == 1
    until(lambda: runner.cluster.pod_log(pod, "main") not in ("", of_that_crash))


def test_a_job_completes_after_its_init_container_beside_simulated_ones(runner):
    shared = {"volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}
    reach = {"args": ["/shared/note"], "withoutSandbox": {"volumes": {"/shared": "SHARED"}}}
    writer = runner.image("import sys; open(sys.argv[1], 'w').write('from init')", **reach)
    spec = {
        "restartPolicy": "Never",
        "volumes": [{"name": "shared", "emptyDir": {}}],
        "initContainers": [
            {"name": "unknown", "image": "unknown"},
            {"name": "sidecar", "image": runner.image(SLEEPER), "restartPolicy": "Always"},
            {"name": "writer", "image": writer, **shared},
        ],
        "containers": [
            {"name": "main", "image": runner.image(command=["awk", "1"], **reach), **shared},
            {"name": "proxy", "image": "unknown"},
        ],
    }
    runner.create("batch:jobs", "job", spec={"template": {"spec": spec}})
    until(lambda: runner.find("batch:jobs/job")["status"].get("succeeded"))
    [pod] = runner.find("pods")["items"]
    assert runner.cluster.pod_log(pod, "main") == "from init\n"


def test_a_failing_init_container_fails_a_pod_that_never_restarts(runner):
    inits = [{"name": "init", "image": runner.image("raise SystemExit(1)")}]
    runner.pod("doomed", runner.image("print('ran')"), initContainers=inits, restartPolicy="Never")
    pod = runner.wait("doomed", lambda pod: pod["status"]["phase"] == "Failed")
    assert pod["status"]["initContainerStatuses"][0]["state"]["terminated"]["exitCode"] == 1
    assert runner.cluster.pod_log(pod, "main") == ""


def test_deletion_sends_sigterm_then_sigkill_and_the_pod_goes_after_its_process(runner):
    image = runner.image("""
        import signal, time
        signal.signal(signal.SIGTERM, lambda *_: print("got SIGTERM"))
        print("listening")
        time.sleep(600)
    """)
    marker = f"marker-{runner.namespace}"
    runner.pod("stubborn", image, {"args": [marker]}, terminationGracePeriodSeconds=1)
    pod = runner.log_shows("stubborn", "listening")
    [program] = [
        each
        for each in psutil.process_iter(["cmdline"])
        if (words := each.info["cmdline"]) and (words[0], words[-1]) == (sys.executable, marker)
    ]
    runner.request("DELETE", "pods/stubborn")
    until(lambda: not runner.find("pods/stubborn"))
    assert not program.is_running()
    assert "got SIGTERM" in runner.cluster.pod_log(pod, "main")


def test_readiness_follows_its_probe_without_the_initial_delay(runner):
    probe = {"httpGet": {"path": "/healthy", "port": "web"}, "initialDelaySeconds": 600}
    container = {
        "args": ["8081"],
        "ports": [{"name": "web", "containerPort": 8081}],
        "startupProbe": {"tcpSocket": {"port": 8081}},
        "readinessProbe": {**probe, "periodSeconds": 1, "failureThreshold": 1},
    }
    runner.pod("web", runner.image(SERVER), container)
    pod = runner.wait("web", is_ready)
    assert runner.cluster.pod_get(pod, 8081, "/fall-sick") == (200, "web")
    assert main_status(runner.wait("web", lambda pod: not is_ready(pod)))["restartCount"] == 0


def test_a_pod_is_not_ready_until_its_exec_probe_passes(runner):
    container = {
        "args": ["8081"],
        "ports": [{"containerPort": 8081}],
        "readinessProbe": {"exec": {"command": ["test", "-e", "$(HOME)/sick"]}},
    }
    runner.pod("web", runner.image(SERVER), container)
    pod = runner.wait("web", lambda pod: runner.cluster.pod_get(pod, 8081, "/")[0] == 200)
    assert not is_ready(runner.find("pods/web"))
    runner.cluster.pod_get(pod, 8081, "/fall-sick")
    runner.wait("web", is_ready)


@pytest.mark.parametrize("kind", ["liveness", "startup"])
def test_a_failing_probe_restarts_the_container(runner, kind):
    probe = {"tcpSocket": {"port": 8081}, "periodSeconds": 1, "failureThreshold": 1}
    image = runner.image(SLEEPER, withoutSandbox={"ports": {8081: "UNUSED"}})
    runner.pod("deaf", image, {f"{kind}Probe": probe})
    pod = runner.wait("deaf", lambda pod: main_status(pod).get("restartCount"))
    end = main_status(pod)["lastState"]["terminated"]
    assert end["exitCode"] == 143 and f"{kind} probe" in end["message"]


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("bin/absent", "does not exist"),
        ("no-such-program", "not on PATH"),
        ("./plain", "not an executable"),
        ("./orphan", "No such file or directory"),
    ],
)
def test_a_command_that_cannot_run_says_so_with_the_fix(runner, command, says):
    (runner.workdir / "plain").touch()
    (runner.workdir / "orphan").write_text("#!/no/such/interpreter\n")
    (runner.workdir / "orphan").chmod(0o755)
    runner.pod("broken", runner.image(command=[command]))
    pod = runner.wait("broken", lambda pod: waiting(pod).get("reason") == "CreateContainerError")
    assert says in waiting(pod)["message"] and "gherkube.yaml" in waiting(pod)["message"]
    assert main_status(pod)["restartCount"] == 0


def test_prepare_builds_the_program_with_the_users_environment(runner, monkeypatch):
    monkeypatch.setenv("GREETING", "hello")
    build = 'printf "#!/bin/sh\\necho $GREETING" > built && chmod +x built'
    assert runner.run(runner.image(prepare=["sh", "-c", build], command=["./built"])) == "hello\n"
    with pytest.raises(SetupError, match="status 3:\n  no compiler"):
        runner.image(prepare=["sh", "-c", "echo no compiler; exit 3"], command=["./built"])


@pytest.mark.parametrize(
    "settings",
    [
        {"command": ["python", "-m", "pkg.main"]},
        {"command": ["python", "pkg/code.py"]},
        {"command": ["sh"], "sources": ["pkg/**/*.py"]},
    ],
)
def test_an_images_id_follows_its_code_and_nothing_else(cluster, tmp_path, settings):
    def identify(**more):
        return cluster.provide_image(["identified"], Image(**settings, **more), tmp_path)

    (tmp_path / "pkg/__pycache__").mkdir(parents=True)
    (tmp_path / "pkg/code.py").write_text("one")
    first = identify()
    (tmp_path / "pkg/__pycache__/code.pyc").write_text("compiled")
    (tmp_path / "notes.txt").write_text("unrelated")
    assert identify() == first != identify(args=["-v"])
    (tmp_path / "pkg/code.py").write_text("two")
    assert identify() != first


def test_sources_that_match_nothing_are_refused(runner):
    with pytest.raises(InputError, match="matches nothing"):
        runner.image(command=["sh"], sources=["misspelt/*.go"])


def test_a_simulated_pod_can_wait_out_its_probes_delay(runner):
    slow = runner.image(simulate="probe-delay")
    for name, image, delay in (("never", slow, 3600), ("soon", slow, 1), ("plain", "web", 3600)):
        probe = {"exec": {"command": ["true"]}, "initialDelaySeconds": delay}
        runner.pod(name, image, {"readinessProbe": probe})
    runner.wait("soon", is_ready)
    runner.wait("plain", is_ready)
    assert not is_ready(runner.wait("never", lambda pod: pod["status"]["phase"] == "Running"))


def test_a_simulated_pod_can_fail_to_pull_its_image(runner):
    runner.pod("broken", runner.image(simulate="pull-error"))
    pod = runner.wait("broken", waiting)
    assert (pod["status"]["phase"], waiting(pod)["reason"]) == ("Pending", "ImagePullBackOff")
    assert not is_ready(pod)
    runner.request("DELETE", "pods/broken")
    until(lambda: runner.find("pods/broken") is None)
