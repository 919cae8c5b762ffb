"""What one KollectClusterScope allows. A list that is absent or empty restricts nothing."""

from __future__ import annotations

from collections.abc import Iterable

from operators.clusterscope.api import SINK_FAMILIES
from operators.runtime import Key, Object


class Violation(Exception):
    """Why an object cannot be served. The text is the condition's message."""

    def __init__(self, reason: str, message: str, *, warns: bool = False) -> None:
        super().__init__(message)
        self.reason, self.warns = reason, warns


class Ceiling:
    """The limits that a scope sets; without a scope there are none."""

    def __init__(self, scope: Object | None) -> None:
        self.name = Key.of(scope or {}).name
        self.spec: Object = (scope or {}).get("spec") or {}
        self._title = f'KollectClusterScope "{self.name}"'

    @classmethod
    def among(cls, scopes: Iterable[Object]) -> Ceiling:
        """The scope with the lowest name is in force, alone."""
        return cls(min(scopes, key=Key.of, default=None))

    def check_gvks(self, gvks: Iterable[Object]) -> None:
        allowed = {_shown(gvk).lower() for gvk in self.spec.get("allowedGVKs") or []}
        for gvk in map(_shown, gvks):
            if allowed and gvk.lower() not in allowed:
                raise _denial("ScopeGVKDenied", f"{gvk} is not in {self._title} allowedGVKs")

    def check_static_ref(self, namespace: str, reason: str) -> None:
        if not self._lists("allowedStaticRefNamespaces", namespace):
            where = f"{self._title} allowedStaticRefNamespaces"
            raise _denial(reason, f'namespace "{namespace}" is not in {where}')

    def check_workloads(self, namespaces: Iterable[str]) -> None:
        for namespace in namespaces:
            if not self.allows_workloads_in(namespace):
                is_denied = namespace in (self.spec.get("deniedNamespaces") or [])
                where = (
                    f"in {self._title} deniedNamespaces"
                    if is_denied
                    else f"not in {self._title} allowedNamespaces"
                )
                raise _denial("ScopeNamespaceDenied", f'namespace "{namespace}" is {where}')

    def allows_workloads_in(self, namespace: str) -> bool:
        denied = self.spec.get("deniedNamespaces") or []
        return self._lists("allowedNamespaces", namespace) and namespace not in denied

    def check_sinks(self, inventory: Object) -> None:
        for family, name, namespace in sinks_of(inventory):
            if not self._lists(f"{family}SinkRefs", name):
                # Upstream names the namespaced kind here.
                message = f'{family} sink ref "{name}" is not in KollectScope "{self.name}"'
                raise _denial("ScopeSinkDenied", message)
            self.check_static_ref(namespace, "SinkNamespaceDenied")

    def _lists(self, field: str, value: str) -> bool:
        return value in (self.spec.get(field) or [value])


def gvks_of(target: Object, profile: Object | None) -> list[Object]:
    """A target's rules stand in for its profile's GVK."""
    rules = [rule["gvk"] for rule in target["spec"].get("resourceRules") or []]
    return rules or ([profile["spec"]["targetGVK"]] if profile else [])


def profile_key(target: Object) -> Key:
    reference = target["spec"]["profileRef"]
    return Key(reference["name"], reference.get("namespace", ""))


def sinks_of(inventory: Object) -> list[tuple[str, str, str]]:
    """The family, name and namespace of each sink."""
    spec = inventory["spec"]
    return [
        (family, sink["name"], sink.get("namespace") or spec["sinkNamespace"])
        for family in SINK_FAMILIES
        for sink in spec.get(f"{family}SinkRefs") or []
    ]


def _denial(reason: str, message: str) -> Violation:
    return Violation(reason, message, warns=True)


def _shown(gvk: Object) -> str:
    return f"{gvk.get('group', '')}/{gvk['version']}/{gvk['kind']}"
