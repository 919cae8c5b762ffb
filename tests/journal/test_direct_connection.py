"""The local cluster's kubeconfig is read without the official client, and as strictly."""

import json
import subprocess
import sys
from base64 import b64decode, b64encode

import pytest
import trustme

from gherkube.kube.client import ApiError, Client, Unreachable

ASK = """
import sys, pathlib
from gherkube.kube.client import Client
reply = Client(pathlib.Path(sys.argv[1])).request("GET", "/api/v1/secrets")
print(reply.status, "kubernetes" in sys.modules)
"""


@pytest.fixture
def kubeconfig(cluster, tmp_path):
    def changed(section, values):
        config = json.loads(cluster.kubeconfig.read_text())
        config[f"{section}s"][0][section].update(values)
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        return tmp_path / "kubeconfig"

    return changed


@pytest.mark.parametrize(
    ("more", "said"), [({}, "200 False"), ({"tls-server-name": "localhost"}, "200 True")]
)
def test_any_other_key_is_left_to_the_official_client(kubeconfig, more, said):
    command = [sys.executable, "-c", ASK, kubeconfig("cluster", more)]
    assert subprocess.check_output(command, text=True).strip() == said


def test_the_server_is_verified(kubeconfig):
    stranger = b64encode(trustme.CA().cert_pem.bytes()).decode()
    client = Client(kubeconfig("cluster", {"certificate-authority-data": stranger}))
    with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
        client.request("GET", "/version", patience=0)


def test_an_empty_authority_does_not_mean_the_systems(cluster, kubeconfig, tmp_path, monkeypatch):
    own = json.loads(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]
    (tmp_path / "system.pem").write_bytes(b64decode(own["certificate-authority-data"]))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    client = Client(kubeconfig("cluster", {"certificate-authority-data": "..."}))
    with pytest.raises(Unreachable):
        client.request("GET", "/version", patience=0)


def test_a_wrong_token_is_refused(kubeconfig):
    with pytest.raises(ApiError, match="HTTP 401"):
        Client(kubeconfig("user", {"token": "wrong"})).request("GET", "/api/v1/secrets")
