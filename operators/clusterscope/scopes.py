"""The parts of the operator that the scope in force binds."""

from operators.clusterscope.api import SCOPE
from operators.clusterscope.ceiling import Ceiling, Violation
from operators.runtime import Component, Object


class Bound(Component):
    """A component that obeys the scope in force."""

    def serves_cluster_kinds(self) -> bool:
        """In tenant mode the operator has no right to read them."""
        return not self.options.tenant_mode

    def scopes(self) -> list[Object]:
        """From the shared cache. Raises NotSynced while that cannot be filled."""
        cache = self.manager.informer(SCOPE)
        cache.wait(self.options.cache_sync_timeout)
        return cache.list()

    def ceiling(self) -> Ceiling:
        return Ceiling.among(self.scopes())

    def warn(self, obj: Object, violation: Violation) -> None:
        if violation.warns:
            self.manager.event(obj, violation.reason, str(violation), warning=True)
