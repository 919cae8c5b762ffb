import json
import socket

import pytest

from gherkube.cli.doctor import doctor
from gherkube.config.model import Config


@pytest.fixture
def examine(machine, capsys):
    """Gives the exit status, and each provider's paragraph."""

    def run(**cluster):
        status = doctor(Config(cluster=cluster))
        paragraphs = capsys.readouterr().out.split("\n\n")[1:]
        return status, dict(zip(("local", "kind", "existing"), paragraphs, strict=True))

    return run


def test_a_missing_engine_matters_only_to_kind(examine):
    status, says = examine()
    assert status == 0
    assert says["local"].startswith("local (configured): can run")
    assert says["kind"].startswith("kind: cannot run")
    assert "neither docker nor podman" in says["kind"]
    assert "no kubeconfig" in says["existing"]
    assert examine(provider="kind")[0] == examine(provider="existing")[0] == 3


def test_a_running_and_a_stopped_engine(examine, machine):
    machine.install("docker", "kind")
    status, says = examine(provider="kind")
    assert status == 0
    assert "kindest/node:v1.34.3 will be pulled" in says["kind"]
    assert machine.lines("docker", "pull") == machine.lines("kind") == []

    machine.set(faults={"docker info": "Is the docker daemon running?"})
    status, says = examine(provider="kind")
    assert status == 3
    assert "Start Docker" in says["kind"]


def test_local_without_its_programs(examine, tmp_path):
    status, says = examine(binaries=tmp_path)
    assert status == 3
    assert "etcd does not exist" in says["local"]
    status, says = examine(kubernetes="1.2")
    assert status == 3
    assert "Kubernetes 1.2 cannot be fetched" in says["local"]


def test_an_existing_cluster_is_named_but_not_contacted(examine, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = f"https://127.0.0.1:{listener.getsockname()[1]}"
        config = {
            "current-context": "prod",
            "clusters": [{"name": "east", "cluster": {"server": server}}],
            "contexts": [{"name": "prod", "context": {"cluster": "east"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        status, says = examine(provider="existing", kubeconfig=tmp_path / "config")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert status == 0
    assert f'"east" at {server}' in says["existing"]
