"""Installs small systems in this process, which costs far less than a run of the command."""

import json
import secrets
import shutil
from pathlib import Path

from kit import TESTS, Suite

from gherkube.clusters.session import ClusterSession
from gherkube.config.loading import load_config
from gherkube.systems.system import System

IMAGE = "example.com/shell"
MOUNTS = {"/data": "DATA", "/flag": "FLAG", "/keys": "KEYS"}  # all that the tests use
IDLE = "trap 'exit 0' TERM; sleep infinity & wait"


def scaffold_in(directory):
    """A suite with the systems "gadgets", from a kustomization, and "gizmos", from a chart."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("scaffold"), directory, ignore=ignore)
    runtime = Path("operators", "runtime")
    shutil.copytree(TESTS.parent / runtime, directory / runtime, ignore=ignore)
    (directory / "operators" / "__init__.py").touch()
    return Suite(directory)


class SampleSystem:
    """One system, with a namespace of the same name. Its containers run shell scripts."""

    def __init__(self, cluster, directory):
        self.cluster, self.directory = cluster, directory
        self.name = f"s{secrets.token_hex(4)}"
        self._systems = []
        self.leftovers = []

    def object(self, kind, name, api="v1", **fields):
        metadata = {"name": name, "namespace": self.name}
        return {"apiVersion": api, "kind": kind, "metadata": metadata, **fields}

    def workload(self, script=IDLE, kind="Deployment", name="manager", volumes=(), **container):
        labels = {"app": name}
        containers = [{"name": "main", "image": IMAGE, "args": [script], **container}]
        pod = {"containers": containers, "volumes": list(volumes)}
        template = {"metadata": {"labels": labels}, "spec": pod}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        return self.object(kind, name, "apps/v1", spec=spec)

    def job(self, script, image=IMAGE, **spec):
        containers = [{"name": "main", "image": image, "args": [script]}]
        template = {"spec": {"restartPolicy": "Never", "containers": containers}}
        return self.object("Job", "setup", "batch/v1", spec={"template": template, **spec})

    def crd(self, kind, schema=None, **spec):
        """A CRD in the system's own group, which `close` deletes."""
        group, plural = f"{self.name}.example.com", f"{kind.lower()}s"
        schema = schema or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        version = {"name": "v1", "served": True, "storage": True}
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
            **spec,
        }
        api = "apiextensions.k8s.io/v1"
        self.leftovers.append(f"/apis/{api}/customresourcedefinitions/{plural}.{group}")
        return self.object("CustomResourceDefinition", f"{plural}.{group}", api, spec=spec)

    def custom(self, kind, name, **fields):
        return self.object(kind, name, f"{self.name}.example.com/v1", **fields)

    def chart(self, files, *, before=(), **source):
        """Write a chart, and a config that installs it after any other sources."""
        write_chart(self.directory / "chart", files)
        helm = {"helm": {"chart": "chart", "namespace": self.name}, **source}
        self.write_config(*before, install=[{"manifests": "system.yaml"}, helm])

    def write_config(self, *objects, **settings):
        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}}
        documents = map(json.dumps, [namespace, *objects])
        (self.directory / "system.yaml").write_text("\n---\n".join(documents))
        system = {
            "install": [{"manifests": "system.yaml"}],
            "images": {IMAGE: {"command": ["sh", "-c"], "withoutSandbox": {"volumes": MOUNTS}}},
            # Whatever waits this out ends at the test's own limit.
            "startTimeout": "1h",
        }
        config = {"systems": {self.name: system | settings}}
        (self.directory / "gherkube.yaml").write_text(json.dumps(config))

    def begin_run(self, *, ending_others=True):
        """The system, as a new run finds it."""
        if ending_others:
            self.end_runs()
        config = load_config(self.directory / "gherkube.yaml")
        system = System(ClusterSession(self.cluster, config, secrets.token_hex(4)), self.name)
        self._systems.append(system)
        return system

    def install(self, *objects, **settings):
        if objects:
            self.write_config(*objects, **settings)
        system = self.begin_run()
        system.ensure_installed()
        return system

    def end_runs(self):
        while self._systems:
            system = self._systems.pop()
            system.close()
            system.session.close()

    def close(self):
        self.end_runs()
        for path in {*self.leftovers, f"/api/v1/namespaces/{self.name}"}:
            self.cluster.client.request("DELETE", path, tolerate=(404, 409))

    def send(self, method, path, body=None):
        """`path` is below the system's namespace, after any API group: `apps/deployments/x`."""
        group, _, rest = path.partition("/")
        root = {"apps": "apps", "batch": "batch", "coordination": "coordination.k8s.io"}.get(group)
        root = f"{self.name}.example.com" if group == "own" else root
        prefix, path = (f"/apis/{root}/v1", rest) if root else ("/api/v1", path)
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        reply = self.cluster.client.request(
            method,
            f"{prefix}/namespaces/{self.name}/{path}",
            body=body,
            content_type=content_type,
            tolerate=(404,) if method == "GET" else (),
        )
        return None if reply.status == 404 else reply.json()

    def get(self, path):
        return self.send("GET", path)

    def names(self, path):
        return sorted(obj["metadata"]["name"] for obj in self.get(path)["items"])

    def pods(self):
        """The log of each pod, by uid."""
        pods = self.get("pods")["items"]
        return {pod["metadata"]["uid"]: self.cluster.pod_log(pod, "main") for pod in pods}


def write_chart(directory, files, version="0.1.0"):
    """Write a chart. A file is text, or a list of objects."""
    about = f"{{apiVersion: v2, name: {directory.name}, version: {version}}}"
    for name, content in {"Chart.yaml": about, **files}.items():
        text = content if isinstance(content, str) else "\n---\n".join(map(json.dumps, content))
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)


def hook(obj, events, name=None, **settings):
    """The object as a Helm hook, with a `weight` or a `delete_policy`."""
    annotations = {f"helm.sh/hook-{k.replace('_', '-')}": str(v) for k, v in settings.items()}
    metadata = {"annotations": {"helm.sh/hook": events, **annotations}}
    return obj | {"metadata": obj["metadata"] | metadata | ({"name": name} if name else {})}
