"""Kubeconfigs that kubectl takes: proxies, and certificate authorities of older clusters."""

import contextlib
import datetime
import json
import select
import socket
import socketserver
import ssl
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from urllib3.util import ssl_

from gherkube.kube.client import Client, Unreachable
from gherkube.kube.connection import from_kubeconfig

LOGIN = "me:p%40ss"


class Tunnel(socketserver.StreamRequestHandler):
    """An HTTP or SOCKS 5 proxy that wants a password, and leads to one server whatever is asked."""

    rbufsize = 0

    def handle(self):
        first = self.rfile.read(1)
        if self._socks() if first == b"\x05" else self._http():
            with socket.create_connection(self.server.target) as target:
                other = {target: self.connection, self.connection: target}
                with contextlib.suppress(OSError):
                    while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                        other[ready].sendall(data)

    def _http(self):
        lines = list(iter(self.rfile.readline, b"\r\n"))
        self.server.asked.append(lines[0].split()[1].decode().partition(":")[0])
        is_known = any(b64encode(b"me:p@ss") in line for line in lines)
        self.wfile.write(b"HTTP/1.1 %d -\r\n\r\n" % (200 if is_known else 407))
        return is_known

    def _socks(self):
        def field():
            return self.rfile.read(self.rfile.read(1)[0])

        field()
        self.wfile.write(b"\x05\x02")
        self.rfile.read(1)
        is_known = (field(), field()) == (b"me", b"p@ss")
        self.wfile.write(b"\x01\x00" if is_known else b"\x01\x01")
        if is_known:
            is_name = self.rfile.read(4)[3] == 3
            self.server.asked.append(field().decode() if is_name else self.rfile.read(4))
            self.rfile.read(2)
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        return is_known


@contextlib.contextmanager
def serving(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def tunnel(cluster):
    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel)) as server:
        server.target, server.asked = ("127.0.0.1", urlsplit(cluster.client.server).port), []
        yield server


def client_of(directory, config, **cluster):
    config["clusters"][0]["cluster"] |= cluster
    (directory / "kubeconfig").write_text(json.dumps(config))
    return Client(from_kubeconfig(directory / "kubeconfig"), patience=0)


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_url_is_used_with_its_password_even_for_loopback(
    cluster, tunnel, tmp_path, monkeypatch, scheme
):
    monkeypatch.setenv("no_proxy", "localhost")

    def client(login):
        settings = {
            "server": cluster.client.server.replace("127.0.0.1", "localhost"),
            "tls-server-name": "127.0.0.1",
            "proxy-url": f"{scheme}://{login}@127.0.0.1:{tunnel.server_address[1]}",
        }
        return client_of(tmp_path, json.loads(cluster.kubeconfig.read_text()), **settings)

    assert client(LOGIN).request("GET", "/api/v1/secrets").status == 200
    assert tunnel.asked == ["localhost"]
    with pytest.raises(Unreachable) as raised:
        client("me:mistyped").request("GET", "/version")
    assert "mistyped" not in str(raised.value)


def test_a_proxy_from_the_environment_is_not_used_for_loopback(
    cluster, tunnel, tmp_path, monkeypatch
):
    monkeypatch.setenv("https_proxy", f"http://{LOGIN}@127.0.0.1:{tunnel.server_address[1]}")
    monkeypatch.setenv("no_proxy", "example.com")
    client = client_of(tmp_path, json.loads(cluster.kubeconfig.read_text()))
    assert client.request("GET", "/version").status == 200
    assert tunnel.asked == []


def test_a_watch_has_tcp_keep_alive(cluster, tmp_path):
    client = client_of(tmp_path, json.loads(cluster.kubeconfig.read_text()))
    with contextlib.closing(client.stream("/api/v1/pods", {"watch": 1}, silence=5)) as response:
        connected = response.connection.sock
        assert connected.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert connected.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) < 60


def bare_certificate(name, key, issuer_key, extension):
    """Without key identifiers or key usage, which strict verification demands."""
    subject, issuer = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (name, "ca"))
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(extension, critical=False).sign(issuer_key, hashes.SHA256())
    return signed.public_bytes(serialization.Encoding.PEM)


def test_an_authority_without_key_identifiers_is_trusted_but_no_other(tmp_path, monkeypatch):
    def as_in_python_3_13(*arguments, **settings):
        context = create(*arguments, **settings)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    create = ssl_.create_urllib3_context
    monkeypatch.setattr(ssl_, "create_urllib3_context", as_in_python_3_13)
    monkeypatch.setattr("urllib3.connection.create_urllib3_context", as_in_python_3_13)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

    ca_key, other_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(3))
    names = x509.SubjectAlternativeName([x509.DNSName("localhost")])
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    (tmp_path / "server.pem").write_bytes(
        bare_certificate("server", key, ca_key, names)
        + key.private_bytes(*formats, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem")
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)

    def ask(authority, name="localhost", **settings):
        ca = bare_certificate("ca", authority, authority, x509.BasicConstraints(True, None))
        config = {
            "current-context": "c",
            "clusters": [{"name": "c", "cluster": {"tls-server-name": name, **settings}}],
            "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        }
        address = f"https://127.0.0.1:{server.server_port}"
        trusted = {} if settings else {"certificate-authority-data": b64encode(ca).decode()}
        return client_of(tmp_path, config, server=address, **trusted).request("GET", "/").status

    with serving(server):
        assert ask(ca_key) == 200
        for wrong in ((other_key,), (ca_key, "elsewhere")):
            with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
                ask(*wrong)
        with pytest.raises(Unreachable, match="CERTIFICATE_VERIFY_FAILED"):
            ask(ca_key, **{"insecure-skip-tls-verify": False})
        with pytest.warns(Warning, match="Unverified HTTPS"):
            assert ask(other_key, **{"insecure-skip-tls-verify": True}) == 200
