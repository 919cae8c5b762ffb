"""What the API server's audit log records, on every provider that has one. The first match wins."""

from typing import Any

from gherkube.kube.audit import CONTROLLERS_USER

_WRITES = ["create", "update", "patch", "delete", "deletecollection"]
_SERVICE_ACCOUNTS = ["system:serviceaccounts"]
_CONTROL_PLANE_USERS = ["system:apiserver", "system:kube-scheduler", "system:kube-proxy"]
_CHATTER = [
    {"group": "", "resources": ["events", "serviceaccounts/token"]},
    {"group": "events.k8s.io"},
    {"group": "coordination.k8s.io"},
]
_CONFIDENTIAL = [
    {"group": "", "resources": ["secrets", "serviceaccounts/token"]},
    {"group": "authentication.k8s.io", "resources": ["tokenreviews"]},
]


def _only_writes(**who: list[str]) -> list[dict[str, Any]]:
    """Of Kubernetes' controllers, just enough for a timeline to name the one that wrote."""
    return [
        {"level": "None", **who, "resources": _CHATTER},
        {"level": "Metadata", **who, "verbs": ["create", "update", "patch", "delete"]},
        {"level": "None", **who},
    ]


AUDIT_POLICY: dict[str, Any] = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    # What remains is ResponseComplete, and ResponseStarted, which only watches have.
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": _CONTROL_PLANE_USERS},
        {"level": "None", "userGroups": ["system:nodes"]},
        *_only_writes(users=[CONTROLLERS_USER]),
        *_only_writes(userGroups=["system:serviceaccounts:kube-system"]),
        {"level": "Metadata", "verbs": _WRITES, "resources": _CONFIDENTIAL},
        {"level": "Request", "verbs": _WRITES, "userGroups": _SERVICE_ACCOUNTS},
        {"level": "Metadata", "userGroups": _SERVICE_ACCOUNTS},
        # Rules see who authenticated, so this also covers writes made by impersonation.
        {"level": "Metadata", "verbs": _WRITES},
        {"level": "None"},
    ],
}

AUDIT_FLAGS = {
    "audit-log-mode": "blocking",  # the line is written before the response is
    "audit-log-maxsize": "1000000",  # in megabytes; 0 would mean rotation at 100
}
"""Flags of kube-apiserver, besides the paths of the policy and the log."""
