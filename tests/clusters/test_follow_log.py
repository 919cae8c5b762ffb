"""Following a log through the API server, as kind and existing clusters do."""

import json
import socket
import threading

import pytest

from gherkube.config.model import ClusterSettings
from gherkube.kube import log_stream
from gherkube.providers.kind import KindCluster


@pytest.mark.parametrize("end", ["whole", "broken", "never", "given up", "refused"])
def test_only_a_log_that_was_followed_to_its_end_is_whole(monkeypatch, tmp_path, end):
    if end == "never":
        monkeypatch.setattr(log_stream, "END_SECONDS", 0.1)
    body = b"failed to reconcile\n"
    if end == "given up":
        body += b"failed to create fsnotify watcher: too many open files"
    checked = threading.Event()

    def serve():
        with server.accept()[0] as connection:
            connection.recv(65536)
            status = 404 if end == "refused" else 200
            connection.sendall(b"HTTP/1.1 %d -\r\nTransfer-Encoding: chunked\r\n\r\n" % status)
            connection.sendall(b"%x\r\n%s\r\n" % (len(body), body))
            if end == "never":
                checked.wait()
            elif end != "broken":
                connection.sendall(b"0\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        cluster = KindCluster(ClusterSettings(), tmp_path)
        config = {
            "current-context": "c",
            "clusters": [{"name": "c", "cluster": {"server": url}}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
            "users": [{"name": "c", "user": {"token": "t"}}],
        }
        cluster.kubeconfig.write_text(json.dumps(config))
        whole = cluster.follow_log({"metadata": {"namespace": "n", "name": "p"}}, "manager")()
        checked.set()
    assert whole == ("failed to reconcile\n" if end == "whole" else None)
