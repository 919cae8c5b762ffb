import json
from dataclasses import replace

import pytest
from systems.helpers import IDLE, IMAGE

from gherkube.clusters.session import ClusterSession
from gherkube.config.loading import load_config
from gherkube.config.model import Variation
from gherkube.errors import InputError, SetupError
from gherkube.kube.client import Client
from gherkube.scenario.system_monitor import SystemMonitor
from gherkube.systems.install import upgrade
from gherkube.systems.install.state import Installation
from gherkube.systems.install.writer import Writer
from gherkube.systems.system import BadSystem, System


def write_releases(sample, old, new, **settings):
    sample.write_config(*old)
    (sample.directory / "system.yaml").rename(sample.directory / "old.yaml")
    releases = {"old": {"install": [{"manifests": "old.yaml"}]}}
    sample.write_config(*new, releases=releases, **settings)


def with_old_release(sample, old, new, **settings):
    write_releases(sample, old, new, **settings)
    system = sample.begin_run()
    system.ensure_installed("old")
    return system


def crd(sample):
    group, schema = f"{sample.name}.example.com", {"openAPIV3Schema": {"type": "object"}}
    spec = {"group": group, "scope": "Cluster", "names": {"kind": "Relic", "plural": "relics"}}
    spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    made = sample.object("CustomResourceDefinition", f"relics.{group}", spec=spec)
    return made | {"apiVersion": "apiextensions.k8s.io/v1"}


def test_an_upgrade_rolls_only_what_changed_and_frees_the_old_leaders_lease(sample):
    steady = sample.workload(name="steady")
    spec = {"secretName": "tls", "dnsNames": ["a.example.com"]}
    both = [steady, sample.object("Certificate", "tls", "cert-manager.io/v1", spec=spec)]
    old, new = (sample.workload(f"echo {text}; {IDLE}") for text in ("old", "new"))
    system = with_old_release(sample, [*both, old], [*both, new], certificates="generate")
    before, secret = sample.pods(), sample.get("secrets/tls")
    (leader,) = sample.get("pods?labelSelector=app=manager")["items"]
    held = {"holderIdentity": leader["metadata"]["name"] + "_1"}
    lease = sample.object("Lease", "leader", "coordination.k8s.io/v1", spec=held)
    sample.send("POST", "coordination/leases", lease)

    assert system.upgrade(None, "upgrade") is None

    after = sample.pods()
    assert before.keys() - after.keys() == {leader["metadata"]["uid"]}
    assert len(after) == 2
    assert sample.get("coordination/leases/leader")["spec"]["holderIdentity"] == ""
    assert sample.get("secrets/tls")["data"] == secret["data"]


def test_a_crash_of_the_old_release_during_the_upgrade_is_seen(sample):
    # The old pod exits once the ConfigMap is there, well before the new pod is available.
    volumes = [{"name": "flag", "configMap": {"name": "flag", "optional": True}}]
    script = (
        f"[ -e /flag/set ] && {{ {IDLE}; }}; until [ -e /flag/set ]; do sleep .05; done; exit 7"
    )
    mounts = [{"name": "flag", "mountPath": "/flag"}]
    old = sample.workload(script, volumes=volumes, volumeMounts=mounts)
    flag, new = sample.object("ConfigMap", "flag", data={"set": "yes"}), sample.workload()
    new["spec"]["minReadySeconds"] = 3
    system = with_old_release(sample, [old], [flag, new])
    monitor = SystemMonitor(system, exclusive=True)
    with monitor.following_upgrade():
        system.upgrade(None, "upgrade")
    assert "exited with status 7" in monitor.describe_crash(monitor.crashed_pod())


def test_a_release_without_a_command_does_not_run_that_of_another(sample):
    releases = {"old": {"images": {}}}
    system = sample.install(sample.workload(f"echo ran; {IDLE}"), releases=releases)
    system.ensure_installed("old")
    assert system.installation.simulated_pods
    assert IMAGE not in system.installation.images


def test_changing_the_release_deletes_no_object_of_the_users(sample):
    system = with_old_release(sample, [crd(sample)], [])
    mine = sample.object("ConfigMap", "mine", data={"a": "b"})
    sample.send("POST", "configmaps?fieldManager=kubectl-create", mine)
    relics, client = f"/apis/{sample.name}.example.com/v1/relics", sample.cluster.client
    relic = {"apiVersion": f"{sample.name}.example.com/v1", "kind": "Relic"}
    client.request("POST", relics, body=relic | {"metadata": {"name": "mine"}})
    with pytest.raises(SetupError, match='would delete Relic "mine", which no run has made'):
        system.ensure_installed()
    client.request("DELETE", f"{relics}/mine")
    sample.begin_run().ensure_installed()
    assert sample.get("configmaps/mine")
    assert client.request("GET", relics, tolerate=(404,)).status == 404


def operator(sample, name="operator"):
    """A workload with no pods, whose account may do anything in the system's namespace."""
    workload = sample.workload(name=name)
    workload["spec"]["replicas"] = 0
    workload["spec"]["template"]["spec"]["serviceAccountName"] = name
    binding = sample.object(
        "RoleBinding",
        name,
        "rbac.authorization.k8s.io/v1",
        roleRef={"kind": "ClusterRole", "name": "cluster-admin"},
        subjects=[{"kind": "ServiceAccount", "name": name, "namespace": sample.name}],
    )
    return [sample.object("ServiceAccount", name), binding, workload]


def send_as(sample, account, method, path, body):
    """Send a request below the system's namespace with a ServiceAccount's token."""
    token = sample.send("POST", f"serviceaccounts/{account}/token", {})["status"]["token"]
    root = f"/apis/{sample.name}.example.com/v1" if path.startswith("own/") else "/api/v1"
    client = Client(replace(sample.cluster.connect(), authorization=lambda: f"Bearer {token}"))
    client.request(
        method,
        f"{root}/namespaces/{sample.name}/{path.removeprefix('own/')}",
        body=body,
        content_type="application/merge-patch+json" if method == "PATCH" else "application/json",
    )
    client.close()


def config_map(**metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "b"}}


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr("gherkube.progress._show", lines.append)
    return lines


def test_a_reset_undoes_what_the_system_wrote_and_nothing_of_anyone_elses(sample, said):
    shipped = [sample.object("Secret", "key"), sample.object("ConfigMap", "anchor")]
    old = [*operator(sample, "old"), *shipped, sample.crd("Relic")]
    system = with_old_release(sample, old, [*operator(sample), *shipped])
    account, binding, _ = operator(sample, "neighbour")
    sample.send("POST", "serviceaccounts", account)
    bindings = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{sample.name}/rolebindings"
    sample.cluster.client.request("POST", bindings, body=binding)
    held = {"finalizers": ["example.com/hold"]}
    for metadata in ({"name": "made", **held}, {"generateName": "made-"}, {"name": "edited"}):
        send_as(sample, "old", "POST", "configmaps", config_map(**metadata))
    send_as(sample, "old", "POST", "own/relics", sample.custom("Relic", "made"))
    send_as(sample, "old", "PATCH", "secrets/key", {"metadata": held, "stringData": {"a": "b"}})
    send_as(sample, "neighbour", "POST", "configmaps", config_map(name="neighbours"))
    sample.send("PATCH", "configmaps/edited?fieldManager=Terraform", {"data": {"a": "mine"}})
    sample.send("POST", "configmaps?fieldManager=helm", config_map(name="helms"))
    send_as(sample, "old", "PATCH", "configmaps/helms", {"data": {"seen": "yes"}})
    anchor = sample.get("configmaps/anchor")["metadata"]["uid"]
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "anchor", "uid": anchor}
    sample.send("POST", "configmaps", config_map(name="dependent", ownerReferences=[owner]))
    sample.send("POST", "own/relics?fieldManager=helm", sample.custom("Relic", "helms"))
    with pytest.raises(SetupError, match='would delete Relic "helms"'):
        system.ensure_installed()
    sample.send("DELETE", "own/relics/helms")

    sample.begin_run().ensure_installed()

    left = set(sample.names("configmaps")) - {"kube-root-ca.crt"}
    assert left == {"anchor", "dependent", "edited", "helms", "neighbours"}
    assert sample.get("configmaps/anchor")["metadata"]["uid"] == anchor
    assert "data" not in sample.get("secrets/key")
    assert any(line.startswith("deleting") and 'ConfigMap "made"' in line for line in said)


def test_without_an_audit_log_a_reset_names_what_it_cannot_attribute(sample, said, monkeypatch):
    system = with_old_release(sample, [sample.object("Secret", "key")], [])
    sample.send("POST", "configmaps?fieldManager=helm", config_map(name="unknown"))
    monkeypatch.setattr(type(sample.cluster), "audit_log", None)
    system.ensure_installed()
    assert sample.get("configmaps/unknown")
    assert any(line.startswith('keeping ConfigMap "unknown"') for line in said)


def test_a_dropped_namespace_is_not_deleted_with_an_object_of_the_users(sample):
    path, client = f"/api/v1/namespaces/{sample.name}-old", sample.cluster.client
    sample.leftovers.append(path)
    namespace = {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": f"{sample.name}-old"},
    }
    system = with_old_release(sample, [namespace], [])
    client.request("POST", f"{path}/configmaps", body=config_map(name="mine"))
    with pytest.raises(SetupError, match='would delete ConfigMap "mine"'):
        system.upgrade(None, "upgrade")
    system.ensure_installed()
    assert "deletionTimestamp" not in client.request("GET", path).json()["metadata"]


def test_a_reset_forgets_the_versions_that_another_release_stored(sample):
    old, new = sample.crd("Relic"), sample.crd("Relic")
    (v1,) = old["spec"]["versions"]
    old["spec"]["versions"] = [v1, v1 | {"name": "v2", "storage": False}]
    new["spec"]["versions"] = [v1 | {"storage": False}, v1 | {"name": "v2"}]
    system = with_old_release(sample, [old], [new])

    def stored():
        crd = sample.cluster.client.request("GET", sample.leftovers[0]).json()
        return crd["status"]["storedVersions"]

    system.upgrade(None, "upgrade")
    assert stored() == ["v1", "v2"]
    system.ensure_installed("old")
    assert stored() == ["v1"]
    sample.send("POST", "own/relics", sample.custom("Relic", "mine"))
    system.ensure_installed()
    assert sample.get("own/relics/mine")


def test_what_a_killed_first_installation_made_is_removed(sample, monkeypatch):
    write_releases(sample, [sample.object("ConfigMap", name) for name in ("a", "b")], [])
    write, save = Writer.write, Installation.save

    def killed_at_b(writer, obj):
        if obj["metadata"]["name"] == "b":
            monkeypatch.setattr(Installation, "save", lambda *_: None)  # the dead save nothing
            raise KeyboardInterrupt
        return write(writer, obj)

    monkeypatch.setattr(Writer, "write", killed_at_b)
    with pytest.raises(KeyboardInterrupt):
        sample.begin_run().ensure_installed("old")
    monkeypatch.setattr(Installation, "save", save)
    assert sample.get("configmaps/a")
    sample.begin_run().ensure_installed()
    assert not sample.get("configmaps/a")


def test_an_upgrade_prunes_what_a_run_made_and_not_what_a_user_did(sample):
    sample.install(sample.object("Secret", "first"))
    sample.send("POST", "configmaps", config_map(name="users"))
    sample.send("POST", "configmaps", config_map(name="runs", labels={"gherkube/run": "earlier"}))
    system = with_old_release(
        sample, [sample.object("ConfigMap", n) for n in ("users", "runs")], []
    )
    system.upgrade(None, "upgrade")
    assert not sample.get("configmaps/runs")
    system.ensure_installed("old")
    system.ensure_installed()
    assert sample.get("configmaps/users")


def env_of(sample):
    (container,) = sample.get("apps/deployments/operator")["spec"]["template"]["spec"]["containers"]
    return {each["name"] for each in container.get("env", [])}


def test_inherited_code_is_warned_of_and_a_scenarios_env_ends_with_it(sample):
    both = operator(sample)
    system = with_old_release(sample, [*both, sample.object("ConfigMap", "old")], both)
    system.reconfigure(Variation(env={"OWN": "1"}))
    assert "runs the same code" in system.upgrade(None, "upgrade")
    assert "OWN" in env_of(sample)
    System(system.session, sample.name).ensure_installed("old")  # another worker
    system.ensure_installed("old")
    system.upgrade(None, "upgrade")
    assert "OWN" not in env_of(sample)


def test_a_refused_upgrade_leaves_the_scenarios_changes_and_the_record(sample, monkeypatch):
    system = with_old_release(sample, operator(sample), operator(sample))
    system.stop()
    system.reconfigure(Variation(env={"OWN": "1"}))

    def refuse(*_):
        raise InputError("would overwrite")

    monkeypatch.setattr(upgrade, "claim", refuse)
    with pytest.raises(InputError, match="would overwrite"):
        system.upgrade(None, "upgrade")
    assert system.is_stopped
    assert [use["release"] for use in system.installation.uses] == ["old"]
    system.restore()
    assert "OWN" not in env_of(sample)


@pytest.mark.parametrize("has_installed_it", [True, False])
def test_a_reset_gives_no_run_the_code_of_another(sample, has_installed_it):
    old, ours, theirs = ([sample.object("ConfigMap", "code", data={"of": of})] for of in "abc")
    first = with_old_release(sample, old, ours)
    if has_installed_it:
        first.ensure_installed()
        first.ensure_installed("old")
    manifests = sample.directory / "system.yaml"
    text = manifests.read_text()
    write_releases(sample, old, theirs)
    second = sample.begin_run(ending_others=False)
    if has_installed_it:
        with pytest.raises(SetupError, match="another run is using it"):
            second.ensure_installed()
        assert sample.get("configmaps/code")["data"] == {"of": "a"}
    else:
        second.ensure_installed()
        manifests.write_text(text)
        with pytest.raises(SetupError, match="another run is using it"):
            first.ensure_installed()


def test_a_release_without_a_command_leaves_another_system_its_image(sample):
    write_releases(sample, [], [sample.workload()])
    config = json.loads((sample.directory / "gherkube.yaml").read_text())
    own = config["systems"][sample.name]
    own["releases"] = {"old": {"images": {}}}
    other = {"install": [{"manifests": "old.yaml"}], "images": own["images"]}
    config["systems"][f"{sample.name}-other"] = other
    with (sample.directory / "old.yaml").open("a") as file:
        file.write("\n---\n" + json.dumps(operator(sample)[-1]))
    (sample.directory / "gherkube.yaml").write_text(json.dumps(config))
    system = sample.begin_run()
    neighbour = System(system.session, f"{sample.name}-other")
    neighbour.ensure_installed()
    neighbour.close()
    system.ensure_installed("old")
    assert system.installation.simulated_pods
    assert not sample.cluster.simulates(IMAGE)


@pytest.fixture
def two_systems(sample):
    """Writes the systems "a" and "b", and returns a function that installs one in a run."""
    sessions = []

    def write(a, b):
        systems = {}
        for name, objects in (("a", a), ("b", b)):
            sample.write_config(*objects)
            (sample.directory / "system.yaml").rename(sample.directory / f"{name}.yaml")
            systems[sample.name + name] = {"install": [{"manifests": f"{name}.yaml"}]}
        (sample.directory / "gherkube.yaml").write_text(json.dumps({"systems": systems}))

        def install(name, run):
            config = load_config(sample.directory / "gherkube.yaml")
            sessions.append(ClusterSession(sample.cluster, config, sample.name + run))
            system = System(sessions[-1], sample.name + name)
            try:
                system.ensure_installed()
            finally:
                system.close()

        return install

    yield write
    for session in sessions:
        session.close()


def test_a_system_is_not_installed_over_another_in_the_same_run(sample, two_systems):
    a, b = ([sample.object("ConfigMap", "settings", data={"of": name})] for name in "ab")
    install = two_systems(a, b)
    install("a", "1")
    with pytest.raises(BadSystem, match=r'would overwrite ConfigMap "settings" .*`releases`'):
        install("b", "1")
    assert sample.get("configmaps/settings")["data"] == {"of": "a"}
    install("b", "2")
    assert sample.get("configmaps/settings")["data"] == {"of": "b"}


def test_systems_share_what_they_agree_on(sample, two_systems):
    cluster_wide = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    role = cluster_wide | {"metadata": {"name": sample.name}}
    as_helm_renders_it = cluster_wide | {"metadata": {"name": sample.name, "namespace": "x"}}
    install = two_systems([role], [as_helm_renders_it, sample.object("ConfigMap", "own")])
    install("a", "1")
    install("b", "1")
    assert sample.get("configmaps/own")
