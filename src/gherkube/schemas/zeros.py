"""Knows where a 0, false or "" is omitted, and puts it back."""

from typing import Any

from gherkube.schemas.fields import Field
from gherkube.schemas.schema import Pattern

# Pointers in Kubernetes' Go types: a zero is stored, and differs from absence. OpenAPI does not
# tell them from the fields whose zero is dropped. CRDs that embed these types use the same names.
_KEEP_THEIR_ZERO = frozenset(
    """
    activeDeadlineSeconds allocateLoadBalancerNodePorts allowPrivilegeEscalation
    allowVolumeExpansion attachRequired automountServiceAccountToken averageUtilization
    backoffLimit backoffLimitPerIndex blockOwnerDeletion completions controller defaultMode
    deletionGracePeriodSeconds enableServiceLinks failedJobsHistoryLimit fsGroup holderIdentity
    hostProcess hostUsers immutable leaseTransitions manualSelector maxFailedIndexes maxSurge
    maxUnavailable minAvailable minReplicas optional parallelism partition podInfoOnMount priority
    privileged readOnlyRootFilesystem ready replicas requiresRepublish revisionHistoryLimit
    runAsGroup runAsNonRoot runAsUser seLinuxMount serving setHostnameAsFQDN shareProcessNamespace
    stabilizationWindowSeconds startingDeadlineSeconds storageCapacity storageClassName
    successfulJobsHistoryLimit suspend terminating terminationGracePeriodSeconds tolerationSeconds
    ttlSecondsAfterFinished volumeAttributesClassName
    """.split()  # noqa: SIM905
)
_FREE_KEYS = ("labels", "annotations", "matchLabels", "data")


def may_be_omitted(field: Field) -> bool:
    """Whether the field's absence may stand for its zero."""
    parent, key = field.parent, field.path[-1] if field.path else None
    if parent is None or not isinstance(key, str):
        return False
    is_open = parent.schema.is_open and (not parent.path or parent.path[-1] not in _FREE_KEYS)
    if key not in parent.schema.fields and not is_open:
        return False  # an entry of a map is stored even when it is empty
    return field.path[0] == "status" or key not in _KEEP_THEIR_ZERO


def with_zero(value: Any, path: Pattern, zero: Any, *, is_root: bool = True) -> Any:
    """A copy with the zero in each place on the path that lacks its last key."""
    step, rest = path[0], path[1:]
    if isinstance(value, dict) and not rest:
        return {step: zero} | value
    if isinstance(value, dict):
        whole = {"status": {}} | value if is_root and step == "status" else value
        return {
            key: with_zero(part, rest, zero, is_root=False) if step in (None, key) else part
            for key, part in whole.items()
        }
    if isinstance(value, list) and rest:
        return [
            with_zero(item, rest, zero, is_root=False)
            if step in (None, index, index - len(value))
            else item
            for index, item in enumerate(value)
        ]
    return value
