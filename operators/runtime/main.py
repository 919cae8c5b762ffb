"""An operator's process: flags, logging, the seeded fault, signals."""

from __future__ import annotations

import argparse
import importlib
import logging
import os
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from operators.runtime.client import Client
from operators.runtime.connection import find_connection
from operators.runtime.informer import NotSynced
from operators.runtime.manager import Component, Manager

log = logging.getLogger(__name__)

C = TypeVar("C", bound=type[Component])

_faults: defaultdict[str, list[type[Component]]] = defaultdict(list)


def fault(name: str) -> Callable[[C], C]:
    """With FAULT=name, this class runs instead of the component that it subclasses.

    Several classes may share a name, one for each component.
    """

    def register(faulty: C) -> C:
        _faults[name].append(faulty)
        return faulty

    return register


def with_fault(
    operator: str, components: Sequence[type[Component]], name: str
) -> list[type[Component]]:
    """The components, with those replaced that `operators.faults.<operator>` has a fault for."""
    importlib.import_module(f"operators.faults.{operator}")
    known = [n for n, classes in _faults.items() if issubclass(classes[0], tuple(components))]
    if name not in known:
        sys.exit(f'{operator} has no fault "{name}"; it has: {", ".join(sorted(known))}')
    return [next((f for f in _faults[name] if issubclass(f, c)), c) for c in components]


def main(
    operator: str,
    components: Sequence[type[Component]],
    flags: argparse.ArgumentParser | None = None,
) -> NoReturn:
    """Runs until signalled. `flags` adds the operator's own; components read `self.options`."""
    # PID 1 ignores signals that have no handler. Reconciles are safe to cut short.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))

    flags = flags or argparse.ArgumentParser(prog=operator)
    flags.add_argument(
        "--health-port", type=int, default=0, help="serves /healthz, /readyz and /metrics"
    )
    flags.add_argument("--cache-sync-timeout", type=float, default=10.0, metavar="SECONDS")
    flags.add_argument("--log-level", choices=["debug", "info", "warning"], default="info")
    options = flags.parse_args()
    logging.basicConfig(
        level=options.log_level.upper(), format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )

    if name := os.environ.get("FAULT"):
        components = with_fault(operator, components, name)
        log.warning("running with the seeded fault %s", name)
    manager = Manager(operator, Client(find_connection(), operator), options)
    try:
        manager.start([component(manager) for component in components])
    except NotSynced as error:
        log.error("Failed to run manager: %s", error)
        sys.exit(1)
    while True:
        signal.pause()
