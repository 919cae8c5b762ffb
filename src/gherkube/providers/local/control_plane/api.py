"""The supervisor's line to its own API server.

Not `kube.client`: loading the official client would compete with the starting control plane, and
a kubelet's writes, unlike a scenario's, are safe to send again.
"""

from __future__ import annotations

import contextlib
import json
import logging
import ssl
import threading
from collections.abc import Callable, Container, Iterator
from urllib.parse import urlencode

import tenacity
import urllib3

from gherkube.kube.client import JSON, ApiError, Reply, Unreachable
from gherkube.kube.objects import Object, uid_of
from gherkube.providers.local.control_plane.credentials import Credentials
from gherkube.providers.local.threads import in_background

STRATEGIC = "application/strategic-merge-patch+json"
_PATIENCE_SECONDS = 60
_RECONNECT_SECONDS = 0.1


class Api:
    def __init__(self, credentials: Credentials) -> None:
        self._authorization = f"Bearer {credentials.tokens['kubelet']}"
        self._pool = urllib3.HTTPSConnectionPool(
            "127.0.0.1",
            credentials.port,
            ssl_context=ssl.create_default_context(cadata=credentials.ca.decode()),
            maxsize=32,
            retries=False,
        )

    def is_ok(self, path: str) -> bool:
        try:
            return self._open("GET", path, seconds=5).status == 200
        except Unreachable:
            return False

    def get(self, path: str, *, accept: str = JSON) -> Object:
        return self.send("GET", path, accept=accept).json()

    def find(self, path: str) -> Object | None:
        reply = self.send("GET", path, tolerate=(404,))
        return None if reply.status == 404 else reply.json()

    @tenacity.retry(
        retry=tenacity.retry_if_exception(
            lambda error: (
                isinstance(error, Unreachable)
                or (isinstance(error, ApiError) and (error.status == 429 or error.status >= 500))
            )
        ),
        wait=tenacity.wait_exponential(0.02, max=0.5),
        stop=tenacity.stop_after_delay(_PATIENCE_SECONDS),
        reraise=True,
    )
    def send(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        *,
        accept: str = JSON,
        tolerate: Container[int] = (),
    ) -> Reply:
        response = self._open(method, path, body, accept=accept)
        reply = Reply(response.status, response.data, response.headers)
        if reply.status >= 400 and reply.status not in tolerate:
            raise reply.error()
        return reply

    def watch(self, path: str) -> urllib3.BaseHTTPResponse:
        return self._open("GET", path, seconds=None, stream=True)

    def _open(
        self,
        method: str,
        path: str,
        body: Object | None = None,
        *,
        accept: str = JSON,
        seconds: float | None = 35,
        stream: bool = False,
    ) -> urllib3.BaseHTTPResponse:
        headers = {
            "Authorization": self._authorization,
            "Accept": accept,
            "Content-Type": STRATEGIC if method == "PATCH" else JSON,
            "User-Agent": "kubelet",
        }
        try:
            return self._pool.urlopen(
                method,
                path,
                body=None if body is None else json.dumps(body).encode(),
                headers=headers,
                timeout=urllib3.Timeout(connect=5, read=seconds),
                preload_content=not stream,
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise Unreachable(f"The API server did not answer: {error}", sent=True) from error


class Informer:
    """Calls `changed(object, gone)` for every change of a collection, across lost connections."""

    def __init__(
        self, api: Api, path: str, changed: Callable[[Object, bool], None], **query: str
    ) -> None:
        self._api, self._path, self._changed, self._query = api, path, changed, query
        self._known: dict[str, Object] = {}
        self._stopped = threading.Event()
        self._response: urllib3.BaseHTTPResponse | None = None
        in_background(self._follow)

    def stop(self) -> None:
        self._stopped.set()
        if self._response:
            with contextlib.suppress(OSError, ValueError, RuntimeError):
                self._response.shutdown()

    def _follow(self) -> None:
        while not self._stopped.is_set():
            try:
                for event in self._events(self._list()):
                    self._deliver(event["object"], event["type"] == "DELETED")
            except (Unreachable, ApiError, urllib3.exceptions.HTTPError, OSError) as error:
                logging.debug("The watch of %s ended: %s", self._path, error)
            self._stopped.wait(_RECONNECT_SECONDS)

    def _list(self) -> str:
        listed = self._api.get(f"{self._path}?{urlencode(self._query)}")
        for uid in self._known.keys() - map(uid_of, listed["items"]):
            self._deliver(self._known[uid], True)
        for item in listed["items"]:
            self._deliver(item, False)
        return str(listed["metadata"]["resourceVersion"])

    def _events(self, version: str) -> Iterator[Object]:
        query = urlencode({**self._query, "watch": "true", "resourceVersion": version})
        self._response = response = self._api.watch(f"{self._path}?{query}")
        with contextlib.closing(response):
            if response.status != 200 or self._stopped.is_set():
                return
            rest = b""
            for chunk in response.stream(None):
                *lines, rest = (rest + chunk).split(b"\n")
                for event in map(json.loads, lines):
                    if event["type"] == "ERROR":
                        return
                    yield event

    def _deliver(self, item: Object, gone: bool) -> None:
        if gone:
            self._known.pop(uid_of(item), None)
        else:
            self._known[uid_of(item)] = item
        try:
            self._changed(item, gone)
        except Exception:
            logging.exception("Could not handle a change in %s", self._path)
