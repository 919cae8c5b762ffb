"""One long-lived watch that fills a feed: it resumes after a drop, and marks what it has lost."""

from __future__ import annotations

import json
import re
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gherkube.errors import GherkubeError
from gherkube.kube.client import ApiError, Client, cut_off
from gherkube.kube.discovery import Kind
from gherkube.kube.feed import Feed
from gherkube.kube.replay import CannotReplay, events_between

if TYPE_CHECKING:
    import urllib3

_WATCH_SECONDS = 1800
_EXPIRED = "the API server no longer held those versions (HTTP 410)"
_OLDEST_CACHED = re.compile(r"too old resource version: \d+ \((\d+)\)")


class Watch:
    """Follows one kind in a background thread, and adds each version to `feed`."""

    def __init__(
        self,
        client: Client,
        kind: Kind,
        start: int,
        changed: threading.Condition,
        namespace: str | None = None,
    ) -> None:
        """Watch one namespace or all, replaying from `start` where the server still can."""
        self.namespace = namespace
        self._client = client
        self._kind = kind
        self._path = kind.path(namespace)
        # Read before the caller goes on to write, so that a refused replay loses nothing later.
        is_watchable = "watch" in kind.verbs
        self._opened_at = (is_watchable and self._present_resource_version()) or start
        # A kind stored in another etcd counts its resourceVersions apart.
        self._shares_resource_versions = self._opened_at >= start
        self._needed_from = 0
        self.feed = Feed(min(start, self._opened_at), changed)
        self._response: urllib3.BaseHTTPResponse | None = None
        self._closed = threading.Event()
        if not is_watchable:
            self.feed.give_up()
            return
        threading.Thread(target=self._follow, name=f"watch {kind.resource}", daemon=True).start()

    @property
    def past_resource_version(self) -> int:
        """The latest resourceVersion known to precede whatever the caller reads or writes next."""
        return max(self.feed.resource_version, self._needed_from, self._opened_at)

    def release_until(self, resource_version: int) -> None:
        """Free the versions up to this resourceVersion, and never replay them."""
        if self._shares_resource_versions:
            self._needed_from = resource_version
        else:
            resource_version = self.feed.resource_version
        self.feed.forget_until(resource_version)

    def reconnect(self) -> None:
        """Drop the connection. The watch resumes where it was."""
        if response := self._response:
            cut_off(response)

    def close(self) -> None:
        self._closed.set()
        self.reconnect()

    def _present_resource_version(self) -> int:
        reply = self._client.request("GET", self._path, query={"limit": 1}, tolerate=(404,))
        if reply.status == 404:
            return 0
        return int(reply.json()["metadata"].get("resourceVersion") or 0)

    def _follow(self) -> None:
        from urllib3.exceptions import HTTPError

        pause = 0.0
        while not self._closed.wait(pause):
            began = time.monotonic()
            try:
                self._read_stream()
            except (GherkubeError, HTTPError, OSError, ValueError) as error:
                if isinstance(error, ApiError) and error.status == 405:
                    self.feed.give_up()
                    return
                self.feed.problem = str(error)
                self.feed.is_served = not (isinstance(error, ApiError) and error.status == 404)
            pause = 0 if time.monotonic() - began > 1 else min(pause * 2 + 0.01, 0.5)

    def _read_stream(self) -> None:
        self.feed.skip_to(self._needed_from, "they precede this scenario")
        query = {
            "watch": "true",
            "resourceVersion": self.feed.resource_version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": _WATCH_SECONDS,
        }
        try:
            for line in self._lines(query):
                event = json.loads(line)
                obj = event["object"]
                if event["type"] == "ERROR":
                    raise ApiError(obj.get("code", 500), obj.get("message", "the watch failed"))
                self.feed.add(event["type"], obj, len(line))
        except ApiError as error:
            if error.status != 410:
                raise
            self._catch_up_by_listing(self._resume_point(error))

    def _resume_point(self, expired: ApiError) -> int:
        """The earliest resourceVersion from which a watch is likely to be accepted."""
        reached = self.feed.resource_version
        if (oldest := _OLDEST_CACHED.search(str(expired))) and int(oldest[1]) > reached:
            return int(oldest[1])
        return self._opened_at if reached < self._opened_at else self._present_resource_version()

    def _catch_up_by_listing(self, end: int) -> None:
        feed = self.feed
        feed.problem = "it is listing the versions that the API server's cache has dropped"
        events = events_between(
            self._client, self._kind, self.namespace, feed.resource_version, end
        )
        try:
            for type_, obj in events:
                if self._closed.is_set() or self._needed_from > feed.resource_version:
                    return
                feed.add(type_, obj, len(json.dumps(obj)))
        except CannotReplay as error:
            feed.skip_to(end, f"{_EXPIRED}, and {error}")

    def _lines(self, query: dict[str, object]) -> Iterator[bytes]:
        response = self._client.stream(self._path, query, silence=_WATCH_SECONDS + 30)
        self._response = response
        self.feed.connected_at, self.feed.is_served = time.monotonic(), True
        self.feed.problem = "the connection keeps ending"
        try:
            # Iterating over the response would hold events back behind a proxy that does not chunk.
            rest = b""
            while not self._closed.is_set() and (chunk := response.read1(2**20)):
                *lines, rest = (rest + chunk).split(b"\n")
                yield from filter(None, lines)
        finally:
            self.feed.connected_at = self._response = None
            response.close()
            response.release_conn()
