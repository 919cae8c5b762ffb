"""The systems that are behind a proxy during one scenario, and the pace that faults need."""

from __future__ import annotations

import time
from functools import partial
from typing import TYPE_CHECKING

from gherkube.interruption import INTERRUPTED
from gherkube.kube.polling import poll
from gherkube.proxy.faults import Fault, HeldWatches, NeverFired
from gherkube.run.run import Run
from gherkube.scenario.cleanup import Cleanup
from gherkube.scenario.step import RunningStep
from gherkube.scenario.system_monitor import InstalledSystems

if TYPE_CHECKING:
    from gherkube.proxy.proxied_system import ProxiedSystem

_LATE_SECONDS = 3.0  # the last check may pass before the write that a fault waits for
_AFTER_CHECKS = (
    "A fault fired only after the last step, so no check saw what it did. End with a check that "
    "begins with `for N seconds,`."
)


class Proxies:
    """Puts systems behind the proxy, and takes their faults away when the scenario ends."""

    def __init__(self, run: Run, systems: InstalledSystems, cleanup: Cleanup) -> None:
        self._run, self._systems, self._cleanup = run, systems, cleanup
        self.by_system: dict[str, ProxiedSystem] = {}
        self._acted_at = 0.0
        self._is_acting = False
        self.step_began = 0.0
        """When the running step's wait ended, in seconds since the epoch."""

    def intercept(self, name: str, *, keep: bool = False) -> ProxiedSystem:
        """Restart a system behind the proxy, unless it is there. `keep` it for later scenarios."""
        from gherkube.proxy.proxied_system import ProxiedSystem

        monitor, kept = self._systems[name], self._run.proxies
        if name not in self.by_system:
            monitor.require_real_pods()
            proxied = self.by_system[name] = kept.get(name) or ProxiedSystem(monitor.system)
            if keep:
                kept[name] = proxied
            if name in kept:
                proxied.injector.writes = []
                self._cleanup.defer(proxied.disarm)
            else:
                self._cleanup.defer(lambda: proxied.close(wait=not INTERRUPTED.is_set()))
        self._systems.raise_on_crash()
        if self.by_system[name].divert():
            monitor.forget_pods()
        return self.by_system[name]

    def before_step(self, *, only_looks: bool) -> None:
        """Let a step that acts or remembers begin only when the systems are idle.

        So a write belongs to the same step in every run, and no step meets a webhook that is down.
        """
        if self._is_acting:
            self._acted_at = time.monotonic()
        self._is_acting = not only_looks
        for proxied in () if only_looks else self.by_system.values():
            proxied.await_idle(since=self._acted_at)
        self.step_began = time.time()

    def await_recovery(self) -> None:
        """Give each system with a fault its turn: one that is still dead does nothing wrong."""
        for proxied in self.by_system.values():
            if proxied.injector.faults:
                proxied.await_idle()
                # On a busy machine, its first write may come well after its watches have begun.
                proxied.await_idle(self._run.config.settling_time)

    def held_watches(self) -> list[tuple[str, str]]:
        """Name each system and resource whose watches get no events at present."""
        return [
            (name, held.resource)
            for name, proxied in self.by_system.items()
            for held in proxied.injector.armed(HeldWatches)
            if not held.is_over
        ]

    def finish(self, last_step: RunningStep) -> None:
        """After the last step, raise Inconclusive unless each fault has fired."""
        ended = time.time()
        since = time.monotonic() if self._is_acting else self._acted_at
        for proxied in self.by_system.values():
            faults = proxied.injector.faults
            poll(partial(_have_fired, faults), _LATE_SECONDS)
            proxied.await_idle(since=since)
            for fault in faults:
                if not fault.fired_at:
                    raise NeverFired(fault)
                if fault.fired_at > ended:
                    last_step.warn("fault-after-checks", _AFTER_CHECKS)


def _have_fired(faults: list[Fault]) -> bool:
    return all(fault.fired_at for fault in faults)
