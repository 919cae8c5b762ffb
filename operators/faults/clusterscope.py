"""Seeded faults of the cluster scope operator. Those in its roles are patches in gherkube.yaml."""

from collections.abc import Iterable

from operators.clusterscope import api
from operators.clusterscope.ceiling import Ceiling, Violation
from operators.clusterscope.inventories import Inventories
from operators.clusterscope.scopes import Bound
from operators.clusterscope.targets import Targets
from operators.clusterscope.webhooks import Webhooks
from operators.runtime import ApiError, Change, Key, Object, fault, find_condition, now


@fault("admission-only")
class AdmissionOnly(Targets):
    """Checks kinds only at admission, not when it reconciles."""

    def check_gvks(self, target: Object, profile: Object, ceiling: Ceiling) -> None:
        pass


@fault("profile-gvk-only")
class ProfileGvkOnly(Targets):
    """Checks the profile's kind, but not the target's own."""

    def check_gvks(self, target: Object, profile: Object, ceiling: Ceiling) -> None:
        ceiling.check_gvks([profile["spec"]["targetGVK"]])


@fault("ignore-static-refs")
class IgnoreStaticRefs(Targets):
    """Does not check the profile's namespace."""

    def check_profile_namespace(self, namespace: str, ceiling: Ceiling) -> None:
        pass


@fault("allow-beats-deny")
class AllowBeatsDeny(Targets):
    """Lets an allowed namespace through even if it is denied too."""

    def effective(self, matched: list[str], ceiling: Ceiling) -> list[str]:
        allowed = ceiling.spec.get("allowedNamespaces") or []
        return [name for name in matched if name in allowed or ceiling.allows_workloads_in(name)]


@fault("no-scope-watch")
class NoScopeWatch(Targets):
    """Does not reconcile targets when a scope changes."""

    def affected_by_scope(self, change: Change) -> Iterable[Key]:
        return []


@fault("ignore-scope-delete")
class IgnoreScopeDelete(Targets):
    """Does not reconcile targets when a scope is deleted."""

    def affected_by_scope(self, change: Change) -> Iterable[Key]:
        return [] if change.type == "DELETED" else self.everything(change)


@fault("first-target-only")
class FirstTargetOnly(Targets):
    """Reconciles only one target when a scope changes."""

    def affected_by_scope(self, change: Change) -> Iterable[Key]:
        return list(self.everything(change))[:1]


@fault("watch-enforced-only")
class WatchEnforcedOnly(Targets):
    """Reacts only to changes of the scope that is in force."""

    in_force = ""

    def ceiling(self) -> Ceiling:
        ceiling = super().ceiling()
        self.in_force = ceiling.name
        return ceiling

    def affected_by_scope(self, change: Change) -> Iterable[Key]:
        return self.everything(change) if self.in_force in ("", Key.of(change.obj).name) else []


@fault("ready-while-degraded")
class ReadyWhileDegraded(Targets):
    """Keeps the Ready condition on a degraded target."""

    def mark_degraded(self, target: Object, violation: Violation) -> None:
        ready = find_condition(target, "Ready")
        super().mark_degraded(target, violation)
        target["status"]["conditions"][:0] = filter(None, [ready])


@fault("sticky-degraded")
class StickyDegraded(Targets):
    """Keeps the Degraded condition on a target that has recovered."""

    def mark_ready(self, target: Object, ceiling: Ceiling) -> None:
        degraded = find_condition(target, "Degraded")
        super().mark_ready(target, ceiling)
        target["status"]["conditions"][:0] = filter(None, [degraded])


@fault("status-churn")
class StatusChurn(Targets):
    """Moves the transition times on every reconcile."""

    def mark_ready(self, target: Object, ceiling: Ceiling) -> None:
        super().mark_ready(target, ceiling)
        self._touch(target)

    def mark_degraded(self, target: Object, violation: Violation) -> None:
        super().mark_degraded(target, violation)
        self._touch(target)

    def _touch(self, target: Object) -> None:
        for condition in target["status"]["conditions"]:
            condition["lastTransitionTime"] = now()


@fault("oldest-scope-wins")
class OldestScopeWins(Targets):
    """Enforces the oldest of several scopes."""

    def ceiling(self) -> Ceiling:
        by_age = sorted(self.scopes(), key=lambda scope: scope["metadata"]["creationTimestamp"])
        return Ceiling.among(by_age[:1])


@fault("merge-scopes")
class MergeScopes(Targets):
    """Enforces all scopes at once."""

    def check(self, target: Object, ceiling: Ceiling) -> None:
        for each in [ceiling, *map(Ceiling, self.scopes())]:
            super().check(target, each)

    def effective(self, matched: list[str], ceiling: Ceiling) -> list[str]:
        for scope in self.scopes():
            matched = super().effective(matched, Ceiling(scope))
        return matched


@fault("missing-profile-skips-checks")
class MissingProfileSkipsChecks(Webhooks):
    """Admits any target whose profile is missing."""

    def check_limits(self, target: Object, profile: Object | None, ceiling: Ceiling) -> None:
        if profile:
            super().check_limits(target, profile, ceiling)


@fault("validate-terminating")
class ValidateTerminating(Webhooks):
    """Validates objects that are being deleted."""

    def is_exempt(self, obj: Object) -> bool:
        return False


@fault("skip-sink-cleanup")
class SkipSinkCleanup(Inventories):
    """Lets a deleted inventory go without looking for its sinks."""

    def finalize(self, inventory: Object) -> None:
        self.remove_finalizer(inventory, api.INVENTORY_FINALIZER)


@fault("tenant-watches-scopes")
class TenantWatchesScopes(Targets):
    """Starts the controller of cluster targets in tenant mode too."""

    def serves_cluster_kinds(self) -> bool:
        return True


class _WatchesScopesLate(Targets):
    """Start-up does not wait for the cache of scopes."""

    def watch_scopes(self) -> None:
        pass

    def start(self) -> None:
        self.manager.informer(api.SCOPE).subscribe(lambda c: self.enqueue(self.everything(c)))
        super().start()


class _ReadsScopesDirectly(Bound):
    """Lists scopes from the API server, not from the cache."""

    def scopes(self) -> list[Object]:
        return self.client.list(api.SCOPE)


class _FailsOpen(Bound):
    """Takes a failed list for an absence of scopes."""

    def scopes(self) -> list[Object]:
        try:
            return self.client.list(api.SCOPE)
        except ApiError:
            return []


@fault("lazy-rbac-failure")
class LazyRbacFailure(_ReadsScopesDirectly, _WatchesScopesLate):
    """Starts without the right to read scopes, and fails only when it reconciles."""


@fault("fail-open")
class TargetsFailOpen(_FailsOpen, _WatchesScopesLate):
    """Reconciles targets without limits if it cannot read scopes."""


@fault("fail-open")
class InventoriesFailOpen(_FailsOpen, Inventories):
    """Reconciles inventories without limits if it cannot read scopes."""


@fault("fail-open")
class WebhooksFailOpen(_FailsOpen, Webhooks):
    """Admits objects without limits if it cannot read scopes."""
