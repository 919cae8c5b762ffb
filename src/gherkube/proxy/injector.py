"""Decides what becomes of each request: passes it on, or causes the fault that it triggers.

Its coroutines run in the server's thread. Other threads only read its attributes.
"""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import quote, urlencode, urlsplit

from gherkube.errors import GherkubeError
from gherkube.kube.client import JSON, Client
from gherkube.kube.discovery import NAMESPACES
from gherkube.proxy.exchange import Exchange, Reply
from gherkube.proxy.faults import (
    RETRYABLE,
    Change,
    FailedWrite,
    Fault,
    HeldWatches,
    Kill,
    StaleView,
    Write,
)
from gherkube.proxy.requests import (
    ApiRequest,
    metadata_of,
    query_of,
    read_request,
)
from gherkube.systems.runtime.scaling import LOCK_ANNOTATION

F = TypeVar("F", bound=Fault)

_NO_WATCH_LIST = (
    "sendInitialEvents is forbidden for watch unless the WatchList feature gate is enabled"
)


@dataclass(eq=False)
class _Watch:
    resource: str
    end: asyncio.Event = field(default_factory=asyncio.Event)


class Injector:
    """The faults and the traffic of one system."""

    def __init__(self, client: Client, kill: Callable[[], Awaitable[None]]) -> None:
        """`client` is the harness's own, and only reads resourceVersions."""
        self._client, self._kill = client, kill
        self.faults: list[Fault] = []
        self.writes: list[Write] = []
        self.requests = 0
        self.last_request = self.last_change = time.monotonic()
        """The last request but for bookkeeping, and the last write or watch event."""
        self.in_flight = 0
        self.may_start_stale: set[str] = set()
        """The kinds that it has listed without asking for the latest version."""
        self.is_running = asyncio.Event()
        """Requests wait while it is clear."""
        self.is_running.set()
        self._watches: list[_Watch] = []
        self._expired_before: dict[str, int] = {}
        self._stale: StaleView | None = None
        self._caught_up = asyncio.Event()

    @property
    def watched(self) -> set[str]:
        return {watch.resource for watch in list(self._watches)}

    def armed(self, sort: type[F]) -> Iterator[F]:
        return (fault for fault in list(self.faults) if isinstance(fault, sort))

    def present_revision(self) -> int:
        query = {"fieldSelector": "metadata.name=gherkube"}
        listing = self._client.request("GET", NAMESPACES.path(), query=query).json()
        return int(listing["metadata"]["resourceVersion"])

    async def handle(self, exchange: Exchange) -> None:
        await self.is_running.wait()
        request = read_request(exchange.method, exchange.target, exchange.body)
        self.requests += 1
        is_lock = request.is_bookkeeping or LOCK_ANNOTATION.encode() in exchange.body
        if not is_lock:
            self.last_request = time.monotonic()
        if request.verb == "watch":
            await self._watch(exchange, request)
        elif request.verb == "list":
            await self._list(exchange, request)
        elif request.is_write or is_lock:
            self.in_flight += 1
            try:
                await (self._write(exchange, request) if request.is_write else exchange.stream())
            finally:
                self.in_flight -= 1
        else:
            await exchange.stream()

    async def expire(self, held: HeldWatches) -> None:
        """End a kind's watches. As after a compaction, none can resume from before now."""
        self._expired_before[held.resource] = await asyncio.to_thread(self.present_revision)
        held.is_over = True
        for watch in [each for each in self._watches if each.resource == held.resource]:
            self._watches.remove(watch)
            watch.end.set()

    async def serve_stale(self, view: StaleView | None) -> None:
        """Begin to serve an old view; for None, let the watches catch up."""
        self._stale, self._expired_before = view, {}
        self._caught_up.set()
        self._caught_up = asyncio.Event()

    async def _write(self, exchange: Exchange, request: ApiRequest) -> None:
        self.last_change = time.monotonic()
        for view in self.armed(StaleView):
            if view.trigger and view.trigger.fires_at(request.verb, request):
                view.revision = await asyncio.to_thread(self.present_revision)
        failing = None
        for fault in self.armed(FailedWrite):
            fault.is_retried |= bool(fault.fired_at) and fault.trigger.is_about(request)
            # A request has one fate, so a second fault for it never fires.
            if fault.trigger.fires_at(request.verb, request) and not failing:
                failing, fault.fired_at = fault, time.time()
        if failing and failing.status:
            message = "gherkube made this request fail"
            await exchange.send(_refusal(failing.status, RETRYABLE[failing.status], message))
            return
        is_edit = request.verb in ("update", "patch")
        before = await asyncio.to_thread(self._version_of, request) if is_edit else None
        began, reply = time.time(), await exchange.fetch()
        change = _change(request, reply, before)
        self.writes.append(Write(began, request, change))
        self.last_change = time.monotonic()
        kills = [kill for kill in self.armed(Kill) if kill.trigger.fires_at(change, request)]
        for kill in kills:
            kill.fired_at = time.time()
        try:
            if kills:
                await self._kill()
            elif not failing:
                await exchange.send(reply)
        finally:  # for the timeline, once it is dead; the kill cancels this task
            for kill in kills:
                kill.fired_at = time.time()

    def _version_of(self, request: ApiRequest) -> str | None:
        path = f"{request.collection}/{quote(request.name or '', safe='')}"
        try:
            reply = self._client.request("GET", path, tolerate=range(400, 600), patience=0)
        except GherkubeError:
            return None
        return metadata_of(reply.data).get("resourceVersion")

    async def _list(self, exchange: Exchange, request: ApiRequest) -> None:
        query, view = query_of(exchange.target), self._stale
        if query.get("resourceVersion") == "0" and not request.is_bookkeeping:
            self.may_start_stale.add(request.resource)
            if view and view.resource in (None, request.resource):
                query.pop("limit", None)  # a cache ignores it, too
                query |= {"resourceVersion": str(view.revision), "resourceVersionMatch": "Exact"}
                asked = exchange.target
                exchange.target = f"{urlsplit(asked).path}?{urlencode(query)}"
                if (reply := await exchange.fetch()).status == 200:
                    view.served.add(request.resource)
                    view.fired_at = view.fired_at or time.time()
                    await exchange.send(reply)
                    return
                exchange.target = asked
        await exchange.stream()

    async def _watch(self, exchange: Exchange, request: ApiRequest) -> None:
        query, view, resource = query_of(exchange.target), self._stale, request.resource
        version = query.get("resourceVersion", "")
        start = int(version) if version.isdecimal() else 0
        if query.get("sendInitialEvents") == "true":
            self.may_start_stale.add(resource)
            if view and view.resource in (None, resource):
                # It starts from the latest version, so answer as a server that has it turned off.
                view.refused_watch_list = True
                await exchange.send(_refusal(422, "Invalid", _NO_WATCH_LIST))
                return
        elif 0 < start < self._expired_before.get(resource, 0):
            status = _status(410, "Expired", f"too old resource version: {start}")
            await exchange.send(_json(200, {"type": "ERROR", "object": status}))
            return
        watch = _Watch(resource)

        def passes(events: bytes) -> bool:
            if not (request.is_bookkeeping or LOCK_ANNOTATION.encode() in events):
                self.last_change = time.monotonic()
            for held in self.armed(HeldWatches):
                if held.resource == resource and not held.is_over:
                    held.fired_at = held.fired_at or time.time()
                    return False
            return not watch.end.is_set()

        self._watches.append(watch)
        try:
            if view and resource in view.served:
                await self._caught_up.wait()
            await exchange.stream(passes, watch.end)
        finally:
            if watch in self._watches:
                self._watches.remove(watch)


def _change(request: ApiRequest, reply: Reply, version_before: str | None) -> Change | None:
    if reply.status >= 300:
        return None
    if request.verb == "delete":
        return "deletes"
    if reply.status == 201:
        return "creates"
    after = metadata_of(reply.body)
    # Removing the last finalizer deletes the object, and the reply has its old version.
    is_last = b"deletionTimestamp" in reply.body and not after.get("finalizers")
    return "updates" if is_last or after.get("resourceVersion") != version_before else None


def _status(code: int, reason: str, message: str) -> dict[str, object]:
    head = {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure"}
    return {**head, "message": message, "reason": reason, "code": code}


def _refusal(code: int, reason: str, message: str) -> Reply:
    return _json(code, _status(code, reason, message))


def _json(code: int, body: object) -> Reply:
    return Reply(code, [(b"Content-Type", JSON.encode())], json.dumps(body).encode() + b"\n")
