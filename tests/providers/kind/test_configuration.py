import json

import pytest
import yaml

from gherkube.config.model import ClusterSettings
from gherkube.errors import InputError
from gherkube.providers.kind.configuration import compose, default_image

USERS_CONFIG = """
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs: {audit-log-path: /elsewhere}
      extraVolumes: [{name: theirs, hostPath: /a, mountPath: /a}]
nodes:
  - role: control-plane
    image: theirs:1
    extraMounts: [{hostPath: /a, containerPath: /a}]
  - role: worker
"""


@pytest.fixture
def composed(machine, tmp_path):
    def compose_from(text, **kind):
        (tmp_path / "kind.yaml").write_text(text)
        settings = ClusterSettings(kind={"config": tmp_path / "kind.yaml", **kind})
        return compose(settings, tmp_path)

    return compose_from


def test_the_users_volumes_and_mounts_survive_beside_the_audit_log(composed, tmp_path):
    config = composed(USERS_CONFIG)
    plane, worker = config["nodes"]
    volumes = yaml.safe_load(config["kubeadmConfigPatches"][-1])["apiServer"]["extraVolumes"]
    assert [volume["name"] for volume in volumes] == ["theirs", "gherkube-audit"]
    assert [mount["hostPath"] for mount in plane["extraMounts"]] == ["/a", str(tmp_path)]
    flags = json.loads(plane["kubeadmConfigPatches"][-1])["apiServer"]["extraArgs"]
    assert flags["audit-log-path"] == volumes[1]["mountPath"] + "/audit.log"
    assert "extraMounts" not in worker


def test_node_image_precedence(composed, monkeypatch):
    def images(**kind):
        return [node["image"] for node in composed(USERS_CONFIG, **kind)["nodes"]]

    assert images() == ["theirs:1", default_image("1.34")]
    monkeypatch.setenv("GHERKUBE_KIND_IMAGE", "from-env")
    assert images() == ["from-env"] * 2
    assert images(image="from-settings") == ["from-settings"] * 2


def test_several_control_planes_keep_leader_election(composed):
    assert "leader-elect" in json.dumps(composed("kind: Cluster"))
    assert "leader-elect" not in json.dumps(composed("kind: Cluster\nnodes: [{}, {}]"))


def test_default_images():
    assert default_image("v1.33").startswith("docker.io/kindest/node:v1.33.7@sha256:")
    assert default_image("1.31.1") == "docker.io/kindest/node:v1.31.1"
    with pytest.raises(InputError, match=r"cluster\.kind\.image"):
        default_image("1.3")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("kind: Pod", "`kind: Cluster`"),
        ("kind: Cluster\nnodes: 3", "`nodes` must be a list"),
        ("kind: Cluster\nkubeadmConfigPatches: [{kind: X}]", "list of strings"),
        ("kind: Cluster\nkubeadmConfigPatches: ['a: [']", "An item of kubeadmConfigPatches"),
    ],
)
def test_a_bad_config_names_its_file(composed, text, says):
    with pytest.raises(InputError, match=rf"kind\.yaml.*{says}"):
        composed(text)


def test_a_missing_config_names_where_it_was_asked_for(machine, monkeypatch, tmp_path):
    monkeypatch.setenv("GHERKUBE_KIND_CONFIG", str(tmp_path / "none.yaml"))
    with pytest.raises(InputError, match=r"GHERKUBE_KIND_CONFIG names .*none\.yaml"):
        compose(ClusterSettings(), tmp_path)


def test_a_patch_may_have_several_documents(composed):
    text = USERS_CONFIG.replace("  - |\n", "  - |\n    kind: KubeletConfiguration\n    ---\n")
    *_, kubelet, cluster = map(yaml.safe_load, composed(text)["kubeadmConfigPatches"])
    assert kubelet == {"kind": "KubeletConfiguration"}
    assert [v["name"] for v in cluster["apiServer"]["extraVolumes"]] == ["theirs", "gherkube-audit"]
