"""Checks of a system's manifests as they ship. Nothing is installed, so nothing is awaited."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from gherkube.checks.fields import matches
from gherkube.checks.seen import values_read
from gherkube.errors import CheckFailed, InputError
from gherkube.kube.objects import Object, name_of, title_of
from gherkube.masking.values import describe_values
from gherkube.rbac.grants import CLUSTER_ROLES, Grant, grants_of_roles, grants_to
from gherkube.rbac.parse import parse_permission
from gherkube.rbac.permissions import Permission
from gherkube.run.run import unknown_system
from gherkube.scenario.base import ScenarioBase, describe
from gherkube.scenario.state import ScenarioState
from gherkube.systems.manifests.forms import read_form, with_bundles_unpacked
from gherkube.systems.runtime.pods import accounts_of

_BUILT_IN = "kubernetes.io/bootstrapping=rbac-defaults"


class ManifestChecks(ScenarioBase):
    """A system's manifests."""

    def shipped(self, system: str, form: str | None = None) -> ShippedManifests:
        """Read a system's manifests, or one of its `forms`. It need not be installed."""
        return ShippedManifests(self._state, system, form)


class ShippedManifests:
    """The objects of a system's `install` list, or of one of its `forms`."""

    objects: list[Object]
    """The objects, after `skip` and `patch`."""

    def __init__(self, state: ScenarioState, system: str, form: str | None = None) -> None:
        run = state.run
        if system not in run.config.systems:
            raise unknown_system(system, run.config)
        self._state = state.on(run.config.systems[system].cluster)
        self._api = self._state.run.session.api
        self._system = system
        named = "" if form is None else f'"{form}" '
        self._title = f'The {named}manifests of system "{system}"'
        self.objects = read_form(system, form, run.config, run.system(system).fault)
        if not self.objects:
            raise InputError(f"{self._title} are empty, so they would prove nothing.")

    def expect_grant(
        self, verb: str, resource: str, *, granted: bool = True, cluster_wide: bool = False
    ) -> None:
        """Check that the manifests grant a permission to their workloads' accounts, or do not.

        Without workloads, any of their roles counts. A rule for some names only is not enough
        for `granted`, and too much for its opposite.
        """
        installed = read_form(self._system, None, self._state.run.config, None)
        permission, _ = parse_permission(self._api, verb, resource, [*installed, *self.objects])
        found = self._grants(permission)
        wide = [grant for grant in found if grant.namespace is None or not cluster_wide]
        what = f"{permission}{' cluster-wide' if cluster_wide else ''}"
        if not granted and wide:
            raise CheckFailed(_listed(f"{self._title} grant {what}:", wide))
        if granted and not any(grant.is_for_all_names for grant in wide):
            fix = f"This rule, in a role bound to its account, would: {permission.rule}"
            narrow = [f"{grant} only" for grant in found]
            raise CheckFailed(_listed(f"{self._title} do not grant {what}:", [*narrow, fix]))
        self._note(*[*map(str, wide)] or [f"{self._title} do not grant {what}"])

    def expect_none(self, kind: str) -> None:
        """Check that the manifests contain no object of a kind."""
        resolved = self._state.lookup.kind(kind)
        present = [
            title_of(obj)
            for obj in with_bundles_unpacked(self.objects)
            if (obj["apiVersion"].rpartition("/")[0], obj["kind"])
            == (resolved.group, resolved.name)
        ]
        if present:
            raise CheckFailed(f"{self._title} hold {', '.join(present)}.")
        kinds = Counter(obj["kind"] for obj in with_bundles_unpacked(self.objects))
        self._note(f"{self._title} have " + ", ".join(f"{n} {k}" for k, n in sorted(kinds.items())))

    def expect_manifests(self, expectations: Sequence[Object]) -> None:
        """Check that each partial manifest matches its namesake or, if nameless, some object."""
        if not expectations:
            raise InputError("The list of manifests is empty, so it would prove nothing.")
        problems: list[str] = []
        masker = self._state.run.masker
        for expected in expectations:
            check, name = matches(expected), (expected.get("metadata") or {}).get("name")
            results = [
                (describe(masker, obj, check(obj)), obj)
                for obj in self.objects
                if obj["kind"] == expected["kind"] and name in (None, name_of(obj))
            ]
            absent = f"there is no {expected['kind']}" + (f' "{name}"' if name else "")
            found, nearest = min(results, key=lambda each: len(each[0]), default=([absent], {}))
            problems += found
            if not found:
                self._note(describe_values(masker, nearest, values_read(check, nearest) or []))
        if problems:
            raise CheckFailed(_listed(f"{self._title} do not match:", problems))

    def _note(self, *texts: str) -> None:
        self._state.steps.current.notes.extend(texts)

    def _grants(self, permission: Permission) -> list[Grant]:
        objects = with_bundles_unpacked(self.objects)
        if not (accounts := accounts_of(objects)):
            return grants_of_roles(permission, objects)
        own = {name_of(obj) for obj in objects if obj["kind"] == "ClusterRole"}
        # A binding may name a role that every cluster has, such as `view`.
        built_in = self._api.list(CLUSTER_ROLES, selector=_BUILT_IN).items
        others = [role for role in built_in if name_of(role) not in own]
        return grants_to(accounts, permission, [*objects, *others])


def _listed(headline: str, lines: Sequence[object]) -> str:
    return "\n".join([headline, *(f"  {line}" for line in lines)])
