"""A plain-HTTP proxy to a real API server, on loopback, that can be told to misbehave."""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from urllib3.exceptions import HTTPError

from gherkube.config.model import ClusterSettings, Config
from gherkube.errors import GherkubeError
from gherkube.files import RunFiles
from gherkube.providers.existing import ExistingCluster
from gherkube.run.run import Run

EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}}


class Proxy:
    def __init__(self, client):
        self.client = client
        self.requests = []
        self.faults = []
        """(method, part of the path, what to do); each is used once."""
        self.rewrite = lambda path, data: data
        """Changes the body of a reply."""
        self.watches_flow = threading.Event()
        self.watches_flow.set()
        self._watches = []
        self._admitting = threading.Lock()
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def serve(self):
                with contextlib.suppress(OSError, HTTPError, GherkubeError):
                    proxy._serve(self)
                    return
                self.close_connection = True

            do_GET = do_POST = do_PATCH = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def drop_watches(self):
        with self._admitting:
            while self._watches:
                with contextlib.suppress(OSError):
                    self._watches.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self.watches_flow.set()
        self.drop_watches()
        self._server.shutdown()
        self._server.server_close()

    def _take_fault(self, method, path):
        fault = next((f for f in self.faults if f[0] == method and f[1] in path), None)
        if fault:
            self.faults.remove(fault)
        return fault[2] if fault else None

    def _admit_watch(self, handler):
        """A watch is either held back or known to `drop_watches`, also while it connects."""
        while True:
            self.watches_flow.wait()
            with self._admitting:
                if self.watches_flow.is_set():
                    if (what := self._take_fault("GET", handler.path)) is None:
                        self._watches.append(handler.connection)
                    return what

    def _serve(self, handler):
        method, path = handler.command, handler.path
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        self.requests.append((method, path))
        is_watch = "watch=true" in path
        what = self._admit_watch(handler) if is_watch else self._take_fault(method, path)
        if isinstance(what, int):
            return _reply(handler, what, b'{"message": "injected"}', {"Retry-After": "0"})
        if what == "expire":
            return _reply(handler, 200, json.dumps(EXPIRED).encode() + b"\n")
        if callable(what):
            what()
        headers = {
            name: handler.headers[name]
            for name in ("Accept", "Content-Type")
            if name in handler.headers
        }
        response = self.client._send(method, path, None, body or None, headers, 60, stream=is_watch)
        if what == "lose the reply":
            raise OSError
        if not is_watch or response.status != 200:
            return _reply(handler, response.status, self.rewrite(path, response.data))
        handler.send_response(200)
        handler.send_header("Transfer-Encoding", "chunked")
        handler.end_headers()
        with contextlib.closing(response):
            while chunk := response.read1(65536):
                self.watches_flow.wait()
                handler.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        raise OSError


def _reply(handler, status, data, headers=None):
    handler.send_response(status)
    for name, value in {"Content-Length": len(data), **(headers or {})}.items():
        handler.send_header(name, str(value))
    handler.end_headers()
    handler.wfile.write(data)


def run_through(proxy, directory):
    """A run that reaches its cluster through a proxy."""
    named = {"name": "p"}
    kubeconfig = {
        "current-context": "p",
        "clusters": [named | {"cluster": {"server": proxy.url}}],
        "users": [named | {"user": {}}],
        "contexts": [named | {"context": {"cluster": "p", "user": "p"}}],
    }
    (directory / "kubeconfig").write_text(json.dumps(kubeconfig))
    (directory / "started").touch()
    cluster = ExistingCluster(ClusterSettings(), directory)
    return Run("test", Config(), cluster, RunFiles(directory), None)
