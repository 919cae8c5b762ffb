import json

import pytest
from systems.helpers import IDLE, IMAGE

from gherkube.clusters.session import ClusterSession
from gherkube.config.loading import load_config
from gherkube.errors import SetupError
from gherkube.scenario.system_monitor import SystemMonitor
from gherkube.systems.system import BadSystem, System


def with_old_release(sample, old, new, **settings):
    sample.write_config(*old)
    (sample.directory / "system.yaml").rename(sample.directory / "old.yaml")
    releases = {"old": {"install": [{"manifests": "old.yaml"}]}}
    sample.write_config(*new, releases=releases, **settings)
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
