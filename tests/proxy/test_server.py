"""The proxy is transparent, and adds no rights."""

import base64
import contextlib
import json
import socket
import ssl
import threading

import pytest
import trustme
import urllib3

from gherkube.kube.login import Login
from gherkube.proxy.faults import FailedWrite, Trigger
from gherkube.proxy.injector import Injector
from gherkube.proxy.requests import metadata_of
from gherkube.proxy.server import Server

MAPS = "/api/v1/namespaces/default/configmaps"
PROTOBUF = "application/vnd.kubernetes.protobuf"


@contextlib.contextmanager
def proxy_to(url, certificate, ca, client=None):
    injector = Injector(client, kill=None)
    server, listener = (
        Server(url, certificate, ca, injector.handle),
        socket.create_server(("127.0.0.1", 0)),
    )
    server.listen(listener)
    try:
        yield listener.getsockname(), injector
    finally:
        server.close()
    assert server.bug is None


@pytest.fixture
def proxied(cluster):
    login = Login(cluster.kubeconfig)
    ca = base64.b64decode(login.cluster["certificate-authority-data"]).decode()
    parts = login.cluster["server"], cluster.serving_certificate, ca, cluster.client
    with proxy_to(*parts) as (address, injector):
        context = ssl.create_default_context(cadata=ca)
        with urllib3.HTTPSConnectionPool(*address, ssl_context=context, retries=False) as pool:
            yield pool, {"Authorization": f"Bearer {login.user['token']}"}, injector


def test_a_request_has_only_its_own_token(proxied):
    pool, token, _ = proxied
    assert pool.request("GET", MAPS, headers=token).status == 200
    assert pool.request("GET", MAPS).status == 401
    assert pool.request("POST", MAPS, json={"metadata": {"name": "no-token"}}).status == 401


def test_watches_protobuf_and_large_bodies_pass_and_only_changes_count(proxied):
    pool, token, injector = proxied
    watch = f"{MAPS}?watch=true&fieldSelector=metadata.name%3Dproxied"
    events = pool.request("GET", watch, headers=token, preload_content=False).read_chunked()
    large = {"metadata": {"name": "proxied"}, "data": {"a": "x" * 500_000}}
    headers = token | {"Accept": PROTOBUF, "Accept-Encoding": "gzip"}
    created = pool.request("POST", MAPS, json=large, headers=headers)
    assert created.headers["Content-Type"] == PROTOBUF
    assert metadata_of(created.data)["name"] == "proxied"
    line = b""
    while not line.endswith(b"\n"):
        line += next(events)
    assert json.loads(line)["object"]["data"] == large["data"]

    headers["Content-Type"] = "application/merge-patch+json"
    for _ in range(2):
        pool.request("PATCH", f"{MAPS}/proxied", body=b'{"data": {"a": "b"}}', headers=headers)
    for _ in range(2):
        pool.request("DELETE", f"{MAPS}/proxied", headers=token)
    changes = [write.change for write in injector.writes]
    assert changes == ["creates", "updates", None, "deletes", None]


def test_of_two_faults_for_one_request_only_the_first_fires(proxied):
    pool, token, injector = proxied
    injector.faults = [
        FailedWrite(Trigger("delete", "configmaps", "default", "a", nth=nth), status, missing="")
        for nth, status in ((1, 500), (1, 503), (2, 504))
    ]
    statuses = [pool.request("DELETE", f"{MAPS}/a", headers=token).status for _ in range(3)]
    assert [bool(fault.fired_at) for fault in injector.faults] == [True, False, True]
    assert statuses == [500, 504, 404]


def test_bytes_pass_both_ways_after_an_upgrade(tmp_path):
    """With a stand-in, which need not speak SPDY or WebSocket to answer with 101."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate, file = authority.issue_cert("127.0.0.1"), tmp_path / "pair.pem"
    certificate.configure_cert(context)
    certificate.private_key_and_cert_chain_pem.write_to_path(file)
    listener, ca = socket.create_server(("127.0.0.1", 0)), authority.cert_pem.bytes().decode()
    upgrade = b"Connection: Upgrade\r\nUpgrade: SPDY/3.1\r\n\r\n"

    def serve():
        with listener, context.wrap_socket(listener.accept()[0], server_side=True) as connection:
            assert b"Upgrade: SPDY/3.1" in connection.recv(4096)
            connection.sendall(b"HTTP/1.1 101 Switching Protocols\r\n" + upgrade + b"hello\n")
            connection.sendall(connection.recv(4096).upper())

    url = "https://{}:{}".format(*listener.getsockname())
    threading.Thread(target=serve, daemon=True).start()
    with proxy_to(url, (file, file), ca) as (address, _):
        client = ssl.create_default_context(cadata=ca)
        with client.wrap_socket(socket.create_connection(address), server_hostname=address[0]) as s:
            s.sendall(b"POST /api/v1/namespaces/n/pods/p/exec HTTP/1.1\r\nHost: a\r\n" + upgrade)
            lines = s.makefile("rb")
            assert lines.readline().startswith(b"HTTP/1.1 101")
            assert b"hello\n" in lines
            s.sendall(b"\0ping\n")
            assert lines.readline() == b"\0PING\n"
