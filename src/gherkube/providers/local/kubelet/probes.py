"""Runs the startup, readiness and liveness probes of a container's process."""

import threading
import time
from collections.abc import Callable, Sequence

from gherkube.errors import SetupError
from gherkube.kube.objects import Object
from gherkube.providers.local.http_probe import http_get
from gherkube.providers.local.kubelet.services import port_number
from gherkube.providers.local.linux.network import HostNetwork
from gherkube.providers.local.threads import in_background

_MIN_PAUSE_SECONDS = 0.02
_MAX_PAUSE_SECONDS = 1.0


class Prober:
    """Probes a container: at once and often until it is first ready, then as the pod asks."""

    def __init__(
        self,
        container: Object,
        network: HostNetwork,
        execute: Callable[[Sequence[str], float], bool],
        changed: Callable[[], None],
        failed: Callable[[str], None],
    ) -> None:
        self._container, self._network = container, network
        self._execute, self._changed, self._failed = execute, changed, failed
        self.started = "startupProbe" not in container
        self.ready = self.started and "readinessProbe" not in container
        self._began = time.monotonic()
        self._stopped = threading.Event()

    def start(self) -> None:
        in_background(self._probe)

    def stop(self) -> None:
        self._stopped.set()

    def _probe(self) -> None:
        readiness = self._container.get("readinessProbe")
        if startup := self._container.get("startupProbe"):
            allowed = startup["periodSeconds"] * startup["failureThreshold"]
            if not self._first_success(startup, startup.get("initialDelaySeconds", 0) + allowed):
                self._fail("startup")
                return
            self.started, self.ready = True, not readiness
            self._changed()
        if liveness := self._container.get("livenessProbe"):
            in_background(self._probe_liveness, liveness)
        if readiness and self._first_success(readiness, float("inf")):
            self.ready = True
            self._changed()
            while self._await_result(readiness, result=not self.ready):
                self.ready = not self.ready
                self._changed()

    def _probe_liveness(self, probe: Object) -> None:
        delay = probe.get("initialDelaySeconds", 0) - (time.monotonic() - self._began)
        if not self._stopped.wait(delay) and self._await_result(probe, result=False):
            self._fail("liveness")

    def _fail(self, kind: str) -> None:
        if not self._stopped.is_set():
            self._failed(f"The container failed its {kind} probe.")

    def _first_success(self, probe: Object, seconds: float) -> bool:
        successes = 0
        while True:
            successes = successes + 1 if self._succeeds(probe) else 0
            if successes >= probe["successThreshold"]:
                return True
            waited = time.monotonic() - self._began
            pause = min(max(_MIN_PAUSE_SECONDS, waited / 30), _MAX_PAUSE_SECONDS)
            if waited > seconds or self._stopped.wait(pause):
                return False

    def _await_result(self, probe: Object, *, result: bool) -> bool:
        """Whether the probe gave this result often enough in a row before the run ended."""
        streak = 0
        while not self._stopped.wait(probe["periodSeconds"]):
            streak = streak + 1 if self._succeeds(probe) == result else 0
            if streak >= probe["successThreshold" if result else "failureThreshold"]:
                return True
        return False

    def _succeeds(self, probe: Object) -> bool:
        try:
            if "exec" in probe:
                return self._execute(probe["exec"]["command"], probe["timeoutSeconds"])
            target = probe.get("httpGet") or probe.get("tcpSocket") or probe["grpc"]
            if (port := port_number(target["port"], [self._container])) is None:
                return False
            with self._network.dial(port) as connection:
                if "httpGet" not in probe:
                    return True
                headers = {each["name"]: each["value"] for each in target.get("httpHeaders", [])}
                path, tls = target.get("path", "/"), target["scheme"] == "HTTPS"
                headers, timeout = {"User-Agent": "kube-probe", **headers}, probe["timeoutSeconds"]
                status, _ = http_get(
                    connection, port, path, tls=tls, timeout=timeout, headers=headers
                )
                return 200 <= status < 400
        except (OSError, ValueError, SetupError):
            return False
