"""Validates cluster targets and inventories against the cached scope in force."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from operators.clusterscope import api
from operators.clusterscope.ceiling import Ceiling, Violation, gvks_of, profile_key
from operators.clusterscope.scopes import Bound
from operators.runtime import Denied, Kind, NotSynced, Object, dig, is_terminating, serve_webhooks


class Webhooks(Bound):
    """Serves the validating webhooks, unless a flag turns them off."""

    def setup(self) -> None:
        if self.options.validating_webhooks_enabled:
            reviews: dict[Kind, Callable[[Object], None]] = {
                api.TARGET: partial(self.review, self.check_target),
                api.INVENTORY: partial(self.review, self.check_inventory),
                api.SCOPE: self.admit,
                api.PROFILE: self.admit,
            }
            validators = {
                f"/validate-kollect-dev-v1alpha1-{kind.name.lower()}": review
                for kind, review in reviews.items()
            }
            serve_webhooks(self.options.webhook_port, self.options.certificates, validators)
        self.manager.ready = True  # as upstream's is, before any cache has synced

    def admit(self, request: Object) -> None:
        """Checks nothing. As with upstream, the kind cannot be written while this is down."""

    def review(self, check: Callable[[Object], None], request: Object) -> None:
        obj = request["object"]
        if self.is_exempt(obj):
            return
        if self.options.tenant_mode:
            raise Denied(f"{obj['kind']} is not supported when the operator runs in tenantMode")
        selector = dig(obj, "spec", "namespaceSelector") or {}
        if not (selector.get("matchLabels") or selector.get("matchExpressions")):
            raise Denied("spec.namespaceSelector is required")
        try:
            check(obj)
        except Violation as violation:
            raise Denied(str(violation)) from violation
        except NotSynced as error:
            raise Denied(f"list KollectClusterScope: {error}") from error

    def is_exempt(self, obj: Object) -> bool:
        """Or a finalizer could never come off an object that violates a later ceiling."""
        return is_terminating(obj)

    def check_target(self, target: Object) -> None:
        key = profile_key(target)
        if not key.namespace:
            raise Denied("spec.profileRef.namespace is required")
        self.check_limits(target, self.client.find(api.PROFILE, *key), self.ceiling())

    def check_limits(self, target: Object, profile: Object | None, ceiling: Ceiling) -> None:
        ceiling.check_static_ref(profile_key(target).namespace, "ScopeNamespaceDenied")
        ceiling.check_gvks(gvks_of(target, profile))
        ceiling.check_workloads(target["spec"].get("includedNamespaces") or [])

    def check_inventory(self, inventory: Object) -> None:
        self.ceiling().check_sinks(inventory)
