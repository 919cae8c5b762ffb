from pathlib import Path

import pytest

from gherkube.config.model import Image
from gherkube.errors import InputError, SetupError
from gherkube.providers.kind import KindCluster


@pytest.fixture
def code(kind, tmp_path):
    """A directory to build, and a started cluster."""
    kind.start(None)
    (tmp_path / "code").write_text("one")
    return tmp_path


def on_node(machine, node="node-0"):
    held = machine.state["nodes"][node]
    return {name: held[name] for name in held if not name.startswith("localhost/gherkube-")}


def imports(machine):
    return machine.lines("docker", "exec", "--interactive")


def policy(kind, image, provided):
    template = {"spec": {"initContainers": [{"name": "a", "image": image}]}}
    adapted = kind.adapt({"spec": {"template": template}}, provided)
    assert "imagePullPolicy" not in template["spec"]["initContainers"][0]
    return adapted["spec"]["template"]["spec"]["initContainers"][0].get("imagePullPolicy")


def test_one_directory_is_built_and_loaded_once_for_many_repositories(kind, machine, code):
    image = Image(build={"context": code, "file": code / "Other"})
    built = kind.provide_image(["controller:latest", "controller:v2"], image, code)
    assert kind.provide_image(["example.com/idle"], image, code) == built

    names = "docker.io/library/controller:latest", "docker.io/library/controller:v2"
    assert on_node(machine) == dict.fromkeys([*names, "example.com/idle:latest"], built)
    [build] = machine.lines("docker", "build")
    assert build[2] == "--tag"
    assert build[4:] == ["--file", str(code / "Other"), str(code)]
    [save], [load] = machine.lines("docker", "save"), imports(machine)
    assert load[3] == "node-0"
    assert not Path(save[3]).exists()
    assert save[4] not in machine.state["images"]


def test_a_later_run_loads_only_what_changed_and_only_where_it_lacks(kind, machine, code):
    def later_run():
        return KindCluster(kind.settings, kind.directory).provide_image(
            ["example.com/app:1"], Image(build=str(code)), code
        )

    first = later_run()
    machine.set(nodes={**machine.state["nodes"], "node-1": {}})
    assert later_run() == first
    (code / "code").write_text("two")
    second = later_run()

    assert second != first
    loaded = [line[3] for line in imports(machine)]
    assert loaded == ["node-0", "node-1", "node-0", "node-1"]
    assert on_node(machine) == on_node(machine, "node-1") == {"example.com/app:1": second}


def test_a_build_command_is_told_the_image(kind, machine, code):
    script = 'test "$IMAGE" = "$0" && docker build --tag "$0" .'
    image = Image(build={"command": ["/bin/sh", "-c", script, "${IMAGE}"]})
    built = kind.provide_image(["example.com/app"], image, code)
    assert machine.lines("docker", "build")[0][3] == "example.com/app:latest"
    assert on_node(machine) == {"example.com/app:latest": built}


def test_builds_that_fail(kind, machine, code):
    machine.set(faults={"docker build": "main.go:3: undefined: foo"})
    with pytest.raises(SetupError, match=r"(?s)app:1 could not be built.*undefined: foo"):
        kind.provide_image(["app:1"], Image(build=str(code)), code)
    with pytest.raises(SetupError, match="left no image app:1"):
        kind.provide_image(["app:1"], Image(build={"command": ["docker", "info"]}), code)
    with pytest.raises(InputError, match="not a directory"):
        kind.provide_image(["app:1"], Image(build=str(code / "none")), code)


def test_only_what_was_loaded_is_never_pulled(kind, machine, code):
    machine.set(images={"mine:latest": "sha256:1"})
    assert kind.provide_image(["mine:latest"], Image(), code) == "sha256:1"
    assert kind.provide_image(["public:latest"], Image(), code) is None

    elsewhere = KindCluster(kind.settings, kind.directory)
    provided = ["mine:latest", "public:latest"]
    assert policy(elsewhere, "mine", provided) == "Never"
    assert policy(elsewhere, "public:latest", provided) is None
    assert policy(elsewhere, "other", provided) is None


def test_a_pulled_image_is_loaded_from_dockers_containerd_store(kind, machine, code):
    machine.set(images={"busybox:1": "sha256:1"}, containerd_store=True)
    assert kind.provide_image(["busybox:1"], Image(), code) == "sha256:1"
    assert on_node(machine) == {"docker.io/library/busybox:1": "sha256:1"}


@pytest.mark.parametrize(
    "config",
    [
        'version = 2\n[plugins."io.containerd.grpc.v1.cri".containerd]\nsnapshotter = "native"',
        "version = 4\n[plugins.'io.containerd.cri.v1.images']\nsnapshotter = 'native'",
    ],
    ids=["containerd 1", "newer than kind"],
)
def test_an_image_is_unpacked_by_the_nodes_own_snapshotter(kind, machine, code, config):
    machine.set(images={"mine:1": "sha256:1"}, containerd=config)
    kind.provide_image(["mine:1"], Image(), code)
    assert "--snapshotter=native" in imports(machine)[0]
