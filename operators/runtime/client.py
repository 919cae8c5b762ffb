"""A Kubernetes API client for plain dicts, safe to share between threads."""

from __future__ import annotations

import copy
import http.client
import json
import select
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from operators.runtime.connection import Connection
from operators.runtime.objects import Key, Kind, Object

REQUEST_SECONDS = 40
WATCH_SECONDS = 300

Objects = list[Object]


class ApiError(Exception):
    """The server's refusal. Its text is the server's message."""

    def __init__(self, code: int, status: Object) -> None:
        super().__init__(status.get("message") or f"HTTP {code}")
        self.code = code
        self.reason: str = status.get("reason", "")
        self.status = status


class UnknownKind(ApiError):
    """The API server does not serve this kind."""

    def __init__(self, kind: Kind) -> None:
        message = f'no matches for kind "{kind.name}" in version "{kind.api_version}"'
        super().__init__(404, {"message": message, "reason": "NoKindMatch"})


class Resource(NamedTuple):
    """What discovery says about a kind."""

    plural: str
    namespaced: bool


class Client:
    """Reads, writes and watches objects, over one connection per thread."""

    def __init__(self, connection: Connection, agent: str) -> None:
        """`agent` is also the field manager of writes that name none."""
        self.connection = connection
        self._headers = {"User-Agent": agent, "Accept": "application/json"}
        self._thread_state = threading.local()
        self._resources: dict[Kind, Resource] = {}

    def as_user(self, name: str) -> Client:
        """A client that impersonates, over the same connections."""
        other = copy.copy(self)
        other._headers = {**self._headers, "Impersonate-User": name}
        return other

    def resource(self, kind: Kind) -> Resource:
        """Raises UnknownKind if the server does not serve the kind now."""
        if kind not in self._resources:
            self._discover(kind.api_version)
        if kind not in self._resources:
            raise UnknownKind(kind)
        return self._resources[kind]

    def get(self, kind: Kind, name: str, namespace: str = "") -> Object:
        return self.request("GET", self._path(kind, Key(name, namespace)))

    def find(self, kind: Kind, name: str, namespace: str = "") -> Object | None:
        """Like `get`, but None if the object is absent."""
        path = self._path(kind, Key(name, namespace))
        try:
            return self.request("GET", path)
        except ApiError as error:
            if error.code != 404:
                raise
            return None

    def list(self, kind: Kind, namespace: str = "", *, selector: str = "") -> Objects:
        return self.snapshot(kind, namespace, selector=selector)[0]

    def snapshot(
        self, kind: Kind, namespace: str = "", *, selector: str = "", version: str = ""
    ) -> tuple[Objects, str]:
        """The objects, and the version to watch from. With `version` "0", they may be stale."""
        path = self._collection(kind, namespace)
        answer = self.request("GET", path, labelSelector=selector, resourceVersion=version)
        typed = {"apiVersion": kind.api_version, "kind": kind.name}
        items = [typed | item for item in answer.get("items") or []]
        return items, answer["metadata"]["resourceVersion"]

    def create(self, obj: Object, *, manager: str = "", dry_run: bool = False) -> Object:
        path = self._collection(Kind.of(obj), Key.of(obj).namespace)
        return self.request("POST", path, obj, **_write_options(manager, dry_run))

    def update(self, obj: Object, *, manager: str = "", dry_run: bool = False) -> Object:
        return self.request("PUT", self._path_of(obj), obj, **_write_options(manager, dry_run))

    def update_status(self, obj: Object) -> Object:
        return self.request("PUT", f"{self._path_of(obj)}/status", obj)

    def patch(
        self,
        obj: Object,
        patch: Object | Sequence[Object],
        *,
        subresource: str = "",
        manager: str = "",
        dry_run: bool = False,
    ) -> Object:
        """A map is a merge patch, a list a JSON patch. `obj` only names the target."""
        flavour = "merge-patch+json" if isinstance(patch, dict) else "json-patch+json"
        path = self._path_of(obj) + (subresource and f"/{subresource}")
        return self.request("PATCH", path, patch, flavour, **_write_options(manager, dry_run))

    def apply(
        self, obj: Object, *, manager: str, force: bool = True, dry_run: bool = False
    ) -> Object:
        options = _write_options(manager, dry_run) | {"force": str(force).lower()}
        return self.request("PATCH", self._path_of(obj), obj, "apply-patch+yaml", **options)

    def delete(self, obj: Object, *, propagation: str = "Background") -> bool:
        """False if it was absent. If `obj` has a uid, a successor of that name is not deleted."""
        options: Object = {"propagationPolicy": propagation}
        if uid := obj["metadata"].get("uid"):
            options["preconditions"] = {"uid": uid}
        try:
            self.request("DELETE", self._path_of(obj), options)
        except ApiError as error:
            if error.code != 404:
                raise
            return False
        return True

    def watch(
        self, kind: Kind, version: str, namespace: str = "", *, selector: str = ""
    ) -> Iterator[tuple[str, Object]]:
        """Event types and objects after `version`, until the server ends the stream."""
        url = _url(
            self._collection(kind, namespace),
            watch="true",
            resourceVersion=version,
            labelSelector=selector,
            allowWatchBookmarks="true",
            timeoutSeconds=str(WATCH_SECONDS),
        )
        with closing(self.connection.open(WATCH_SECONDS + REQUEST_SECONDS)) as connection:
            connection.request("GET", url, headers=self._authorised())
            response = connection.getresponse()
            if response.status != 200:
                raise _refusal(response.status, response.read())
            for line in response:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 500), event["object"])
                yield event["type"], event["object"]

    def request(
        self, method: str, path: str, body: Any = None, flavour: str = "json", /, **query: str
    ) -> Object:
        headers = self._authorised() | {"Content-Type": f"application/{flavour}"}
        # An apply is read as YAML, which has no surrogate pairs: send UTF-8, not escapes.
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode()
        status, content = self._exchange(method, _url(path, **query), data, headers)
        if status >= 300:
            raise _refusal(status, content)
        answer: Object = json.loads(content)
        return answer

    def _exchange(
        self, method: str, url: str, data: bytes | None, headers: dict[str, str]
    ) -> tuple[int, bytes]:
        kept: http.client.HTTPSConnection | None = getattr(self._thread_state, "connection", None)
        if kept and select.select([kept.sock], [], [], 0)[0]:  # the server has closed it
            kept.close()
            kept = None
        connection = kept or self.connection.open(REQUEST_SECONDS)
        self._thread_state.connection = None
        try:
            connection.request(method, url, data, headers)
            response = connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            # A write may have landed, and sending it again would undo what others did since.
            if kept is None or method != "GET" or isinstance(error, TimeoutError):
                raise
            return self._exchange(method, url, data, headers)
        if not response.will_close:
            self._thread_state.connection = connection
        return response.status, content

    def _authorised(self) -> dict[str, str]:
        token = self.connection.token().strip()
        return self._headers | ({"Authorization": f"Bearer {token}"} if token else {})

    def _discover(self, api_version: str) -> None:
        try:
            served = self.request("GET", _root(api_version)).get("resources") or []
        except ApiError as error:
            if error.code != 404:
                raise
            return
        for entry in served:
            if "/" not in entry["name"]:
                resource = Resource(entry["name"], entry["namespaced"])
                self._resources[Kind(api_version, entry["kind"])] = resource

    def _collection(self, kind: Kind, namespace: str) -> str:
        plural, namespaced = self.resource(kind)
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespaced and namespace else ""
        return f"{_root(kind.api_version)}{scope}/{plural}"

    def _path(self, kind: Kind, key: Key) -> str:
        if not key.name:
            raise ApiError(400, {"message": "resource name may not be empty"})
        if self.resource(kind).namespaced and not key.namespace:
            message = "an empty namespace may not be set when a resource name is provided"
            raise ApiError(400, {"message": message})
        return f"{self._collection(kind, key.namespace)}/{quote(key.name, safe='')}"

    def _path_of(self, obj: Object) -> str:
        return self._path(Kind.of(obj), Key.of(obj))


def _root(api_version: str) -> str:
    return f"/{'apis' if '/' in api_version else 'api'}/{quote(api_version)}"


def _url(path: str, /, **query: str) -> str:
    encoded = urlencode({name: value for name, value in query.items() if value})
    return f"{path}?{encoded}" if encoded else path


def _write_options(manager: str, dry_run: bool) -> dict[str, str]:
    return {"fieldManager": manager, "dryRun": "All" if dry_run else ""}


def _refusal(code: int, content: bytes) -> ApiError:
    try:
        return ApiError(code, json.loads(content))
    except ValueError:
        return ApiError(code, {"message": content.decode(errors="replace").strip()})
