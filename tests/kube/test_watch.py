import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

from gherkube.kube.client import Client
from gherkube.kube.connection import Connection
from gherkube.kube.discovery import PODS
from gherkube.kube.watch import Watch


def test_an_event_arrives_at_once_through_a_proxy_that_does_not_chunk():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            if "watch=true" in self.path:
                event = {"type": "ADDED", "object": {"metadata": {"resourceVersion": "2"}}}
                self.wfile.write(json.dumps(event).encode() + b"\n")
                done.wait()
            else:
                self.wfile.write(b'{"metadata": {"resourceVersion": "1"}}')

    done, changed = threading.Event(), threading.Condition()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        client = Client(Connection(address, urllib3.PoolManager(), lambda: None))
        watch = Watch(client, PODS, 1, changed)
        with changed:
            entries = changed.wait_for(lambda: watch.feed.after(1), 5)
        watch.close()
        done.set()
        server.shutdown()
    assert [entry.type for entry in entries] == ["ADDED"]
