"""What `gherkube init` makes of a project's files alone."""

import copy
import json

import pytest
import yaml

from gherkube.cli import main
from gherkube.config.loading import load_config
from gherkube.init.project import find_project
from gherkube.init.samples import find_samples
from gherkube.init.stand_ins import crds_missed_in
from gherkube.systems.manifests.sources import read_system

CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "ships.sea.example.com"},
    "spec": {"group": "sea.example.com", "names": {"kind": "Ship", "plural": "ships"}},
}
WEBHOOKS = {
    "apiVersion": "admissionregistration.k8s.io/v1",
    "kind": "ValidatingWebhookConfiguration",
    "metadata": {"name": "hooks"},
    "webhooks": [{"clientConfig": {"service": {"name": "hooks", "namespace": "fleet"}}}],
}
MANAGER = {"name": "manager", "image": "controller:latest", "command": ["/manager"]}
MAIN = "package main\nfunc main() { ctrl.NewManager(config, options) }\n"


def deployment(*containers, **pod):
    template = {"spec": {"containers": list(containers or [MANAGER]), **pod}}
    identity = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "manager"}}
    return identity | {"spec": {"template": template}}


def ship(name, kind="Ship", **spec):
    identity = {"apiVersion": "sea.example.com/v1", "kind": kind, "metadata": {"name": name}}
    return json.dumps(identity | {"spec": spec})


def kubebuilder(suite, *objects, main="cmd/main.go", **kustomization):
    suite.write("PROJECT", "projectName: fleet")
    suite.write("go.mod", "require sigs.k8s.io/controller-runtime v0.24.1")
    suite.write(main, MAIN)
    suite.write("config/default/all.yaml", yaml.dump_all(objects or [CRD, deployment()]))
    kustomization |= {"namespace": "fleet", "resources": ["all.yaml"]}
    suite.write("config/default/kustomization.yaml", json.dumps(kustomization))


def init(suite):
    return main(["init", "--no-run", str(suite.directory)])


def drafted(suite):
    """The system that init writes, and its objects by kind."""
    assert init(suite) == 0
    config = load_config(suite.directory / "gherkube.yaml")
    ((name, system),) = config.systems.items()
    return system, {obj["kind"]: obj for obj in read_system(name, config)}


def contents(suite):
    return {file: file.read_bytes() for file in suite.directory.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    ("file", "package"),
    [("main.go", "."), ("cmd/main.go", "./cmd"), ("cmd/fleetd/run.go", "./cmd/fleetd")],
)
def test_the_managers_package_is_built(suite, file, package):
    suite.write("cmd/cli/main.go", "package main\nfunc main() {}")
    suite.write("gen.go", f"//go:build ignore\n{MAIN}")
    kubebuilder(suite, main=file)
    image = drafted(suite)[0].images["controller"]
    assert image.prepare == ["go", "build", "-o", *image.command, package]
    assert image.network == "private"


def test_the_image_is_the_managers_as_kustomize_renames_it(suite):
    proxy = {"name": "kube-rbac-proxy", "image": "example.com/kube-rbac-proxy:v1"}
    renamed = [{"name": "controller", "newName": "example.com:5000/fleet", "newTag": "v2"}]
    kubebuilder(suite, CRD, deployment(proxy, MANAGER), images=renamed)
    assert list(drafted(suite)[0].images) == ["example.com:5000/fleet"]


@pytest.mark.parametrize(
    ("container", "words", "args"),
    [
        ({"command": ["/manager", "serve", "-v"]}, ["serve", "-v"], []),
        ({"command": ["/manager", "--in=$(HERE)"]}, [], ["--in=$(HERE)"]),
        ({"command": ["sh", "-c", "/manager"]}, [], []),
        ({"args": ["-v"]}, ["start"], []),
        ({}, ["start", "--all"], []),
    ],
)
def test_what_follows_the_program_is_kept(suite, container, words, args):
    kubebuilder(suite, deployment({"name": "manager", "image": "controller"} | container))
    suite.write("Dockerfile", 'ENTRYPOINT ["/manager", "start"]\nCMD ["--all"]')
    image = drafted(suite)[0].images["controller"]
    assert (image.command[1:], image.args) == (words, args)


def test_what_a_new_cluster_lacks_is_left_out_or_stood_in_for(suite, capsys):
    monitor = {"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor"}
    env = [
        {"name": "A", "valueFrom": {"secretKeyRef": {"name": "cloud", "key": "token"}}},
        {
            "name": "B",
            "valueFrom": {"configMapKeyRef": {"name": "c", "key": "k", "optional": True}},
        },
    ]
    kubebuilder(suite, monitor | {"metadata": {"name": "m"}}, deployment(MANAGER | {"env": env}))
    suite.write("config/crd/bases/ships.yaml", json.dumps(CRD))
    _, objects = drafted(suite)
    assert set(objects) == {"Namespace", "CustomResourceDefinition", "Deployment", "Secret"}
    assert objects["Secret"]["stringData"] == {"token": "placeholder"}
    said = capsys.readouterr().out
    assert "ServiceMonitor is left out" in said
    assert 'Secret "cloud"' in said


def test_webhooks_without_cert_manager_get_a_certificate(suite):
    volumes = [{"name": "cert", "secret": {"secretName": "webhook-server-cert"}}]
    kubebuilder(suite, WEBHOOKS, deployment(volumes=volumes))
    system, objects = drafted(suite)
    assert system.certificates == "generate"
    assert objects["Certificate"]["spec"]["dnsNames"] == ["hooks.fleet.svc"]
    annotations = objects[WEBHOOKS["kind"]]["metadata"]["annotations"]
    assert annotations == {"cert-manager.io/inject-ca-from": "fleet/webhook-server-cert"}
    assert "Secret" not in objects


@pytest.mark.parametrize(("more", "env"), [([], {"ENABLE_WEBHOOKS": "false"}), ([WEBHOOKS], {})])
def test_webhooks_that_are_not_installed_are_not_served(suite, more, env):
    kubebuilder(suite, deployment(), *more)
    suite.write("cmd/hooks.go", 'var enabled = os.Getenv("ENABLE_WEBHOOKS")')
    assert drafted(suite)[0].images["controller"].env == env


def test_a_chart_beside_go_code_runs_it_and_gets_its_crds(suite):
    suite.write("go.mod", "require k8s.io/client-go v0.36.3")
    suite.write("main.go", MAIN)
    chart = suite.write(
        "charts/fleet/Chart.yaml", "{apiVersion: v2, name: f, version: 1.0.0}"
    ).parent
    suite.write(chart / "values.yaml", "crds: {install: false}")
    suite.write(chart / "templates/manager.yaml", yaml.dump(deployment()))
    crd = "{{ if .Values.crds.install }}\n" + yaml.dump(CRD) + "{{ end }}"
    suite.write(chart / "templates/crd.yaml", crd)
    system, objects = drafted(suite)
    assert system.install[0].helm.chart == "charts/fleet"
    assert system.images["controller"].command
    assert "CustomResourceDefinition" in objects


def test_a_chart_that_runs_nothing_gets_a_static_scenario(suite):
    suite.write("Chart.yaml", "{apiVersion: v2, name: crds, version: 1.0.0}")
    suite.write("crds/ships.yaml", yaml.dump(CRD))
    assert init(suite) == 0
    feature = (suite.directory / "features/first.feature").read_text()
    assert "@static" in feature
    assert 'Then CustomResourceDefinition "ships.sea.example.com" exists' in feature


def test_a_chart_that_does_not_render_is_bad_input(suite, capsys):
    suite.write("Chart.yaml", "{apiVersion: v2, name: fleet, version: 1.0.0}")
    suite.write("templates/a.yaml", '{{ required "name a harbour" .Values.harbour }}')
    assert init(suite) == 2
    said = capsys.readouterr().err
    assert "Nothing was written" in said
    assert "name a harbour" in said


def test_an_operator_sdk_project_without_go_names_the_program_that_it_lacks(suite, capsys):
    kubebuilder(suite, CRD, WEBHOOKS, deployment())
    (suite.directory / "go.mod").unlink()
    suite.write("PROJECT", "layout: [helm.sdk.operatorframework.io/v1]")
    suite.write("watches.yaml", "- {kind: Ship, chart: helm-charts/ship}")
    system, objects = drafted(suite)
    assert system.images["controller"].command is None
    assert WEBHOOKS["kind"] not in objects
    said = capsys.readouterr().out
    assert "an operator-sdk project" in said
    assert "only simulated, since helm-operator is not on PATH" in said


def test_the_layout_of_early_operator_sdk(suite):
    suite.write("go.mod", "require sigs.k8s.io/controller-runtime v0.6.0")
    suite.write("cmd/manager/main.go", MAIN)
    suite.write("deploy/operator.yaml", json.dumps(deployment()))
    suite.write("deploy/crds/ships_crd.yaml", json.dumps(CRD))
    suite.write("deploy/crds/ship_cr.yaml", ship("one"))
    system, objects = drafted(suite)
    assert system.images["controller"].prepare[-1] == "./cmd/manager"
    assert set(objects) == {"Deployment", "CustomResourceDefinition"}


@pytest.mark.parametrize("unfilled", ["__VERSION__", "$(VERSION)", "{{ version }}", "<version>"])
def test_a_label_that_a_makefile_would_fill_in_gets_a_placeholder(suite, unfilled):
    labels = {"app": "fleet_1.0", "empty": "", "version": unfilled}
    manager = deployment()
    manager["metadata"] |= {"labels": labels, "annotations": labels}
    manager["spec"]["selector"] = {"matchLabels": labels}
    manager["spec"]["template"]["metadata"] = {"labels": labels}
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}}
    kubebuilder(suite, manager, service | {"spec": {"selector": labels}})
    objects = drafted(suite)[1]
    metadata, spec = objects["Deployment"]["metadata"], objects["Deployment"]["spec"]
    assert metadata["labels"] == labels | {"version": "placeholder"}
    assert metadata["annotations"] == labels
    assert spec["selector"]["matchLabels"] == metadata["labels"]
    assert spec["template"]["metadata"]["labels"] == metadata["labels"]
    assert objects["Service"]["spec"]["selector"] == metadata["labels"]


def test_samples_take_turns_by_kind_and_bring_the_secrets_that_they_name(suite):
    boats = copy.deepcopy(CRD)
    boats["metadata"]["name"], boats["spec"]["names"]["kind"] = "boats.sea.example.com", "Boat"
    kubebuilder(suite, CRD, boats, deployment())
    suite.write("config/samples/a.yaml", ship("a", login=[{"name": "key"}]))
    suite.write("config/samples/b.yaml", ship("b"))
    suite.write("config/samples/c.yaml", ship("c", kind="Boat"))
    suite.write("config/samples/kustomization.yaml", "resources: [a.yaml]")
    for name in ("key", "other"):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}
        suite.write(f"config/samples/{name}.yaml", json.dumps(secret))
    samples = find_samples(find_project(suite.directory))
    found = [(each.file.path.stem, [file.path.stem for file in each.inputs]) for each in samples]
    assert found == [("a", ["key"]), ("c", []), ("b", [])]


def test_a_kind_that_the_log_misses_gets_a_crd_with_the_plural_of_the_role():
    rules = [{"apiGroups": ["mesh.example.com"], "resources": ["policies"]}]
    log = r"""
        {"error":"no matches for kind \"Policy\" in version \"mesh.example.com/v2\""}
        no matches for kind "CronJob" in version "batch/v1beta1"
        no matches for kind "Ship" in version "sea.example.com/v9"
    """
    (crd,) = crds_missed_in(log, [CRD, {"kind": "ClusterRole", "rules": rules}])
    assert crd["metadata"]["name"] == "policies.mesh.example.com"
    assert crd["spec"]["versions"][0]["name"] == "v2"


@pytest.mark.parametrize(
    ("file", "text", "says"),
    [
        ("gherkube.yaml", "timeout: 1s", "these exist"),
        ("gherkube.yml", "timeout: 1s", "these exist"),
        ("test/gherkube/gherkube.yaml", "timeout: 1s", "these exist"),
        ("config/default/kustomization.yaml", "resources: [../crd]", "make manifests"),
        ("config/default/all.yaml", json.dumps(CRD).replace("/v1", "/v1beta1"), "since 1.22"),
    ],
    ids=["config", "other name", "own directory", "no render", "old CRD"],
)
def test_a_refusal_changes_nothing(suite, capsys, file, text, says):
    kubebuilder(suite)
    suite.write(file, text)
    before = contents(suite)
    assert init(suite) == 2
    assert says in capsys.readouterr().err
    assert contents(suite) == before


def test_a_directory_without_a_project_gets_the_demo(suite):
    suite.write("README.md", "Notes")
    assert init(suite) == 0
    names = {file.name for file in contents(suite)}
    assert names == {"README.md", "gherkube.yaml", "web.feature", "web.yaml"}
