"""What `install` yields. No cluster is needed."""

import functools
import json
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from systems.helpers import write_chart

from gherkube import process
from gherkube.clusters.programs import program
from gherkube.config.loading import load_config
from gherkube.config.model import ClusterSettings
from gherkube.errors import InputError, SetupError
from gherkube.systems.manifests.sources import read_system

SHOWS_VALUES = {
    "templates/c.yaml": """
apiVersion: v1
kind: ConfigMap
metadata: {name: c}
data: {{ merge (dict "version" .Chart.Version) .Values | toJson }}
"""
}
NAMED_C = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}


@pytest.fixture
def read(tmp_path):
    (tmp_path / "deploy").mkdir()
    for name in ("b-two", "a-one", "b-three"):
        obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
        (tmp_path / "deploy" / f"{name}.yaml").write_text(
            json.dumps(obj | {"data": {"a": "${ID}"}})
        )

    def read(*sources):
        (tmp_path / "gherkube.yaml").write_text(
            json.dumps({"systems": {"s": {"install": sources}}})
        )
        read.objects = read_system("s", load_config(tmp_path / "gherkube.yaml"))
        return {obj["metadata"]["name"]: obj.get("data") for obj in read.objects}

    return read


def test_a_directory_and_a_glob_in_order_and_unexpanded(read):
    assert list(read({"manifests": "deploy"})) == ["a-one", "b-three", "b-two"]
    both = read({"manifests": "deploy/b-*.yaml"}, {"manifests": "deploy/a-one.yaml"})
    assert list(both) == ["b-three", "b-two", "a-one"]
    assert both["a-one"] == {"a": "${ID}"}


def test_a_url_on_loopback_takes_no_proxy(read, tmp_path, monkeypatch):
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:0")  # where nothing can listen
    monkeypatch.setenv("no_proxy", "example.com")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        root = f"http://127.0.0.1:{server.server_port}/deploy"
        try:
            assert list(read({"manifests": f"{root}/a-one.yaml"})) == ["a-one"]
            with pytest.raises(SetupError, match=r"absent\.yaml could not be fetched.*404"):
                read({"manifests": f"{root}/absent.yaml"})
        finally:
            server.shutdown()


def test_skip_and_both_kinds_of_patch(read):
    patches = [
        {"name": "a-one", "with": {"data": {"b": "merged"}}},
        {"name": "b-two", "with": [{"op": "replace", "path": "/data/a", "value": "replaced"}]},
    ]
    assert read({"manifests": "deploy", "skip": [{"name": "b-three"}], "patch": patches}) == {
        "a-one": {"a": "${ID}", "b": "merged"},
        "b-two": {"a": "replaced"},
    }


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ({"manifests": "deploy", "skip": [{"kind": "ConfigMaps"}]}, 'Did you mean "ConfigMap"'),
        ({"manifests": "deploy", "patch": [{"name": "a-on", "with": {}}]}, 'mean "a-one"'),
        ({"manifests": "deploy/c-*.yaml"}, "deploy/c-"),
        ({"kustomize": "deplyo"}, 'Did you mean "deploy"'),
        ({"helm": {"chart": "./deplyo"}}, 'Did you mean "deploy"'),
        ({"helm": {"chart": "podinfo"}}, "give `repo` too"),
        ({"helm": {"chart": "deploy", "version": "1.0.0"}}, "takes no `version`"),
        ({"helm": {"chart": "deploy", "valuesFiles": ["deploy/a-on.yaml"]}}, 'mean "a-one.yaml"'),
        ({"helm": {"chart": "deploy"}, "namespace": "n"}, "belongs under helm"),
        ({"manifests": "deploy", "args": ["--enable-helm"]}, "only kustomize takes args"),
    ],
)
def test_what_matches_nothing_is_an_error(read, source, says):
    with pytest.raises(InputError, match=says):
        read(source)


def test_a_namespace_is_created_once_and_is_only_a_default(read, tmp_path):
    (tmp_path / "own.yaml").write_text(
        "{apiVersion: v1, kind: Namespace, metadata: {name: ops, labels: {a: b}}}\n---\n"
        "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: other}}"
    )
    (tmp_path / "deploy" / "kustomization.yaml").write_text("resources: [b-two.yaml]")
    read(
        {"manifests": "own.yaml", "namespace": "ops"},
        {"manifests": "deploy/a-one.yaml", "namespace": "ops"},
        {"kustomize": "deploy", "namespace": "more"},
    )
    placed = [(o["metadata"]["name"], o["metadata"].get("namespace")) for o in read.objects]
    assert placed[1:] == [("s", "other"), ("a-one", "ops"), ("more", None), ("b-two", "more")]
    assert read.objects[0]["metadata"]["labels"] == {"a": "b"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("deploy/d.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: d}\ndata: {a: x, a: z}"),
        (
            "deploy/d.json",
            '{"apiVersion": "v1",\n"kind": "Secret",\n"metadata": {"name": "d"},\n'
            '"data": {"a": "x", "a": "z"}}',
        ),
    ],
)
def test_the_last_of_two_keys_wins_with_a_warning(read, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read({"manifests": "deploy"})["d"] == {"a": "z"}
    (warning,) = read.objects.warnings
    assert (warning.code, warning.line) == ("duplicate-key", 4)
    assert warning.file.endswith(name)


def test_a_chart_may_render_a_key_twice(read, tmp_path):
    twice = "{{ range list 1 2 }}\n  a: v{{ . }}{{ end }}"
    text = f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}\ndata:{twice}"
    write_chart(tmp_path / "tiny", {"templates/c.yaml": text})
    assert read({"helm": {"chart": "./tiny"}}) == {"c": {"a": "v2"}}
    (warning,) = read.objects.warnings
    assert (warning.code, warning.line) == ("duplicate-key", 6)
    assert warning.file.endswith("tiny/templates/c.yaml (as rendered)")


def test_an_empty_file_is_an_error_only_by_itself(read, tmp_path):
    (tmp_path / "deploy" / "off.yaml").write_text("# turned off\n---\n")
    assert len(read({"manifests": "deploy"})) == 3
    with pytest.raises(InputError, match=r"off\.yaml:1: .*contains no objects"):
        read({"manifests": "deploy/off.yaml"})


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("kustomization.yml", "resources: [a-one.yaml]", "is a kustomization.*`kustomize:`"),
        ("x.yaml", "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component}", "kustomize:"),
        ("00.yaml", "{apiVersion: kuttl.dev/v1beta1, kind: TestStep}", "KUTTL.*`gherkube exec"),
    ],
)
def test_another_tools_file_is_named(read, tmp_path, name, text, says):
    (tmp_path / "deploy" / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}:1: .*{says}"):
        read({"manifests": "deploy"})


def test_a_custom_resource_may_be_called_kustomization(read, tmp_path):
    (tmp_path / "deploy" / "kustomization.yaml").write_text(
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k}}"
    )
    assert "k" in read({"manifests": "deploy"})


@pytest.mark.parametrize(
    ("kustomization", "flag", "name"),
    [
        ("resources: [../deploy/a-one.yaml]", "--load-restrictor=LoadRestrictionsNone", "a-one"),
        ("helmCharts: [{name: tiny, releaseName: tiny}]", "--enable-helm", "c"),
    ],
)
def test_a_flag_that_kustomize_needs_is_named_and_taken(read, tmp_path, kustomization, flag, name):
    write_chart(tmp_path / "overlay/charts/tiny", SHOWS_VALUES | {"values.yaml": "a: b"})
    (tmp_path / "overlay" / "kustomization.yaml").write_text(kustomization)
    with pytest.raises(InputError, match=rf"`args: \[{flag}\]`"):
        read({"kustomize": "overlay"})
    assert list(read({"kustomize": "overlay", "args": [flag]})) == [name]


def test_a_version_from_a_repository_with_values_in_their_order(read, tmp_path, monkeypatch):
    monkeypatch.setenv("HELM_CACHE_HOME", str(tmp_path / "cache"))
    helm, repo = program("helm", ClusterSettings()), tmp_path / "repo"
    for version in ("1.0.0", "2.0.0"):
        write_chart(tmp_path / "tiny", SHOWS_VALUES | {"values.yaml": "a: own"}, version)
        process.run([helm, "package", tmp_path / "tiny", "-d", repo], timeout=60)
    process.run([helm, "repo", "index", repo], timeout=60)
    (tmp_path / "one.yaml").write_text("{b: one, c: one, d: one}")
    (tmp_path / "two.yaml").write_text("{c: two, d: two}")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=repo)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        chart = {"chart": "tiny", "repo": f"http://127.0.0.1:{server.server_port}"}
        values = {"valuesFiles": ["one.yaml", "two.yaml"], "values": {"d": "last"}}
        try:
            data = read({"helm": chart | values | {"version": "1.0.0"}})["c"]
            assert data == {"version": "1.0.0", "a": "own", "b": "one", "c": "two", "d": "last"}
            with pytest.raises(SetupError, match=r"3\.0\.0.* not found"):
                read({"helm": chart | {"version": "3.0.0"}})
        finally:
            server.shutdown()


def test_only_a_dependency_that_is_turned_off_may_be_missing(read, tmp_path):
    def depending_on(*dependencies, **values):
        about = {"apiVersion": "v2", "name": "tiny", "version": "1.0.0"}
        files = {"Chart.yaml": [about | {"dependencies": dependencies}]}
        files["values.yaml"] = "{db: {enabled: false}, cache: {enabled: false}}"
        write_chart(tmp_path / "tiny", files | {"templates/c.yaml": [NAMED_C]})
        return read({"helm": {"chart": "./tiny", "values": values}})

    db = {"name": "db", "version": "v0.6.0-rc.1", "condition": "db.enabled"}
    redis = {"name": "redis", "version": "~2.1.x", "alias": "cache", "condition": "cache.enabled"}
    assert list(depending_on(db, redis)) == ["c"]
    assert not (tmp_path / "tiny" / "charts").exists()
    with pytest.raises(SetupError, match=r"needs redis, .*`helm dependency build \./tiny`"):
        depending_on(db, redis, cache={"enabled": True})
    # Its own values might turn it on, by the first of two conditions.
    with pytest.raises(SetupError, match="needs common, db, "):
        depending_on({"name": "common"}, db | {"condition": "db.use,db.enabled"}, redis)


def test_helms_error_shows_no_credential_of_the_values(read, tmp_path):
    write_chart(tmp_path / "tiny", {"templates/c.yaml": "{{ fail (toJson .Values) }}"})
    (tmp_path / "values.yaml").write_text("{credentials: {db: [hush-1]}, url: 'pg://a:hush-2@db'}")
    values = {"adminPassword": "hush-3", "existingSecret": "shown-1", "mode": "shown-2"}
    with pytest.raises(SetupError, match=r"shown-1.*shown-2") as raised:
        read({"helm": {"chart": "./tiny", "values": values, "valuesFiles": ["values.yaml"]}})
    assert "hush" not in str(raised.value)
    assert str(raised.value).count("<secret: 6 bytes") == 3


def test_without_a_cluster_a_skip_may_name_what_only_a_cluster_brings(read, tmp_path):
    write_chart(tmp_path / "tiny", SHOWS_VALUES)
    changes = {"skip": [{"kind": "ServiceMonitor"}], "patch": [{"kind": "Route", "with": {}}]}
    assert list(read({"helm": {"chart": "tiny"}, **changes})) == ["c"]
