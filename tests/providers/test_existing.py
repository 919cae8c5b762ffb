"""Kubeconfigs, resolved by the real kubectl and tried on the local cluster."""

import base64
import json
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from gherkube.config.model import ClusterSettings
from gherkube.errors import SetupError
from gherkube.kube.client import ApiError
from gherkube.providers.existing import ExistingCluster

PLUGIN = f"""#!{sys.executable} -S
import json, os, pathlib, sys
answer = pathlib.Path(sys.argv[0]).with_name("answer")
if not answer.exists():
    print("secret-on-stdout")
    sys.exit("your session has expired")
asked = json.loads(os.environ["KUBERNETES_EXEC_INFO"])
assert sys.argv[1:] == ["get-token"] and os.environ["TEAM"] == "blue"
print(json.dumps({{**asked, "status": json.loads(answer.read_text())}}))
"""
EXEC = {
    "apiVersion": "client.authentication.k8s.io/v1",
    "command": "./bin/login",
    "args": ["get-token"],
    "env": [{"name": "TEAM", "value": "blue"}],
    "interactiveMode": "IfAvailable",
}
LONG_AGO = "2001-01-01T00:00:00Z"


@pytest.fixture
def admin(cluster):
    return json.loads(cluster.kubeconfig.read_text())


@pytest.fixture
def token(admin):
    return admin["users"][0]["user"]["token"]


@pytest.fixture
def write(admin, token, tmp_path):
    """Writes a kubeconfig, in a directory of its own, whose entries all have one name."""

    def write_one(name, user=None, current=True, **server):
        file = tmp_path / name / "config"
        file.parent.mkdir(exist_ok=True)
        ca = admin["clusters"][0]["cluster"]["certificate-authority-data"]
        file.with_name("ca.crt").write_bytes(base64.b64decode(ca))
        address = admin["clusters"][0]["cluster"]["server"]
        entry = {"server": address, "certificate-authority": "ca.crt", **server}
        config = {
            "current-context": name if current else "",
            "clusters": [{"name": name, "cluster": entry}],
            "users": [{"name": name, "user": {"token": token} if user is None else user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        }
        file.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))
        return file

    return write_one


@pytest.fixture
def start(tmp_path, monkeypatch):
    def start_with(*listed, **settings):
        monkeypatch.setenv("KUBECONFIG", ":".join(map(str, listed or [tmp_path / "none"])))
        (tmp_path / "private").mkdir(exist_ok=True)
        existing = ExistingCluster(ClusterSettings(**settings), tmp_path / "private")
        existing.start(None)
        return existing

    return start_with


@pytest.fixture
def closed():
    """The address of a port that is ours and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"https://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def plugin(write):
    """A kubeconfig with a relative plugin, and the file that holds the plugin's answer."""
    file = write("sso", {"exec": EXEC})
    login = file.parent / "bin/login"
    login.parent.mkdir()
    login.write_text(PLUGIN)
    login.chmod(0o755)
    return file, login.with_name("answer")


def identity(existing):
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    path = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
    return existing.client.request("POST", path, body=review).json()["status"]["userInfo"]


def test_the_first_file_wins_and_none_is_written(write, start, closed, cluster, capsys):
    files = write("a"), write("b", server=closed)
    before = [(file.read_bytes(), file.stat().st_mtime_ns) for file in files]
    existing = start(*files)
    assert identity(existing) == identity(cluster)
    assert f'"a" at {cluster.client.server} as user "a"' in capsys.readouterr().err
    assert closed not in existing.kubeconfig.read_text()
    assert existing.kubeconfig.stat().st_mode & 0o077 == 0
    existing.stop()
    assert not existing.is_running()
    assert [(file.read_bytes(), file.stat().st_mtime_ns) for file in files] == before


def test_options_override_the_environment(write, start, closed, cluster):
    dead, live = write("a", server=closed), write("b")
    assert start(dead, live, context="b").client.server == cluster.client.server
    assert start(dead, kubeconfig=live).client.server == cluster.client.server
    with pytest.raises(SetupError, match=f"{closed} does not answer"):
        start(dead, live)


def test_a_context_must_be_chosen_and_exist(write, start, tmp_path):
    file = write("staging", current=False)
    with pytest.raises(SetupError, match=r"no current context.*one of staging"):
        start(file)
    with pytest.raises(SetupError, match='Did you mean "staging"'):
        start(file, context="stagin")
    with pytest.raises(SetupError, match=r"no kubeconfig at .*typo"):
        start(file, kubeconfig=tmp_path / "typo")
    file.write_text("contexts: [")
    with pytest.raises(SetupError, match=r"(?s)cannot use the kubeconfig.*staging/config"):
        start(file)


@pytest.mark.parametrize("user", [{}, {"token": "wrong"}])
def test_no_login_is_an_error(write, start, user, tmp_path):
    with pytest.raises(SetupError, match="Log in"):
        start(write("a", user))
    assert not (tmp_path / "private/kubeconfig").exists()


def test_a_token_file_is_relative_to_the_file_that_names_it(write, start, token, cluster):
    file = write("b", {"tokenFile": "token"})
    file.with_name("token").write_text(token + "\n")
    assert identity(start(write("a", current=False), file)) == identity(cluster)


def test_the_kubeconfigs_impersonation_holds(write, start, token):
    seen = identity(start(write("a", {"token": token, "as": "dev", "as-groups": ["x", "y"]})))
    assert (seen["username"], seen["groups"][:2]) == ("dev", ["x", "y"])


def test_a_plugin_runs_once_while_its_token_is_valid(plugin, write, start, token, cluster):
    file, answer = plugin
    answer.write_text(json.dumps({"token": token}))
    existing = start(write("a", current=False), file)
    answer.unlink()
    assert identity(existing) == identity(cluster)


def test_a_failing_plugin_is_an_error(plugin, start):
    file, answer = plugin
    with pytest.raises(SetupError, match="your session has expired") as raised:
        start(file)
    assert "secret-on-stdout" not in str(raised.value)
    answer.write_text("{}")
    with pytest.raises(SetupError, match="printed no ExecCredential"):
        start(file)
    answer.with_name("login").unlink()
    with pytest.raises(SetupError, match="login could not be started"):
        start(file)


def test_a_plugin_that_fails_later_is_an_error_too(plugin, start, token):
    file, answer = plugin
    answer.write_text(json.dumps({"token": token, "expirationTimestamp": LONG_AGO}))
    existing = start(file)
    answer.unlink()
    with pytest.raises(SetupError, match="your session has expired"):
        existing.client.request("GET", "/version")


def test_a_refused_token_is_replaced_by_the_plugin(plugin, start, token, cluster):
    file, answer = plugin
    answer.write_text(json.dumps({"token": token, "expirationTimestamp": LONG_AGO}))
    existing = start(file)
    answer.write_text(json.dumps({"token": "revoked"}))
    with pytest.raises(ApiError, match="401"):
        identity(existing)
    answer.write_text(json.dumps({"token": token}))
    assert identity(existing) == identity(cluster)


class NamesTheCaller(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        [(_, name)] = self.connection.getpeercert()["subjectAltName"]
        self.send_response(201)
        self.end_headers()
        self.wfile.write(json.dumps({"status": {"userInfo": name}}).encode())


def test_a_plugins_certificate_is_used_and_renewed(plugin, write, start):
    """The local cluster takes no client certificates, so a small server stands in."""
    file, answer = plugin
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED

    def issue(name):
        leaf = authority.issue_cert(name)
        status = {
            "clientCertificateData": leaf.cert_chain_pems[0].bytes().decode(),
            "clientKeyData": leaf.private_key_pem.bytes().decode(),
            "expirationTimestamp": LONG_AGO,
        }
        answer.write_text(json.dumps(status))

    with HTTPServer(("127.0.0.1", 0), NamesTheCaller) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        write("sso", {"exec": EXEC}, server=f"https://127.0.0.1:{server.server_port}")
        authority.cert_pem.write_to_path(file.with_name("ca.crt"))
        try:
            issue("first.example")
            existing = start(file)
            assert identity(existing) == "first.example"
            issue("second.example")
            assert identity(existing) == "second.example"
        finally:
            server.shutdown()
