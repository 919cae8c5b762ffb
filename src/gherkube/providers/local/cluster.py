"""Starts a local cluster's supervisor, and calls it from any process."""

import base64
import contextlib
import importlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit

from gherkube import platforms, process, progress
from gherkube.clusters import programs
from gherkube.clusters.base import API_PROXY, AUDIT, SIMULATED_PODS, Cluster, LogEnding
from gherkube.clusters.interception import Interceptable
from gherkube.config.model import ClusterSettings, Image
from gherkube.errors import DiskFull, Inconclusive, InputError, SetupError
from gherkube.files import full_disk, write_atomically
from gherkube.kube.connection import Connection, from_token
from gherkube.kube.login import Login
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.workloads import familiar_repository, statuses_of
from gherkube.providers.local import disk, rpc
from gherkube.providers.local.layout import Layout
from gherkube.providers.local.threads import in_background

LOG_LIMIT = 128 * 2**20
_SUPERVISOR = "gherkube.providers.local.supervisor"
_WORK_SECONDS = 300.0  # the supervisor gives up sooner, and says why
_REPLY_SECONDS = 10.0


class LocalCluster(Interceptable, Cluster):
    """A handle on a local cluster. The supervisor process does the work."""

    routes_loopback = starts_quickly = True

    def __init__(self, settings: ClusterSettings, directory: Path) -> None:
        super().__init__(settings, directory)
        self._layout = Layout(directory)
        self._opened = time.time()
        self._supervisor_waiter: threading.Thread | None = None

    @classmethod
    def diagnose(cls, settings: ClusterSettings) -> Iterator[str]:
        _require_linux()
        from gherkube.providers.local.host_command import find_sandbox

        yield from programs.diagnose(programs.CONTROL_PLANE, settings)
        bwrap, problem = find_sandbox(settings)
        if bwrap:
            yield "Pods run in a sandbox."
            return
        yield f"Pods get no sandbox: {problem}"
        if settings.allow_unsandboxed_pods:
            yield (
                "Pods with volumes run as plain processes, as cluster.allowUnsandboxedPods allows."
            )
        else:
            yield (
                "Pods with volumes are refused, unless their image has `withoutSandbox.volumes`. "
                "Or allow user namespaces, use --cluster kind, or set cluster.allowUnsandboxedPods."
            )

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset({API_PROXY, AUDIT, SIMULATED_PODS})

    @property
    def audit_log(self) -> Path:
        return self._layout.audit_log

    def start(self, owner: int | None) -> None:
        _require_linux()
        progress.say(f"starting a local cluster (Kubernetes {self.settings.kubernetes})")
        paths = {
            name: str(programs.program(name, self.settings)) for name in programs.CONTROL_PLANE
        }
        if self.is_running():
            raise SetupError(f"A local cluster already runs in {self.directory}.")
        self.stop()
        disk.require_room(self._layout)
        self._layout.reset()
        try:
            self._supervisor_waiter = in_background(self._launch(paths, owner).wait)
            importlib.import_module("urllib3")  # for `connect`, while the supervisor starts
            self._call("started", _WORK_SECONDS)
        except rpc.SupervisorGone as error:
            self.stop()
            log = process.last_lines(_read(self._layout.log_of("supervisor")))
            problem = self._recorded_breakdown() or f"{error}\n{log}".rstrip()
            raise SetupError(disk.explain(self._layout, problem)) from error
        except BaseException:
            self.stop()
            raise

    def connect(self) -> Connection:
        """Connect by the kubeconfig's token, which avoids the official client's slow import."""
        login = Login(self.kubeconfig)
        ca_pem = base64.b64decode(login.cluster["certificate-authority-data"]).decode()
        return from_token(login.cluster["server"], ca_pem, login.user["token"])

    def is_running(self) -> bool:
        try:
            self._call("started", _WORK_SECONDS)
            self._call("check", _REPLY_SECONDS)
        except SetupError:
            return False
        return True

    def breakdown(self) -> str | None:
        cause = None
        try:
            if not self._recorded_breakdown():
                self._call("started", _REPLY_SECONDS)
        except SetupError as error:
            if not isinstance(error.__cause__, TimeoutError):  # else it may only be slow
                cause = "Its supervisor has ended: it was killed, or `gherkube down` ran."
        cause = self._recorded_breakdown() or cause
        if not cause and disk.is_full(self._layout):
            cause = full_disk(self.directory)
        return f"The local cluster has broken down. {cause}" if cause else None

    def stop(self) -> None:
        try:
            self._call("stop", _REPLY_SECONDS)
        except rpc.SupervisorGone as error:  # it answers by exiting
            if isinstance(error.__cause__, TimeoutError):
                self._kill_supervisor()
        if self._supervisor_waiter:
            self._supervisor_waiter.join(_REPLY_SECONDS)
        self.disconnect()

    def provide_image(self, references: Sequence[str], image: Image, workdir: Path) -> str | None:
        from gherkube.providers.local import host_command, image_records

        repositories = sorted({familiar_repository(reference) for reference in references})
        for repository in repositories:
            if not image.command:
                self.withdraw_image(repository)
            image_records.set_simulation(self._layout, repository, image.simulate)
        if not (image.command and repositories):
            return None
        workdir = workdir.resolve()
        if image.prepare and (run := self.shared_with_copies):
            host_command.prepare_once(image.prepare, repositories[0], workdir, run)
        elif image.prepare:
            host_command.prepare(image.prepare, repositories[0], workdir)
        for repository in repositories:
            host_command.resolve_image(repository, image, workdir, self.settings).save(self._layout)
        return host_command.code_id(image, workdir, self._layout.digests)

    def withdraw_image(self, reference: str) -> None:
        from gherkube.providers.local import image_records

        image_records.set_simulation(self._layout, reference, None)
        image_records.record_path(self._layout, reference).unlink(missing_ok=True)

    def image_source(self, image: Image) -> object:
        start = image.command, image.args, image.env, image.network, image.without_sandbox
        return start if image.command else None

    def simulates(self, reference: str) -> bool:
        from gherkube.providers.local import image_records

        return image_records.find_image(self._layout, reference) is None

    def steer(self, uid: str, namespace: str | None, how: str | None) -> None:
        told = {"uid": uid, "namespace": namespace, "how": how}
        try:
            rpc.call(self._layout.control_socket, "steer", timeout=_WORK_SECONDS, **told)
        except rpc.SupervisorGone:
            raise
        except SetupError as error:
            raise InputError(str(error)) from None

    def notice_crds(self) -> None:
        self._call("notice_crds", _WORK_SECONDS)

    def restart_api_server(self) -> None:
        """Kill the API server, and return once a new one is ready at the same address."""
        self._call("restart_api_server", _WORK_SECONDS)

    def pod_log(self, pod: Object, container: str, *, previous: bool = False) -> str:
        directory = self._layout.container_logs(pod, container)
        run = max((int(log.stem) for log in directory.glob("*.log")), default=0)
        if previous:
            ended = _last_ended_run(pod, container)
            run = run - 1 if ended is None else ended
        log = _read(directory / f"{run}.log")
        created = datetime.fromisoformat(pod["metadata"]["creationTimestamp"]).timestamp()
        self.require_whole_logs(since=max(self._opened, created))
        return log

    def require_whole_logs(self, since: float) -> None:
        if disk.was_full(self._layout, since):
            raise DiskFull(
                f"No verdict: the disk of {self.directory} has been full, so the logs of pods and "
                "the audit log may lack lines. Free some space, and run again."
            )

    def follow_log(self, pod: Object, container: str) -> LogEnding:
        return lambda: self.pod_log(pod, container)  # its file outlives the pod

    def pod_get(self, pod: Object, port: int, path: str, *, tls: bool = False) -> tuple[int, str]:
        from gherkube.providers.local.http_probe import http_get

        try:
            control, uid = self._layout.control_socket, uid_of(pod)
            connection = rpc.call(control, "dial", timeout=_REPLY_SECONDS, uid=uid, port=port)
            assert connection is not None
            return http_get(connection, port, path, tls=tls, timeout=_REPLY_SECONDS)
        except (SetupError, OSError) as error:
            return 503, f"port {port} of the pod cannot be reached: {error}"

    def route_to(self, name: str, other: Cluster, server: str) -> str:
        url, control = urlsplit(server), self._layout.control_socket
        port = url.port or (80 if url.scheme == "http" else 443)
        address = {"cluster": name, "host": url.hostname, "port": port}
        if (relay := rpc.call(control, "route", timeout=_REPLY_SECONDS, **address)) is None:
            return server
        with relay:
            return url._replace(netloc="{}:{}".format(*relay.getsockname())).geturl()

    @property
    def serving_certificate(self) -> tuple[Path, Path]:
        return self._layout.plane / "serving.crt", self._layout.plane / "serving.key"

    def divert(self, account: str) -> socket.socket:
        self.end_diversion(account)  # that of a run that was killed
        return rpc.listen(self._layout.proxy_socket(account))

    def end_diversion(self, account: str) -> None:
        self._layout.proxy_socket(account).unlink(missing_ok=True)

    def kill(self, pod: Object) -> None:
        rpc.call(self._layout.control_socket, "kill", timeout=_WORK_SECONDS, uid=uid_of(pod))

    def export_logs(self, destination: Path) -> None:
        if self._layout.logs.is_dir():
            shutil.copytree(self._layout.logs, destination, dirs_exist_ok=True)

    def _recorded_breakdown(self) -> str:
        try:
            return self._layout.breakdown.read_text(errors="replace").strip()
        except OSError:
            return ""

    def _call(self, command: str, timeout: float) -> None:
        rpc.call(self._layout.control_socket, command, timeout=timeout)

    def _launch(self, paths: dict[str, str], owner: int | None) -> subprocess.Popen[bytes]:
        layout = self._layout
        # Listening before the supervisor exists means that nobody has to poll for it.
        with rpc.listen(layout.control_socket) as listener:
            locations = {"directory": str(layout.directory), "programs": paths}
            options = {**locations, "owner": owner, "listener": listener.fileno()}
            write_atomically(layout.log_of("supervisor"), "")
            with layout.log_of("supervisor").open("ab") as log:
                supervisor = process.spawn(
                    [sys.executable, "-P", "-m", _SUPERVISOR, json.dumps(options)],
                    stdout=log,
                    cwd=layout.plane,
                    env=_interpreter_environment(),
                    pass_fds=[listener.fileno()],
                )
        write_atomically(layout.supervisor_pid, str(supervisor.pid))
        return supervisor

    def _kill_supervisor(self) -> None:
        """Kill a supervisor that hangs, unless its pid now belongs to another process."""
        import psutil

        directory = str(self._layout.directory)
        with contextlib.suppress(psutil.Error, OSError, ValueError):
            supervisor = psutil.Process(int(self._layout.supervisor_pid.read_text()))
            *_, module, options = supervisor.cmdline()
            # Release 0.1.0 had the module in another package, and the directory under another key.
            if module.endswith(".local.supervisor") and directory in json.loads(options).values():
                supervisor.kill()


def _interpreter_environment() -> dict[str, str]:
    """Return only the variables that this Python needs to find itself and gherkube."""
    names = ("HOME", "LD_LIBRARY_PATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX")
    environment = {name: os.environ[name] for name in names if name in os.environ}
    if paths := os.environ.get("PYTHONPATH"):
        absolute = (str(Path(path).absolute()) for path in paths.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(absolute)
    return environment


def _last_ended_run(pod: Object, container: str) -> int | None:
    for each in statuses_of(pod):
        if each["name"] == container and (end := each.get("lastState", {}).get("terminated")):
            run = end.get("containerID", "").rpartition("/")[2]
            return int(run) if run.isdigit() else None
    return None


def _read(log: Path) -> str:
    try:
        if log.stat().st_size > LOG_LIMIT:
            raise Inconclusive(
                f'No verdict: the log of container "{log.parent.name}" has passed the limit of '
                f"{LOG_LIMIT // 2**20} MiB; it may be logging in a hot loop."
            )
        return log.read_text(errors="replace")
    except FileNotFoundError:
        return ""


def _require_linux() -> None:
    if not platforms.is_linux():
        raise SetupError(
            "The local cluster runs only on Linux. Use --cluster kind, or --cluster existing."
        )
