"""Lists and watches a collection. Unlike `kube.watch`, it needs only each object's latest state."""

import contextlib
import json
import logging
import threading
from collections.abc import Callable

import urllib3

from gherkube.errors import GherkubeError
from gherkube.kube.client import Client, cut_off
from gherkube.kube.objects import Object, uid_of
from gherkube.providers.local.threads import in_background

_RECONNECT_SECONDS = 0.1


class Informer:
    """Calls `changed(object, gone)` for every change of a collection, across lost connections."""

    def __init__(
        self, client: Client, path: str, changed: Callable[[Object, bool], None], **query: str
    ) -> None:
        self._client, self._path, self._changed, self._query = client, path, changed, query
        self._known: dict[str, Object] = {}
        self._stopped = threading.Event()
        self._response: urllib3.BaseHTTPResponse | None = None
        in_background(self._run)

    def stop(self) -> None:
        self._stopped.set()
        if self._response:
            cut_off(self._response)

    def _run(self) -> None:
        while not self._stopped.is_set():
            try:
                self._watch(self._list())
            except (GherkubeError, urllib3.exceptions.HTTPError, OSError, ValueError) as error:
                logging.debug("The watch of %s ended: %s", self._path, error)
            self._stopped.wait(_RECONNECT_SECONDS)

    def _list(self) -> str:
        listed = self._client.request("GET", self._path, query=self._query).json()
        for uid in self._known.keys() - map(uid_of, listed["items"]):
            self._deliver(self._known[uid], True)
        for item in listed["items"]:
            self._deliver(item, False)
        return str(listed["metadata"]["resourceVersion"])

    def _watch(self, resource_version: str) -> None:
        query = {**self._query, "watch": "true", "resourceVersion": resource_version}
        self._response = response = self._client.stream(self._path, query, silence=None)
        with contextlib.closing(response):
            if self._stopped.is_set():
                return
            for event in map(json.loads, response):
                if event["type"] == "ERROR":
                    return
                self._deliver(event["object"], event["type"] == "DELETED")

    def _deliver(self, item: Object, gone: bool) -> None:
        if gone:
            self._known.pop(uid_of(item), None)
        else:
            self._known[uid_of(item)] = item
        try:
            self._changed(item, gone)
        except Exception:
            logging.exception("Could not handle a change in %s", self._path)
