"""Runs with `--cluster existing`, on a local cluster that stands in for someone else's."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from systems.helpers import IDLE, IMAGE, SampleSystem, scaffold_in

from gherkube.config.loading import load_config
from gherkube.config.model import ClusterSettings, Image
from gherkube.kube.api import Api
from gherkube.kube.client import ApiError
from gherkube.kube.polling import poll_until
from gherkube.providers.local import LocalCluster

ROLE = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: NAME}}"
APPLY_ROLE = f'''
    When resources are applied:
      """
      {ROLE}
      """
'''
NO_DEPLOYMENT = 'Then there are 0 pods labelled "app=manager" in namespace "NAME"'


@pytest.fixture(scope="module")
def cluster():
    """Not the shared one, since any other test's leftovers would look like changes."""
    directory = Path(tempfile.mkdtemp(prefix="gherkube-test-"))
    started = LocalCluster(ClusterSettings(), directory)
    started.start(os.getpid())
    started.provide_image([IMAGE], Image(command=["sh", "-c"]), directory.parent)
    yield started
    started.stop()
    shutil.rmtree(directory, ignore_errors=True)


class Host:
    def __init__(self, cluster, directory):
        self.suite = scaffold_in(directory / "suite")
        self.sample = SampleSystem(cluster, self.suite.directory)
        self.api = Api(cluster.client)
        self.kubeconfig = Path(shutil.copy(cluster.kubeconfig, directory / "kubeconfig"))
        (directory / "tmp").mkdir()
        self.env = {"KUBECONFIG": str(self.kubeconfig), "TMPDIR": str(directory / "tmp")}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}})
        for made in ("configmaps/kube-root-ca.crt", "serviceaccounts/default"):
            poll_until(lambda made=made: self.sample.get(made), f"no {made}", 60)

    @property
    def name(self):
        return self.sample.name

    def create(self, obj):
        self.api.create(*self.api.locate(obj, "default"))

    def feature(self, steps):
        text = f'Feature: F\n  Scenario: S\n    Given system "NAME" is installed\n{steps}\n'
        return self.suite.write("test.feature", text.replace("NAME", self.name))

    def run(self, *arguments, status=0):
        ran = self.suite.command("run", "--cluster=existing", *arguments, env=self.env)
        assert ran.status == status, ran.output
        return ran.output

    def snapshot(self):
        """Every object but for events and the control plane's own, and the kubeconfig file."""
        held = {"kubeconfig": self.kubeconfig.read_bytes()}
        self.api.discovery.forget()
        for kind in self.api.discovery.all_kinds():
            try:
                objects = [] if kind.name == "Event" else self.api.list(kind).items
            except ApiError:
                continue
            for metadata in (obj.pop("metadata") | {"rest": obj} for obj in objects):
                if not metadata.get("namespace", "").startswith("kube-"):
                    metadata["rest"].pop("status", None)
                    for bookkeeping in ("managedFields", "resourceVersion"):
                        metadata.pop(bookkeeping, None)
                    held[kind.name, metadata.get("namespace"), metadata["name"]] = metadata
        return held


@pytest.fixture
def host(cluster, tmp_path):
    made = Host(cluster, tmp_path)
    yield made
    made.sample.end_runs()


def test_a_scaffolded_operator_comes_and_goes_with_two_workers(host, cluster):
    image = (
        load_config(host.suite.directory / "gherkube.yaml").systems["gadgets"].images["controller"]
    )
    cluster.provide_image(["controller"], image, host.suite.directory)  # as a registry would
    host.create(host.sample.object("ServiceAccount", "gadgets-controller-manager"))
    before = host.snapshot()
    assert "2 passed" in host.run("features/gadgets.feature", "-n", "2")
    assert host.snapshot() == before


def test_a_namesake_is_not_taken_for_the_system(host):
    sample = host.sample
    namesake = sample.workload()
    namesake["spec"]["paused"] = True
    host.create(namesake)
    sample.write_config(sample.object("ConfigMap", "settings"), sample.workload())
    before = host.snapshot()
    said = host.run(host.feature('Then ServiceAccount "default" exists'), status=3)
    assert 'already has Deployment "manager"' in said
    assert host.snapshot() == before


def test_the_crds_that_a_chart_needs_first_do_not_make_it_look_installed(host):
    sample, theirs = host.sample, host.sample.object("ConfigMap", "settings")
    host.create(theirs)
    sample.chart({"crds/own.yaml": [sample.crd("Own")], "templates/settings.yaml": [theirs]})
    before = host.snapshot()
    said = host.run(host.feature('Then ServiceAccount "default" exists'), status=3)
    assert 'already has ConfigMap "settings"' in said
    assert host.snapshot() == before


def test_a_scenario_overwrites_no_bystander_and_a_failed_install_leaves_nothing(host):
    sample = host.sample
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    host.create(role | {"metadata": {"name": host.name}})
    sample.write_config(sample.object("ConfigMap", "settings"), sample.workload("exit 1"))
    feature = host.suite.write(
        "test.feature",
        f'Feature: F\n  Scenario: Applies{APPLY_ROLE}    Then ClusterRole "NAME" exists\n'
        '  Scenario: Installs\n    Given system "NAME" is installed\n'
        '    Then ClusterRole "NAME" exists\n'.replace("NAME", host.name),
    )
    before = host.snapshot()
    said = host.run(feature, status=3)
    assert f'ClusterRole "{host.name}" was there before' in said
    assert "keeps crashing" in said
    assert host.snapshot() == before


def test_an_installed_system_is_used_as_it_is_and_restored_after_a_stop(host):
    sample = host.sample
    theirs = sample.workload(f"echo theirs; {IDLE}")
    theirs["spec"]["replicas"] = 2
    host.create(theirs)
    sample.write_config(sample.workload())
    before = sample.get("apps/deployments/manager")["spec"]
    said = host.run(host.feature(f'When system "NAME" is stopped\n{NO_DEPLOYMENT}'))
    assert "using it as it is" in said
    after = sample.get("apps/deployments/manager")
    assert (after["spec"], after["status"]["readyReplicas"]) == (before, 2)


def test_down_undoes_a_killed_run(host):
    host.sample.write_config(host.sample.object("ConfigMap", "settings"))
    steps = f'{APPLY_ROLE}    Then within 600 seconds, ConfigMap "absent" exists'
    role = f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{host.name}"
    before = host.snapshot()
    with host.suite.spawn("run", "--cluster=existing", host.feature(steps), env=host.env) as run:
        try:
            poll_until(
                lambda: host.api.client.request("GET", role, tolerate=(404,)).status == 200,
                "the scenario applied nothing",
                120,
            )
        finally:
            run.kill()
    down = host.suite.command("down", env=host.env)
    assert (down.status, "1 killed run" in down.output) == (0, True), down.output
    assert host.snapshot() == before
    assert not list(Path(host.env["TMPDIR"]).iterdir())
