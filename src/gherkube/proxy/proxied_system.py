"""A system behind the proxy: puts it there, kills it, and waits until it has got over a fault."""

import asyncio
import base64
import contextlib
import time
from collections.abc import Callable

from gherkube.clusters.base import SIMULATED
from gherkube.clusters.interception import Interceptable, no_proxy_on
from gherkube.errors import GherkubeError, InputError, SetupError, SystemCrashed
from gherkube.interruption import INTERRUPTED
from gherkube.kube.discovery import PODS
from gherkube.kube.login import Login
from gherkube.kube.objects import Object, namespace_of, uid_of
from gherkube.kube.polling import poll
from gherkube.kube.workloads import is_workload, statuses_of
from gherkube.proxy.faults import FailedWrite, HeldWatches, StaleView
from gherkube.proxy.injector import Injector
from gherkube.proxy.server import Server
from gherkube.systems.runtime.pods import accounts_of, belongs_to
from gherkube.systems.runtime.scaling import release_leases
from gherkube.systems.system import System

QUIET_SECONDS = 0.2
"""How long no object may change for the system to count as idle."""
_BUSY_SECONDS = 3.0  # a system that is never idle is not waited for
_SILENT_SECONDS = 1.0
_FIRST_REQUEST_SECONDS = 15.0
_RETRY_SECONDS = 5.0
_RELIST_SECONDS = 35.0  # the longest back-off of client-go's informers is 30 s
_TICK = 0.02


class ProxiedSystem:
    """One system whose pods reach the API server through a proxy in this process."""

    def __init__(self, system: System) -> None:
        cluster = system.session.cluster
        if not isinstance(cluster, Interceptable):
            raise InputError(no_proxy_on(cluster.provider))
        self.system, self._cluster = system, cluster
        self.injector = Injector(cluster.client, self._kill_soon)
        login = Login(cluster.kubeconfig).cluster
        ca = base64.b64decode(login["certificate-authority-data"]).decode()
        certificate = cluster.serving_certificate
        self._server = Server(login["server"], certificate, ca, self.injector.handle)
        self._accounts: set[str] = set()
        self._killing: asyncio.Task[None] | None = None
        self._watched_before: set[str] = set()
        self._requests_before = 0
        self._awaited: list[FailedWrite] = []
        self.has_backed_off = False
        """Whether a watch has expired since it started. Its client waits longer each time."""

    def divert(self) -> bool:
        """Restart the system behind the proxy, unless it is there. Says whether it was not."""
        if not (new := accounts_of(self.system.installation.objects) - self._accounts):
            return False
        for account in new:
            self._accounts.add(account)
            self._server.listen(self._cluster.divert(account))
        if not self.system.is_stopped:
            self.restart()
            if not self.injector.requests:
                raise SetupError(
                    f'System "{self.system.name}" sent no request through the proxy within '
                    f"{_FIRST_REQUEST_SECONDS:g} s, so no fault can reach it. It must find the API "
                    "server by KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT, or by "
                    "KUBECONFIG. If it is no operator, say so under `chaos.exempt` in its config."
                )
        return True

    def restart(self) -> None:
        """Kill the system, and wait until it is back."""
        self._server.call(self._kill_soon())
        self.await_recovery()

    def restart_on(self, view: StaleView) -> None:
        """Restart the system on an old view, let it act on that, and let its watches catch up."""
        self._server.call(self.injector.serve_stale(view))
        try:
            self.restart()
            self.await_idle(_SILENT_SECONDS, since=time.monotonic())
        finally:
            self._server.call(self.injector.serve_stale(None))
        self.await_idle(2 * QUIET_SECONDS, since=time.monotonic())

    def expire(self, held: HeldWatches) -> None:
        """End held watches, and wait until the system watches their kind again."""
        was_watched, self.has_backed_off = held.resource in self.injector.watched, True
        self._server.call(self.injector.expire(held))
        if was_watched:
            self._until(lambda: held.resource in self.injector.watched, _RELIST_SECONDS)
        self.await_idle(since=time.monotonic())

    def await_recovery(self) -> None:
        """Wait until the system is back after a kill, and has had time to retry a failed write."""
        if self._killing:
            self._await_restart()
        for fault in self.injector.armed(FailedWrite):
            if fault.fired_at and not any(fault is each for each in self._awaited):
                self._awaited.append(fault)
                # After a lost reply, a cache may show that there is nothing to retry.
                seconds = _RETRY_SECONDS if fault.status else _SILENT_SECONDS
                left = fault.fired_at + seconds - time.time()
                self._until(lambda fault=fault: fault.is_retried, left)  # type: ignore[misc]

    def await_idle(self, seconds: float = QUIET_SECONDS, *, since: float = 0) -> None:
        """Wait until it has recovered, and has neither written nor seen a change for some time."""
        injector = self.injector

        def is_idle() -> bool:
            self.await_recovery()
            last = max(since, injector.last_change)
            return not injector.in_flight and time.monotonic() - last >= seconds

        self.await_recovery()
        self._until(is_idle, seconds + _BUSY_SECONDS)

    def disarm(self) -> None:
        """Forget a scenario's faults and writes, and leave the system with a true view."""
        held = [each for each in self.injector.armed(HeldWatches) if not each.is_over]
        self.injector.faults, self.injector.writes, self._awaited = [], [], []
        if INTERRUPTED.is_set():  # then `close` restarts it, and may have done so
            return
        if held or self.has_backed_off:
            self._server.call(self._kill_soon())
        self.await_recovery()

    def close(self, *, wait: bool) -> None:
        """Take the proxy away, and restart the system without it."""
        for account in self._accounts:
            self._cluster.end_diversion(account)
        try:
            self._server.call(self._kill_soon())
            self._server.call(self._finish_killing())
        finally:
            self._server.close()
        if wait and not self.system.is_stopped:
            self.system.wait_until_ready()

    def _until(self, is_done: Callable[[], bool], seconds: float) -> None:
        poll(lambda: self._server.bug or is_done(), seconds, interval=_TICK)
        if bug := self._server.bug:
            self._server.bug = None
            raise SetupError(f"The proxy has failed: {bug!r}") from bug

    def _await_restart(self) -> None:
        injector = self.injector
        self._server.call(self._finish_killing())
        if self.system.is_stopped:
            return
        try:
            self.system.wait_until_ready()
        except SetupError as error:  # which would end the run
            raise SystemCrashed(f"After it was killed: {error}") from error
        self._until(lambda: injector.requests > self._requests_before, _FIRST_REQUEST_SECONDS)
        began = time.monotonic()

        def is_watching() -> bool:  # some watches begin only when an object needs them
            if self._watched_before and self._watched_before <= injector.watched:
                return True
            patience = _SILENT_SECONDS if injector.watched else _RETRY_SECONDS
            return time.monotonic() - max(began, injector.last_request) > patience

        self._until(is_watching, _FIRST_REQUEST_SECONDS)
        injector.last_change = time.monotonic()

    async def _kill_soon(self) -> None:
        """Hold all requests from now on. The caller's own is cut once the process is dead."""
        if self._killing is None or self._killing.done():
            self.injector.is_running.clear()
            self._watched_before, self.has_backed_off = self.injector.watched, False
            self._killing = asyncio.create_task(self._kill())
        await asyncio.shield(self._killing)

    async def _kill(self) -> None:
        try:
            objects, session = self.system.installation.objects, self.system.session
            pods = await asyncio.to_thread(self._list_pods)
            doomed = set(self._server.connections)
            for pod in pods:
                # Counted first, so that no check takes the exit for a crash.
                self.system.kills[uid_of(pod)] += _running(pod)
                await asyncio.to_thread(self._cluster.kill, pod)
            for connection in doomed:
                connection.cancel()
            # Or the next process would wait for the lock to run out.
            await asyncio.to_thread(release_leases, session, objects, pods)
        finally:
            self._requests_before = self.injector.requests
            self.injector.is_running.set()

    def _list_pods(self) -> list[Object]:
        """Ask the API server, since the journal's views belong to the scenario's thread."""
        return [
            pod
            for workload in filter(is_workload, self.system.installation.objects)
            for pod in self.system.session.api.list(PODS, namespace_of(workload)).items
            if belongs_to(pod, workload)
        ]

    async def _finish_killing(self) -> None:
        killing = self._killing
        if killing:
            with contextlib.suppress(asyncio.CancelledError):
                try:
                    await killing
                except GherkubeError as error:
                    raise SetupError(f"The system could not be killed: {error}") from error
                finally:
                    self._killing = None if self._killing is killing else self._killing


def _running(pod: Object) -> int:
    """Count the containers that have a process."""
    return sum(
        "running" in status["state"] and not status["containerID"].startswith(SIMULATED)
        for status in statuses_of(pod)
    )
