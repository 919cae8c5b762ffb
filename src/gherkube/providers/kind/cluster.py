"""The `kind` provider."""

import contextlib
import copy
import json
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from gherkube import process, progress
from gherkube.clusters import programs
from gherkube.clusters.base import AUDIT, REAL_PODS, Cluster
from gherkube.config.model import ClusterSettings, Image
from gherkube.errors import GherkubeError, Inconclusive, SetupError
from gherkube.kube.connection import preload_official_client
from gherkube.kube.objects import Object
from gherkube.kube.polling import poll, poll_until
from gherkube.kube.workloads import canonical_reference, is_ready
from gherkube.providers.kind import audit_directory, configuration, controller_manager, reaper
from gherkube.providers.kind.engine import LONG_SECONDS, Engine, find_engine
from gherkube.providers.kind.image_loader import ImageLoader
from gherkube.providers.kind.nodes import Nodes

_AUDIT_SECONDS = 5.0
_DNS_SECONDS = 60.0
_COREDNS = "/apis/apps/v1/namespaces/kube-system/deployments/coredns"


class KindCluster(Cluster):
    """A kind cluster with a random name, a private kubeconfig and an audit log."""

    def __init__(self, settings: ClusterSettings, directory: Path) -> None:
        super().__init__(settings, directory)
        self._reaper: subprocess.Popen[bytes] | None = None
        self._images: ImageLoader | None = None
        self._stopping = threading.Lock()

    @classmethod
    def diagnose(cls, settings: ClusterSettings) -> Iterator[str]:
        engine = find_engine()
        yield f"The engine is {engine.name}."
        if kind := _installed_kind(settings):
            yield f"kind is {kind}."
        else:
            yield from programs.diagnose(["kind"], settings)
        for image in _node_images(configuration.compose(settings, Path())):
            is_present = engine.image_id(canonical_reference(image))
            state = "is present" if is_present else "will be pulled"
            yield f"The node image {image.partition('@')[0]} {state}."

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({REAL_PODS, AUDIT})

    @property
    def audit_log(self) -> Path:
        return audit_directory.of(self.directory) / configuration.LOG_FILE

    def start(self, owner: int | None) -> None:
        images = _node_images(configuration.compose(self.settings, Path()))
        engine = find_engine()
        self.stop()  # the remains of a kept cluster, as after a reboot
        for image in images:
            _pull_node_image(engine, image)
        kind = _installed_kind(self.settings) or programs.program("kind", self.settings)
        nodes = Nodes(self.directory, f"gherkube-{secrets.token_hex(4)}", engine, kind)
        nodes.record()
        preload_official_client()
        progress.say(f"creating the kind cluster {nodes.name} on {engine.name}")
        try:
            if owner is not None:
                self._reaper = reaper.spawn(nodes, owner)
            image = canonical_reference(images[0])
            audit_directory.prepare(self.directory, nodes.name, engine, image)
            config = configuration.compose(self.settings, self.audit_log.parent)
            config_file = self.directory / "kind-config.json"
            config_file.write_text(json.dumps(config, indent=2))
            nodes.create(config_file)
            self._await_usable(has_cni=not config.get("networking", {}).get("disableDefaultCNI"))
        except BaseException as error:
            logs = self._save_logs() if isinstance(error, GherkubeError) else ""
            with contextlib.suppress(GherkubeError):  # the first error says more
                self.stop()
            if isinstance(error, GherkubeError):
                raise SetupError(f"The kind cluster could not start. {error}{logs}") from error
            raise

    def route_to(self, name: str, other: Cluster, server: str) -> str:
        # All of kind's nodes share a network, where their containers' names resolve.
        nodes = Nodes.recorded_in(other.directory)
        return f"https://{nodes.name}-control-plane:6443" if nodes else server

    def is_running(self) -> bool:
        nodes = Nodes.recorded_in(self.directory)
        try:
            if not (nodes and self.kubeconfig.exists() and nodes.running("control-plane")):
                return False
            self.client.request("GET", "/version", patience=5)
        except GherkubeError:
            return False
        return True

    def stop(self) -> None:
        with self._stopping:
            if nodes := Nodes.recorded_in(self.directory):
                nodes.delete()
            if self._reaper is not None:
                process.kill(self._reaper)
            self._reaper = self._images = None
            self.disconnect()

    def provide_image(self, references: Sequence[str], image: Image, workdir: Path) -> str | None:
        return self._loader.provide(references, image.build, workdir) if references else None

    def image_source(self, image: Image) -> object:
        return image.build

    def adapt(self, workload: Object, provided: Sequence[str]) -> Object:
        adapted = copy.deepcopy(workload)
        names = set(map(canonical_reference, provided))
        for container in _containers(adapted):
            image = container["image"]
            if canonical_reference(image) in names and self._loader.is_loaded(image):
                container["imagePullPolicy"] = "Never"
        return adapted

    def await_audit_log(self) -> None:
        # Through a virtual machine's file sharing, a line can arrive well after its response.
        if not self._a_write_is_audited():
            raise Inconclusive(
                f"No verdict: a request did not show in the audit log within {_AUDIT_SECONDS:g} s. "
                "Is the disk full, or the engine's file sharing stuck?"
            )

    def notice_crds(self) -> None:
        controller_manager.cover_crds(self._nodes, self.client)

    def export_logs(self, destination: Path) -> None:
        if nodes := Nodes.recorded_in(self.directory):
            # kind copies what it can, and fails for each log that a node lacks.
            nodes.run_kind("export", "logs", destination, check=False)

    @property
    def _nodes(self) -> Nodes:
        if nodes := Nodes.recorded_in(self.directory):
            return nodes
        raise SetupError("The kind cluster is gone. Run `gherkube down`, then try again.")

    @property
    def _loader(self) -> ImageLoader:
        self._images = self._images or ImageLoader(self._nodes)
        return self._images

    def _await_usable(self, *, has_cni: bool) -> None:
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        poll_until(
            lambda: self.client.request("GET", account, tolerate=(404,)).status == 200,
            "The default ServiceAccount did not appear",
        )
        if has_cni:  # otherwise a system brings the network that the nodes wait for
            poll_until(self._nodes_are_ready, "The nodes did not become Ready")
            if not poll(self._has_dns_if_any, _DNS_SECONDS):
                progress.say(
                    f"going on without CoreDNS, which is not ready after {_DNS_SECONDS:g} s"
                )
        if not self._a_write_is_audited():
            raise SetupError(
                "Check the API server's audit flags in the kind config: no write was logged "
                f"within {_AUDIT_SECONDS:g} s."
            )

    def _has_dns_if_any(self) -> bool:
        reply = self.client.request("GET", _COREDNS, tolerate=(404,))
        return reply.status == 404 or bool(reply.json().get("status", {}).get("readyReplicas"))

    def _nodes_are_ready(self) -> bool:
        return all(map(is_ready, self.client.request("GET", "/api/v1/nodes").json()["items"]))

    def _a_write_is_audited(self) -> bool:
        """Whether a write shows in the audit log. An empty log would pass every negative check."""
        name = f"gherkube-audit-probe-{secrets.token_hex(4)}"
        offset = self.audit_log.stat().st_size
        path = f"/api/v1/namespaces/default/configmaps/{name}"
        self.client.request("DELETE", path, query={"dryRun": "All"}, tolerate=(404,))

        def is_logged() -> bool:
            with self.audit_log.open("rb") as log:
                log.seek(offset)
                return name.encode() in log.read()

        return poll(is_logged, _AUDIT_SECONDS)

    def _save_logs(self) -> str:
        logs = Path(tempfile.mkdtemp(prefix="gherkube-kind-logs-"))
        with contextlib.suppress(GherkubeError):
            self.export_logs(logs)
        if any(logs.iterdir()):
            return f"\nIts logs are in {logs}"
        logs.rmdir()
        return ""


def _installed_kind(settings: ClusterSettings) -> Path | None:
    """The user's own kind, which may suit their node images better than the pinned one."""
    directories = [str(settings.binaries)] if settings.binaries else []
    found = shutil.which("kind", path=os.pathsep.join(directories + os.get_exec_path()))
    return Path(found).absolute() if found else None


def _node_images(config: Object) -> list[str]:
    return list(dict.fromkeys(node["image"] for node in config["nodes"]))


def _pull_node_image(engine: Engine, image: str) -> None:
    if engine.image_id(canonical_reference(image)):
        return
    progress.say(f"pulling the node image {image.partition('@')[0]}")
    try:
        engine.run("pull", canonical_reference(image), timeout=LONG_SECONDS)
    except process.CommandFailed as error:
        raise SetupError(
            f"The node image {image} is not in {engine.name} and could not be pulled:\n"
            f"{process.last_lines(error.output or error.problem, 3)}\n"
            "Check its name and the network, or name another in cluster.kind.image."
        ) from None


def _containers(value: object) -> Iterator[Object]:
    """The containers of a Pod, or of a pod template at any depth."""
    if isinstance(value, dict):
        for key, inner in value.items():
            if key in ("containers", "initContainers") and isinstance(inner, list):
                yield from (each for each in inner if isinstance(each, dict) and each.get("image"))
            else:
                yield from _containers(inner)
