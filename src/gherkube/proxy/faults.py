"""The faults that the proxy can be armed with, and its record of a write."""

from dataclasses import dataclass, field
from typing import Literal

from gherkube.errors import Inconclusive
from gherkube.proxy.requests import ApiRequest

Change = Literal["creates", "updates", "deletes"]

RETRYABLE = {
    429: "TooManyRequests",
    500: "InternalError",
    503: "ServiceUnavailable",
    504: "Timeout",
}
"""The statuses that any request may get, with their reasons. A client may take others as final."""


@dataclass(frozen=True)
class Write:
    """A write that the API server answered."""

    time: float
    request: ApiRequest
    change: Change | None
    """None if it was refused, or changed nothing."""


@dataclass
class Trigger:
    """The n-th write of one sort to an object, or to any of a kind."""

    what: str
    """A request's verb, or a `Change`."""
    resource: str
    namespace: str | None
    name: str | None
    status: bool = False
    nth: int = 1
    seen: int = 0

    def is_about(self, request: ApiRequest) -> bool:
        return (
            (request.resource, request.is_to_status) == (self.resource, self.status)
            and self.namespace in (None, request.namespace)
            and self.name in (None, request.name)
        )

    def fires_at(self, what: str | None, request: ApiRequest) -> bool:
        """Count a write if it is of this sort, and say whether it is the one."""
        if what != self.what or not self.is_about(request):
            return False
        self.seen += 1
        return self.seen == self.nth


@dataclass(kw_only=True)
class Fault:
    """One fault of one scenario."""

    missing: str
    """What did not happen, if it never fires."""
    fired_at: float = 0
    """In seconds since the epoch."""


class NeverFired(Inconclusive):
    """A scenario has ended without its fault."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(f"No verdict: a fault never fired, since {fault.missing}.")


@dataclass
class Kill(Fault):
    """The process dies once a write has landed, before it has the reply."""

    trigger: Trigger


@dataclass
class FailedWrite(Fault):
    """A write fails with a status without landing; without one, it lands and gets no reply."""

    trigger: Trigger
    status: int | None
    is_retried: bool = False


@dataclass
class HeldWatches(Fault):
    """The watches of a kind get no more events, until they expire and the client lists again."""

    resource: str
    is_over: bool = False


@dataclass
class StaleView(Fault):
    """After a restart, lists that accept any version get an old one. Watches then catch up."""

    resource: str | None
    """None for all kinds."""
    trigger: Trigger | None
    """The view is that from just before this request; without one, from when it was armed."""
    revision: int = 0
    served: set[str] = field(default_factory=set)
    """The kinds that were listed at `revision`."""
    refused_watch_list: bool = False
