"""Evaluates each KollectClusterTarget against the scope in force. It collects nothing."""

from __future__ import annotations

from collections.abc import Iterable

from operators.clusterscope import api
from operators.clusterscope.ceiling import Ceiling, Violation, gvks_of, profile_key
from operators.clusterscope.scopes import Bound
from operators.runtime import (
    Change,
    Controller,
    Key,
    NotSynced,
    Object,
    is_terminating,
    remove_condition,
    selects,
    set_condition,
)


class Targets(Bound, Controller):
    """Reconciles KollectClusterTargets."""

    kind = api.TARGET
    expected_errors = (NotSynced,)

    def setup(self) -> None:
        if not self.serves_cluster_kinds():
            return
        super().setup()
        self.namespaces = self.watch(api.NAMESPACE, self.everything)
        self.profiles = self.watch(api.PROFILE, self.users_of_profile)
        self.watch_scopes()

    def watch_scopes(self) -> None:
        self.watch(api.SCOPE, self.affected_by_scope)

    def affected_by_scope(self, change: Change) -> Iterable[Key]:
        """Any write can change which scope is in force."""
        return self.everything(change)

    def users_of_profile(self, change: Change) -> Iterable[Key]:
        return [Key.of(t) for t in self.cache.list() if profile_key(t) == Key.of(change.obj)]

    def reconcile(self, obj: Object) -> None:
        if is_terminating(obj):
            self.remove_finalizer(obj, api.TARGET_FINALIZER)
            return
        self.add_finalizer(obj, api.TARGET_FINALIZER)
        ceiling = self.ceiling()
        with self.saving_status(obj):
            try:
                self.check(obj, ceiling)
            except Violation as violation:
                self.mark_degraded(obj, violation)
                self.warn(obj, violation)
            else:
                self.mark_ready(obj, ceiling)

    def check(self, target: Object, ceiling: Ceiling) -> None:
        if target["spec"].get("suspend"):
            raise Violation("Suspended", "spec.suspend is true")
        key = profile_key(target)
        if (profile := self.profiles.get(*key)) is None:
            message = f'KollectProfile "{key.name}" not found in namespace "{key.namespace}"'
            raise Violation("ProfileNotFound", message)
        self.check_profile_namespace(key.namespace, ceiling)
        self.check_gvks(target, profile, ceiling)

    def check_profile_namespace(self, namespace: str, ceiling: Ceiling) -> None:
        ceiling.check_static_ref(namespace, "ScopeNamespaceDenied")

    def check_gvks(self, target: Object, profile: Object, ceiling: Ceiling) -> None:
        ceiling.check_gvks(gvks_of(target, profile))

    def mark_degraded(self, target: Object, violation: Violation) -> None:
        """The namespace lists and the status's observedGeneration keep their values."""
        remove_condition(target, "Ready")
        remove_condition(target, "Synced")
        set_condition(target, "Degraded", True, violation.reason, str(violation))

    def mark_ready(self, target: Object, ceiling: Ceiling) -> None:
        matched = self.matched(target["spec"])
        effective = self.effective(matched, ceiling)
        message = f"{len(effective)} namespace(s) matched; collecting 0 resource(s)"
        remove_condition(target, "Degraded")
        for condition in ("Ready", "Synced"):
            set_condition(target, condition, True, "Collecting", message)
        status = target["status"]
        status["observedGeneration"] = target["metadata"]["generation"]
        for field, names in (("matchedNamespaces", matched), ("effectiveNamespaces", effective)):
            if names:
                status[field] = names
            else:
                status.pop(field, None)

    def matched(self, spec: Object) -> list[str]:
        selected = (
            ns for ns in self.namespaces.list() if selects(spec.get("namespaceSelector"), ns)
        )
        names = {Key.of(namespace).name for namespace in selected}
        included = names & set(spec.get("includedNamespaces") or names)
        return sorted(included - set(spec.get("excludedNamespaces") or []))

    def effective(self, matched: list[str], ceiling: Ceiling) -> list[str]:
        return list(filter(ceiling.allows_workloads_in, matched))
