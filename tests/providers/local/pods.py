"""Makes pods on a local cluster and waits for what becomes of them."""

import textwrap
import time
import uuid

from gherkube.config.model import Image

TIMEOUT_SECONDS = 40
LOOPBACK = {"BIND_ADDRESS": "127.0.0.1"}

# Answers with its pod's name on each port in its args; /healthy fails while ~/sick exists.
SERVER = """
import http.server, os, sys, threading

sick = os.path.expanduser("~/sick")

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path in ("/fall-sick", "/recover"):
            open(sick, "w").close() if self.path == "/fall-sick" else os.remove(sick)
        self.send_response(500 if self.path == "/healthy" and os.path.exists(sick) else 200)
        self.end_headers()
        self.wfile.write(os.environ["HOSTNAME"].encode())

for port in sys.argv[1:]:
    address = os.getenv("BIND_ADDRESS", ""), int(os.getenv(f"PORT_{port}", port))
    server = http.server.ThreadingHTTPServer(address, Handler)
    threading.Thread(target=server.serve_forever).start()
"""


def until(poll, describe=lambda: ""):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := poll()):
        assert time.monotonic() < deadline, f"Timed out. {describe()}"
        time.sleep(0.02)
    return found


def main_status(pod):
    return (pod["status"].get("containerStatuses") or [{"state": {}, "lastState": {}}])[0]


def is_ready(pod):
    conditions = pod["status"].get("conditions", [])
    return any((each["type"], each["status"]) == ("Ready", "True") for each in conditions)


def waiting(pod):
    return main_status(pod)["state"].get("waiting", {})


class PodRunner:
    """Creates objects and pods in a namespace of its own."""

    def __init__(self, cluster, workdir):
        self.cluster, self.workdir = cluster, workdir
        self.namespace = f"test-{uuid.uuid4().hex[:8]}"
        self.request("POST", "/api/v1/namespaces", {"metadata": {"name": self.namespace}})
        until(lambda: self.find("serviceaccounts/default"))

    def request(self, method, path, body=None, **options):
        if not path.startswith("/"):
            group, _, rest = path.rpartition(":")
            path = f"{f'/apis/{group}' if group else '/api'}/v1/namespaces/{self.namespace}/{rest}"
        return self.cluster.client.request(method, path, body=body, **options)

    def find(self, path):
        reply = self.request("GET", path, tolerate=[404])
        return reply.json() if reply.status == 200 else None

    def create(self, collection, name, labels=None, **fields):
        body = {"metadata": {"name": name, "labels": labels}, **fields}
        return self.request("POST", collection, body).json()

    def patch(self, path, body):
        self.request("PATCH", path, body, content_type="application/merge-patch+json")

    def image(self, code=None, **settings):
        """Provides an image that runs this Python code, and returns a reference to it."""
        name = uuid.uuid4().hex[:8]
        if code is not None:
            (self.workdir / f"{name}.py").write_text(textwrap.dedent(code))
            settings["command"] = ["python", f"{name}.py"]
        if code is SERVER:
            settings["withoutSandbox"] = {"ports": {8081: "PORT_8081"}, "env": LOOPBACK}
        repository = f"registry.example:5000/{name}"
        self.cluster.provide_image([f"{repository}:one"], Image(**settings), self.workdir)
        return f"{repository}:another"

    def pod(self, name, image, container=None, labels=None, **spec):
        containers = [{"name": "main", "image": image, **(container or {})}]
        containers += spec.pop("beside", [])
        return self.create("pods", name, labels, spec={"containers": containers, **spec})

    def wait(self, name, predicate):
        def poll():
            pod = self.find(f"pods/{name}")
            return pod if pod and predicate(pod) else None

        def describe():
            pod = self.find(f"pods/{name}")
            return pod and f"{pod['status']}\n{self.cluster.pod_log(pod, 'main')}"

        return until(poll, describe)

    def log_shows(self, name, text):
        return self.wait(name, lambda pod: text in self.cluster.pod_log(pod, "main"))

    def output(self, name):
        """The log of a pod that must run to a good end."""
        pod = self.wait(name, lambda pod: pod["status"]["phase"] in ("Succeeded", "Failed"))
        log = self.cluster.pod_log(pod, "main")
        assert pod["status"]["phase"] == "Succeeded", log
        return log

    def run(self, image, container=None, **spec):
        name = f"once-{uuid.uuid4().hex[:8]}"
        self.pod(name, image, container, restartPolicy="Never", **spec)
        return self.output(name)

    def clear(self):
        for collection in ("apps:deployments", "apps:replicasets", "batch:jobs"):
            self.request("DELETE", collection)
        self.request("DELETE", "pods", {"gracePeriodSeconds": 1})
