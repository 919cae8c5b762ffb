"""Checks of what an account may do, by the API server's own access reviews."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from gherkube.errors import InputError
from gherkube.kube.discovery import Kind
from gherkube.rbac.grants import Grant, grants_to, stored_rbac
from gherkube.rbac.parse import parse_permission
from gherkube.rbac.permissions import Permission, account_user, is_allowed
from gherkube.scenario.base import on_systems_cluster
from gherkube.scenario.expect.state import StateChecks
from gherkube.scenario.near_misses import NEAR_MISS, NEAR_VERBS
from gherkube.scenario.system_handle import SystemHandle
from gherkube.scenario.target import Target

# As `kubectl auth can-i '*' '*'` asks. One star alone is refused: it would be read as "any".
_EVERYTHING = Permission("*", "", "*"), Kind("", "", "*", "*", namespaced=True)


class AccessChecks(StateChecks):
    """Permissions."""

    def permission(self, verb: str, resource: str) -> Permission:
        """Parse a verb and a resource such as `deployments.apps/scale`, refusing unknown ones."""
        return parse_permission(self._api, verb, resource)[0]

    @on_systems_cluster
    def expect_access(
        self,
        who: Target | SystemHandle,
        verb: str,
        resource: str,
        *,
        allowed: bool = True,
        namespace: str | None = None,
        cluster_wide: bool = False,
    ) -> None:
        """Wait until an access review allows, or denies, a ServiceAccount or a system's accounts.

        By default it asks about the scenario's namespace.
        """
        is_everything = verb == resource == "*"
        permission, kind = (
            _EVERYTHING if is_everything else parse_permission(self._api, verb, resource)
        )
        if namespace is not None and not kind.namespaced:
            raise InputError(f"A {kind.name} is in no namespace. Write `cluster-wide`.")
        where = None if cluster_wide else self._lookup.namespace_for(kind, namespace)
        if namespace not in (None, self.namespace):
            self.get(Target("Namespace", namespace))
        users = self._users_of(who)
        what = f"{permission} " + (f'in namespace "{where}"' if where else "cluster-wide")
        grants: list[Grant] = []

        def find_problems() -> list[str]:
            permitted = [user for user in users if is_allowed(self._api, user, permission, where)]
            if allowed:
                lacking = [f"{user} cannot {what}" for user in users if user not in permitted]
                return lacking and [*lacking, f"This rule would grant it: {permission.rule}"]
            grants[:] = self._granted(users, permission, where)
            granted = [str(grant) for grant in grants if grant.is_for_all_names]
            return [f"{user} can {what}" for user in permitted] + granted

        self._state.settling.poll(find_problems)
        self._step.notes.extend(f"{user} {'can' if allowed else 'cannot'} {what}" for user in users)
        if grants:
            self.warn(NEAR_MISS, f"This holds only for other names: {grants[0]}.")
        if allowed:
            self._expected_grants.add(permission)
        elif permission.verb in NEAR_VERBS and "/" not in permission.resource:
            self._warn_of_near_grant(users, permission, where)

    @cached_property
    def _expected_grants(self) -> set[Permission]:
        return set()

    def _warn_of_near_grant(self, users: list[str], denied: Permission, at: str | None) -> None:
        near = replace(denied, verb=NEAR_VERBS[denied.verb])
        for user in () if near in self._expected_grants else users:
            if is_allowed(self._api, user, near, at):
                advice = "If that is meant, check first that it can."
                self.warn(NEAR_MISS, f"{user} can {near}, which has the same effect. {advice}")

    def _users_of(self, who: Target | SystemHandle) -> list[str]:
        if isinstance(who, Target):
            metadata = self.get(who)["metadata"]
            return [account_user(metadata["namespace"], metadata["name"])]
        if not who.accounts:
            raise InputError(f'System "{who.name}" has no Deployment, StatefulSet or DaemonSet.')
        if self._monitor(who).cluster != self._state.run.cluster_name:
            return sorted(self._state.systems.require_accounts(who.name))
        return sorted(who.accounts)

    def _granted(
        self, users: Collection[str], permission: Permission, at: str | None
    ) -> list[Grant]:
        """List the stored grants, since a review alone could deny what was granted a moment ago."""
        found = grants_to(users, permission, stored_rbac(self._api, namespace=at))
        return [grant for grant in found if grant.namespace in (None, at)]
