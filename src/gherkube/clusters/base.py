"""What the harness needs from a cluster, whoever provides it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from gherkube.config.model import ClusterSettings, Image
from gherkube.config.providers import PACKAGE
from gherkube.errors import GherkubeError
from gherkube.files import ClusterFiles, RunFiles
from gherkube.kube.client import Client
from gherkube.kube.connection import Connection, from_kubeconfig
from gherkube.kube.discovery import PODS
from gherkube.kube.log_stream import LogStream
from gherkube.kube.objects import Object, name_of, namespace_of
from gherkube.kube.workloads import has_ended

REAL_PODS = "real-pods"
"""The capability of running pods' images in containers."""
AUDIT = "audit"
"""The capability of having an `audit_log`."""
SIMULATED_PODS = "simulated-pods"
"""The capability of having pods that `steer` moves."""
API_PROXY = "api-proxy"
"""The capability of being `Interceptable`."""
CAPABILITIES = (REAL_PODS, API_PROXY, AUDIT, SIMULATED_PODS)

SIMULATED = "simulated://"
"""How the containerID of a container starts that is marked Ready without running."""

LogEnding = Callable[[], str | None]
"""Gives the whole log of a run that has ended; None if its end could not be read."""

_FOLLOW_SECONDS = 3600.0
_KUBELET_ERRORS = ("failed to ", "unable to retrieve container logs", "rpc error: ")


class Cluster(ABC):
    """A handle on a cluster. Its state is in `directory`, so each process can make its own handle.

    The directory exists, and only the user can read it. Whoever made it removes it.
    """

    provider: ClassVar[str]
    """The name of its module or package in `gherkube.providers`."""
    is_shared: ClassVar[bool] = False
    """Whether it was there before the run and has other people's objects, which must stay."""
    routes_loopback: ClassVar[bool] = False
    """Whether `route_to` lets its pods reach a server on this machine's loopback."""
    starts_quickly: ClassVar[bool] = False
    """Whether a run gains by starting further clusters for its workers."""

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith(f"{PACKAGE}."):
            cls.provider = cls.__module__.removeprefix(f"{PACKAGE}.").partition(".")[0]

    def __init__(self, settings: ClusterSettings, directory: Path) -> None:
        self.settings = settings
        self.directory = directory
        self.files = ClusterFiles(directory)
        self.shared_with_copies: RunFiles | None = None
        """Where it has such further clusters, the files that all of them see."""

    @classmethod
    def diagnose(cls, settings: ClusterSettings) -> Iterator[str]:
        """Yield findings for `gherkube doctor`, without starting or contacting a cluster.

        Raises GherkubeError at the first that keeps this provider from running.
        """
        yield "Nothing was checked."

    @property
    def kubeconfig(self) -> Path:
        """A private file with one context, an administrator's. It exists after `start`."""
        return self.files.kubeconfig

    @cached_property
    def client(self) -> Client:
        return Client(self.connect(), breakdown=self.breakdown)

    def connect(self) -> Connection:
        """Open an administrator's connection to the started cluster."""
        return from_kubeconfig(self.kubeconfig)

    def disconnect(self) -> None:
        """Close `client`, if it was used. Its next use connects again."""
        if client := vars(self).pop("client", None):
            client.close()

    @property
    @abstractmethod
    def capabilities(self) -> frozenset[str]:
        """Which of CAPABILITIES it has. Known before `start`."""

    @property
    def audit_log(self) -> Path | None:
        """A file of audit events, one JSON object a line, that only ever grows."""
        return None

    def await_audit_log(self) -> None:  # noqa: B027 - optional
        """Return once `audit_log` shows every request that has been answered."""

    @abstractmethod
    def start(self, owner: int | None) -> None:
        """Return once the cluster is usable, or raise SetupError and leave nothing running.

        `owner` is the process that the cluster should not outlive; None keeps it until `stop`.
        """

    @abstractmethod
    def is_running(self) -> bool:
        """Whether it has been started and still works."""

    def breakdown(self) -> str | None:
        """Why the started cluster will not work again, if the provider can tell that quickly."""
        return None

    @abstractmethod
    def stop(self) -> None:
        """Stop everything that `start` started. Does nothing where nothing runs."""

    def provide_image(self, references: Sequence[str], image: Image, workdir: Path) -> str | None:
        """Make pods of these references of one repository runnable, before any is created.

        Returns an id that changes when the image's code does, if there is one.
        """
        return None

    def withdraw_image(self, reference: str) -> None:  # noqa: B027 - optional
        """Undo `provide_image` for the pods that start from now on."""

    def image_source(self, image: Image) -> object:
        """The settings of an image that decide what this cluster runs; None if it pulls it."""
        return None

    def simulates(self, reference: str) -> bool:
        """Whether containers of an image are only marked as running. Ask after `provide_image`."""
        return False

    def steer(self, uid: str, namespace: str | None, how: str | None) -> None:
        """Tell the simulated pods of an object, now and later, what to do. None undoes that."""
        raise NotImplementedError

    def adapt(self, workload: Object, provided: Sequence[str]) -> Object:
        """A system's workload as this cluster needs it, given the references that were provided."""
        return workload

    def notice_crds(self) -> None:  # noqa: B027 - optional
        """Return once garbage collection covers the CRDs that are established now."""

    def pod_log(self, pod: Object, container: str, *, previous: bool = False) -> str:
        """The log of a container's present or previous run; empty if there is none."""
        path, query = _log_path(pod), {"container": container, "previous": str(previous).lower()}
        reply = self.client.request("GET", path, query=query, tolerate=(400, 404), accept="*/*")
        return reply.text if reply.status == 200 else ""

    def require_whole_logs(self, since: float) -> None:  # noqa: B027 - optional
        """Raise Inconclusive if its logs could not be written at some time since that one."""

    def follow_log(self, pod: Object, container: str) -> LogEnding:
        """Start reading a running container's log, which would be lost when its pod is deleted."""
        path, query = _log_path(pod), {"container": container, "follow": "true"}
        try:
            response = self.client.stream(path, query, silence=_FOLLOW_SECONDS, accept="*/*")
        except GherkubeError:
            return lambda: None
        stream = LogStream(response)
        return lambda: _if_complete(stream.read_to_end())

    def pod_get(self, pod: Object, port: int, path: str, *, tls: bool = False) -> tuple[int, str]:
        """The status and body of an HTTP GET to a pod; 503 with the cause if it is unreachable."""
        metadata = pod["metadata"]
        target = f"{'https:' if tls else ''}{metadata['name']}:{port}"
        proxy = f"/api/v1/namespaces/{metadata['namespace']}/pods/{target}/proxy{path}"
        reply = self.client.request("GET", proxy, tolerate=range(400, 600), accept="*/*")
        return reply.status, reply.text

    def route_to(self, name: str, other: "Cluster", server: str) -> str:
        """Return the URL at which this cluster's pods reach the API server of another."""
        return server

    def export_logs(self, destination: Path) -> None:  # noqa: B027 - optional
        """Copy the cluster's own logs into a directory, for a run that failed."""


def _if_complete(log: str | None) -> str | None:
    """The log, unless it ends in the kubelet's own error, which it appends to a normal reply."""
    return None if log is None or log.rpartition("\n")[2].startswith(_KUBELET_ERRORS) else log


def _log_path(pod: Object) -> str:
    return f"{PODS.path(namespace_of(pod), name_of(pod))}/log"


def is_simulated(pod: Object) -> bool:
    """Whether a pod is only marked as running, with no process behind any container."""
    containers = pod.get("status", {}).get("containerStatuses") or []
    return bool(containers) and all(
        container.get("containerID", "").startswith(SIMULATED) for container in containers
    )


def stays_running(pod: Object) -> bool:
    """Whether a pod is simulated, and will not end or restart unless it is steered."""
    states = (
        each.get("state", {}) for each in pod.get("status", {}).get("containerStatuses") or []
    )
    return is_simulated(pod) and not has_ended(pod) and all("running" in each for each in states)
