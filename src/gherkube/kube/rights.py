"""Asks the API server what the run's own user may do, so that no request is sent to be denied."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from gherkube.errors import MissingRight
from gherkube.kube.client import ApiError, Client, Outgoing
from gherkube.kube.discovery import Kind

_CAN_I = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_WHO_AM_I = "/apis/authentication.k8s.io/v1/selfsubjectreviews"
_RBAC = "rbac.authorization.k8s.io"
_REVIEW_GROUPS = ("authentication.k8s.io", "authorization.k8s.io")
_VERBS = {"POST": "create", "PUT": "update", "PATCH": "patch", "DELETE": "delete"}
_PATH = re.compile(
    r"/(?:api|apis/(?P<group>[^/]+))/[^/]+(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+)(?:/(?P<subresource>[^/]+).*)?)?"
)
_DENIAL = re.compile(
    r'User "(?P<user>[^"]+)" cannot (?P<verb>\w+) resource "(?P<resource>[^"]+)" '
    r'in API group "(?P<group>[^"]*)"(?: in the namespace "(?P<namespace>[^"]+)")?'
)
_ESCALATION = "is attempting to grant RBAC permissions not currently held"


@dataclass(frozen=True)
class Right:
    """One verb on one resource, in a namespace or cluster-wide."""

    verb: str
    group: str
    resource: str
    """The plural, with any subresource after a slash."""
    namespace: str | None = None
    name: str = ""

    @classmethod
    def on(cls, kind: Kind, namespace: str | None, *verbs: str) -> list[Right]:
        where = namespace if kind.namespaced else None
        return [cls(verb, kind.group, kind.plural, where) for verb in verbs]

    def __str__(self) -> str:
        plural, slash, subresource = self.resource.partition("/")
        is_namespaced = self.namespace and self.resource != "namespaces"
        where = f'in namespace "{self.namespace}"' if is_namespaced else "cluster-wide"
        return (
            f"{self.verb} {plural}{'.' * bool(self.group)}{self.group}{slash}{subresource} {where}"
        )


class Rights:
    """The rights of a user who is taken to have them all, so that the server is never asked."""

    def allow(self, *rights: Right) -> bool:
        return all(map(self._is_allowed, rights))

    def require(self, *rights: Right) -> None:
        """Raise MissingRight for the first that the user lacks."""
        for right in rights:
            if not self._is_allowed(right):
                raise MissingRight(f"needs the right to {right}")

    def require_none_denied(self, text: str) -> None:
        """Raise MissingRight if a text quotes the server denying this user something."""

    def _is_allowed(self, right: Right) -> bool:
        return True


class ReviewedRights(Rights):
    """The rights that SelfSubjectAccessReviews show. Each is asked about once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._answers: dict[Right, bool] = {}

    def before(self, request: Outgoing) -> None:
        """Raise MissingRight for a request that would be denied, or could not be undone."""
        if request.path in (_CAN_I, _WHO_AM_I) or (right := _right_for(request)) is None:
            return
        is_stored = right.group not in _REVIEW_GROUPS and "/" not in right.resource
        may_create = is_stored and (right.verb == "create" or "apply" in request.content_type)
        if user := request.impersonated:  # to see that user denied may be the point
            self.require(_to_impersonate(user))
        elif may_create:
            self.require(replace(right, verb="create"), right, *self._to_grant(right, request.body))
        else:
            self.require(right)
        if may_create and "dryRun" not in request.query:
            self.require(replace(right, verb="delete"))

    def after_denial(self, request: Outgoing, error: ApiError) -> None:
        """Raise MissingRight for a denial that no review could foresee."""
        if request.impersonated or request.path in (_CAN_I, _WHO_AM_I):
            return
        if _ESCALATION in error.message:
            lacking = " ".join(error.message.partition(_ESCALATION)[2].split())
            raise MissingRight(f"needs the rights that it grants{lacking}")
        self.require_none_denied(error.message)

    def require_none_denied(self, text: str) -> None:
        for denial in _DENIAL.finditer(text):
            if denial["user"] == self._user:
                right = Right(*denial.group("verb", "group", "resource", "namespace"))
                raise MissingRight(f"needs the right to {right}")

    @cached_property
    def _user(self) -> str | None:
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        reply = self._client.request("POST", _WHO_AM_I, body=review, tolerate=(403, 404))
        return reply.json()["status"]["userInfo"]["username"] if reply.status < 400 else None

    def _to_grant(self, right: Right, body: Any) -> Iterator[Right]:
        """Yield the rights in a Role's rules: nobody may grant what they do not hold."""
        is_role = right.group == _RBAC and right.resource == "roles" and isinstance(body, Mapping)
        if is_role and not self.allow(replace(right, verb="escalate")):
            for rule in _listed(body, "rules", dict):
                lists = [_listed(rule, key, str) for key in ("verbs", "apiGroups", "resources")]
                names = _listed(rule, "resourceNames", str) or [""]
                for verb, group, resource, name in itertools.product(*lists, names):
                    yield Right(verb, group, resource, right.namespace, name)

    def _is_allowed(self, right: Right) -> bool:
        return self._review(replace(right, name="")) or self._review(right)

    def _review(self, right: Right) -> bool:
        if right not in self._answers:
            plural, _, subresource = right.resource.partition("/")
            attributes = {
                "verb": right.verb,
                "group": right.group,
                "resource": plural,
                "subresource": subresource,
                "namespace": right.namespace or "",
                "name": right.name,
            }
            review = {"spec": {"resourceAttributes": attributes}}
            answer = self._client.request("POST", _CAN_I, body=review).json()
            self._answers[right] = bool(answer["status"]["allowed"])
        return self._answers[right]


def _right_for(request: Outgoing) -> Right | None:
    """Read a request as the server's authorizer does. None for discovery and the like."""
    if not (found := _PATH.fullmatch(request.path)):
        return None
    parts = {key: unquote(value or "") for key, value in found.groupdict().items()}
    resource = "/".join(filter(None, [parts["plural"], parts["subresource"]]))
    reading = "get" if parts["name"] else "watch" if "watch" in request.query else "list"
    # A Namespace counts as being in itself.
    namespace = parts["name"] if resource == "namespaces" else parts["namespace"]
    verb = _VERBS.get(request.method, reading)
    return Right(verb, parts["group"], resource, namespace or None, parts["name"])


def _to_impersonate(user: str) -> Right:
    if account := re.fullmatch(r"system:serviceaccount:([^:]+):(.+)", user):
        return Right("impersonate", "", "serviceaccounts", account[1], account[2])
    return Right("impersonate", "", "users", None, user)


def _listed(parent: Mapping[str, Any], key: str, type_: type) -> list[Any]:
    """The well-formed items of a list. To refuse the others is the server's job."""
    items = parent.get(key)
    return [item for item in items if isinstance(item, type_)] if isinstance(items, list) else []
