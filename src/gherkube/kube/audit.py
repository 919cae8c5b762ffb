"""Reads the API server's audit log incrementally."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from gherkube.kube.objects import Object

AUDIT_LIMIT = 128 * 2**20
"""Bytes of the log that one scenario reads."""

CONTROLLERS_USER = "system:kube-controller-manager"
_SYSTEM_ACCOUNTS = "system:serviceaccount:kube-system:"
_WRITE = re.compile(rb'"verb":"(create|update|patch)"')


@dataclass(frozen=True)
class Request:
    """One request that the API server received."""

    received: str
    """RFC 3339 with microseconds, so that it sorts as text."""
    user: str
    impersonated: str | None
    verb: str
    group: str
    resource: str
    """The plural, with a subresource after a slash. Empty for a non-resource URL."""
    namespace: str | None
    name: str | None
    uri: str
    status: int
    denied: bool
    """Refused by authorization, not by admission."""
    body: object
    user_agent: str = ""

    @property
    def client(self) -> str:
        return self.user_agent.partition("/")[0]

    @cached_property
    def manager(self) -> str:
        given = parse_qs(urlsplit(self.uri).query).get("fieldManager")
        return given[0] if given else self.client  # as the API server decides it

    @property
    def is_of_kubernetes(self) -> bool:
        return self.user == CONTROLLERS_USER or self.user.startswith(_SYSTEM_ACCOUNTS)

    @property
    def is_dry_run(self) -> bool:
        in_body = isinstance(self.body, dict) and self.verb == "delete" and self.body.get("dryRun")
        return "dryRun=" in self.uri or bool(in_body)


class AuditReader:
    """Reads the requests logged since it was made, up to `limit` bytes of the log."""

    def __init__(self, file: Path, *, from_start: bool = False, limit: int | None = None) -> None:
        self._file = file
        self._offset = 0 if from_start or not file.exists() else file.stat().st_size
        self._requests: dict[str, Request] = {}
        self._end = limit and self._offset + limit
        self.is_truncated = False
        """Whether later requests are missing, since the limit was passed."""
        self.has_broken_line = False
        """Whether a line was cut short, as a full disk does."""

    def requests(self) -> list[Request]:
        """Every request so far, in the order of their arrival, but for Kubernetes' own."""
        return [request for request in self.with_controllers() if not request.is_of_kubernetes]

    def with_controllers(self) -> list[Request]:
        """As `requests`, with the writes of Kubernetes' controllers and others in kube-system."""
        if self._file.exists():
            with self._file.open("rb") as log:
                log.seek(self._offset)
                for line in log:
                    self.is_truncated = bool(self._end and self._offset > self._end)
                    if self.is_truncated or not line.endswith(b"\n"):
                        break
                    self._offset += len(line)
                    if line.startswith(b'{"kind":"Event","apiVersion":"audit.'):  # else a part line
                        self._add(line)
        return sorted(self._requests.values(), key=lambda request: request.received)

    def _add(self, line: bytes) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            self.has_broken_line = True
        else:
            self._requests.setdefault(event["auditID"], _request(event))


def successful_writes(file: Path) -> Iterator[Request]:
    """Yield each request that created or changed an object, in order, but for Kubernetes' own."""
    with file.open("rb") as log:
        for line in filter(_WRITE.search, log):
            try:
                request = _request(json.loads(line))
            except (ValueError, KeyError):
                continue  # it is being written, or a full disk cut it short
            is_write = request.verb in ("create", "update", "patch") and not request.is_dry_run
            if is_write and request.status in (200, 201) and not request.is_of_kubernetes:
                yield request


def _request(event: Object) -> Request:
    target = event.get("objectRef", {})
    return Request(
        received=event["requestReceivedTimestamp"],
        user=event.get("user", {}).get("username", ""),
        impersonated=event.get("impersonatedUser", {}).get("username"),
        verb=event["verb"],
        group=target.get("apiGroup", ""),
        resource="/".join(filter(None, [target.get("resource"), target.get("subresource")])),
        namespace=target.get("namespace"),
        name=target.get("name"),
        uri=event["requestURI"],
        status=event.get("responseStatus", {}).get("code", 0),
        denied=event.get("annotations", {}).get("authorization.k8s.io/decision") == "forbid",
        body=event.get("requestObject"),
        user_agent=event.get("userAgent", ""),
    )
