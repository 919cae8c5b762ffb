"""What an account may do, by the API server's own access reviews."""

from __future__ import annotations

from collections.abc import Collection

from gherkube.errors import InputError
from gherkube.rbac.grants import grants_to, stored_rbac
from gherkube.rbac.parse import read_permission
from gherkube.rbac.permissions import Permission, account_user, is_allowed
from gherkube.scenario.context import Context
from gherkube.scenario.control import SystemControl
from gherkube.scenario.observer import Observer
from gherkube.scenario.target import Target
from gherkube.scenario.waits import Waits


class Access:
    def __init__(self, context: Context, waits: Waits, observer: Observer) -> None:
        self._context = context
        self._waits = waits
        self._observer = observer

    def permission(self, verb: str, resource: str) -> Permission:
        """Refuses a verb, resource or subresource that the cluster does not know."""
        return read_permission(self._context.api, verb, resource)[0]

    def expect_access(
        self,
        who: Target | SystemControl,
        verb: str,
        resource: str,
        *,
        allowed: bool = True,
        namespace: str | None = None,
        cluster_wide: bool = False,
    ) -> None:
        """Of a ServiceAccount, or of each account that a system's pods run under.

        The place is the scenario's namespace, unless the resource is in none.
        """
        context = self._context
        permission, kind = read_permission(context.api, verb, resource)
        if namespace is not None and not kind.namespaced:
            raise InputError(f"A {kind.name} is in no namespace. Write `cluster-wide`.")
        place = None if cluster_wide else context.namespace_for(kind, namespace)
        if namespace is not None:
            self._observer.get(Target("Namespace", namespace))
        users = self._users_of(who)
        what = f"{permission} " + (f'in namespace "{place}"' if place else "cluster-wide")

        def judge() -> list[str]:
            able = [user for user in users if is_allowed(context.api, user, permission, place)]
            if allowed:
                lacking = [f"{user} cannot {what}" for user in users if user not in able]
                return lacking and [*lacking, f"This rule would grant it: {permission.rule}"]
            granted = self._granted(users, permission, place)
            return [f"{user} can {what}" for user in able] + granted

        self._waits.poll(judge)

    def _users_of(self, who: Target | SystemControl) -> list[str]:
        if isinstance(who, Target):
            metadata = self._observer.get(who)["metadata"]
            return [account_user(metadata["namespace"], metadata["name"])]
        if not who.accounts:
            raise InputError(f'System "{who.name}" has no Deployment, StatefulSet or DaemonSet.')
        return sorted(who.accounts)

    def _granted(self, users: Collection[str], permission: Permission, at: str | None) -> list[str]:
        """A review alone could deny what was granted a moment ago."""
        found = grants_to(users, permission, stored_rbac(self._context.api))
        return [str(g) for g in found if g.namespace in (None, at) and g.is_for_all_names]
