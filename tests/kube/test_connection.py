"""A connection by token needs no official client, and verifies the server as strictly."""

import json
import subprocess
import sys
from base64 import b64decode

import pytest
import trustme

from gherkube.kube.client import ApiError, Client, Unreachable
from gherkube.kube.connection import from_token

ASK = """
import json, pathlib, sys
from gherkube.kube import client, connection
given = json.load(sys.stdin)
kubeconfig = pathlib.Path(sys.argv[1])
made = connection.from_token(**given) if given else connection.from_kubeconfig(kubeconfig)
print(client.Client(made).request("GET", "/api/v1/secrets").status, "kubernetes" in sys.modules)
"""


@pytest.fixture
def admin(cluster):
    config = json.loads(cluster.kubeconfig.read_text())
    entry = config["clusters"][0]["cluster"]
    return {
        "server": entry["server"],
        "ca_pem": b64decode(entry["certificate-authority-data"]).decode(),
        "token": config["users"][0]["user"]["token"],
    }


@pytest.mark.parametrize(("by_token", "printed"), [(True, "200 False"), (False, "200 True")])
def test_only_a_kubeconfig_needs_the_official_client(cluster, admin, by_token, printed):
    command = [sys.executable, "-c", ASK, cluster.kubeconfig]
    given = json.dumps(admin if by_token else {})
    assert subprocess.check_output(command, input=given, text=True).strip() == printed


def test_only_the_given_authority_is_trusted(admin, tmp_path, monkeypatch):
    (tmp_path / "system.pem").write_text(admin["ca_pem"])
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "system.pem"))
    client = Client(from_token(**admin | {"ca_pem": trustme.CA().cert_pem.bytes().decode()}))
    with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
        client.request("GET", "/version", patience=0)


def test_an_empty_authority_does_not_mean_the_systems():
    with pytest.raises(ValueError, match="Empty certificate data"):
        from_token("https://127.0.0.1:1", "", "token")


def test_a_wrong_token_is_refused(admin):
    with pytest.raises(ApiError, match="HTTP 401"):
        Client(from_token(**admin | {"token": "wrong"})).request("GET", "/api/v1/secrets")
