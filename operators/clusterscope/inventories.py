"""Evaluates each KollectClusterInventory on a timer. It watches no scopes, and exports nothing."""

from __future__ import annotations

import re

from operators.clusterscope import api
from operators.clusterscope.ceiling import Violation, sinks_of
from operators.clusterscope.scopes import Bound
from operators.runtime import (
    Controller,
    Key,
    NotSynced,
    Object,
    dig,
    find_condition,
    is_terminating,
    remove_condition,
    selects,
    set_condition,
)

SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
SHORTEST_INTERVAL = 1.0


class Inventories(Bound, Controller):
    """Reconciles KollectClusterInventories."""

    kind = api.INVENTORY
    expected_errors = (NotSynced,)

    def setup(self) -> None:
        if not self.serves_cluster_kinds():
            return
        super().setup()
        self.targets = self.watch(api.TARGET, self.everything)
        self.namespaces = self.manager.informer(api.NAMESPACE)

    def reconcile(self, obj: Object) -> float | None:
        if is_terminating(obj):
            self.finalize(obj)
            return None
        self.add_finalizer(obj, api.INVENTORY_FINALIZER)
        with self.saving_status(obj):
            try:
                self.check(obj)
            except Violation as violation:
                self.mark_degraded(obj, violation)
            else:
                remove_condition(obj, "Degraded")
                for condition in ("Ready", "Synced"):
                    set_condition(obj, condition, True, "Aggregated", "there is no sink to write")
        return max(_seconds(obj["spec"]["exportMinInterval"]), SHORTEST_INTERVAL)

    def finalize(self, inventory: Object) -> None:
        """Keeps the finalizer while a sink is missing, since its export cannot be cleaned up."""
        try:
            self.find_sinks(inventory)
        except Violation as missing:
            with self.saving_status(inventory):
                held = Violation("CleanupTerminal", f"cannot clean up: {missing}", warns=True)
                self.mark_degraded(inventory, held)
        else:
            self.remove_finalizer(inventory, api.INVENTORY_FINALIZER)

    def mark_degraded(self, inventory: Object, violation: Violation) -> None:
        remove_condition(inventory, "Ready")
        set_condition(inventory, "Degraded", True, violation.reason, str(violation))
        set_condition(inventory, "Synced", False, violation.reason, str(violation))
        self.warn(inventory, violation)

    def check(self, inventory: Object) -> None:
        targets = self.targets_of(inventory["spec"])
        if not targets:
            raise Violation("NoTargets", "no selected target shares a namespace with it")
        for target in targets:
            if not find_condition(target, "Ready"):
                raise Violation("TargetDegraded", f'target "{Key.of(target)}" is not Ready')
        self.ceiling().check_sinks(inventory)
        self.find_sinks(inventory)

    def find_sinks(self, inventory: Object) -> None:
        for family, name, namespace in sinks_of(inventory):  # this operator has no sink kinds
            message = f'{family} sink "{name}" not found in namespace "{namespace}"'
            raise Violation("SinkNotFound", message)

    def targets_of(self, spec: Object) -> list[Object]:
        own = [ns for ns in self.namespaces.list() if selects(spec.get("namespaceSelector"), ns)]
        return [
            target
            for target in self.targets.list()
            if Key.of(target).name in (spec.get("targetRefs") or [Key.of(target).name])
            and any(selects(dig(target, "spec", "namespaceSelector"), ns) for ns in own)
        ]


def _seconds(duration: str) -> float:
    parts = re.findall(r"([\d.]+)(ms|h|m|s)", duration)
    return sum(float(amount) * SECONDS[unit] for amount, unit in parts)
