"""What `install` yields. No cluster is needed."""

import functools
import json
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from gherkube.config.loading import load_config
from gherkube.errors import InputError, SetupError
from gherkube.systems.manifests.sources import read_system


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
        objects = read_system("s", load_config(tmp_path / "gherkube.yaml"))
        return {obj["metadata"]["name"]: obj["data"] for obj in objects}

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
    ],
)
def test_what_matches_nothing_is_an_error(read, source, says):
    with pytest.raises(InputError, match=says):
        read(source)
