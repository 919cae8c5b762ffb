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
        if self.options.tenant_mode:
            return
        super().setup()
        self.targets = self.watch(api.TARGET, self.everything)
        self.namespaces = self.manager.informer(api.NAMESPACE)

    def reconcile(self, obj: Object) -> float:
        with self.saving_status(obj):
            try:
                self.check(obj)
            except Violation as violation:
                remove_condition(obj, "Ready")
                set_condition(obj, "Degraded", True, violation.reason, str(violation))
                set_condition(obj, "Synced", False, violation.reason, str(violation))
                self.warn(obj, violation)
            else:
                remove_condition(obj, "Degraded")
                for condition in ("Ready", "Synced"):
                    set_condition(obj, condition, True, "Aggregated", "there is no sink to write")
        return max(_seconds(obj["spec"]["exportMinInterval"]), SHORTEST_INTERVAL)

    def check(self, inventory: Object) -> None:
        targets = self.targets_of(inventory["spec"])
        if not targets:
            raise Violation("NoTargets", "no selected target shares a namespace with it")
        for target in targets:
            if not find_condition(target, "Ready"):
                raise Violation("TargetDegraded", f'target "{Key.of(target)}" is not Ready')
        self.ceiling().check_sinks(inventory)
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
