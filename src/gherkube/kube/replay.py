"""Rebuilds the watch events that the API server's cache has dropped, from what etcd still holds.

A watch cache replays only what it saw itself, and a CRD's cache starts anew at each change of the
CRD. A list at an exact resourceVersion is answered from etcd until that is compacted.
"""

import time
from collections.abc import Iterator

from gherkube.errors import GherkubeError
from gherkube.kube.client import Client
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, resource_version_of, uid_of

MAX_VERSIONS = 2000
"""Each costs a request, and they count the writes of the whole cluster."""
MAX_SECONDS = 15.0
_PATIENCE_SECONDS = 3.0


class CannotReplay(GherkubeError):
    """Some versions cannot be listed either."""


def events_between(
    client: Client, kind: Kind, namespace: str | None, start: int, end: int
) -> Iterator[tuple[str, Object]]:
    """The events after `start` and up to `end`, with a bookmark for each version that has none.

    No version is skipped, since an object may have existed in only one of them.
    """
    if end - start > MAX_VERSIONS:
        raise CannotReplay(f"they are more than the {MAX_VERSIONS} that are listed one by one")
    deadline = time.monotonic() + MAX_SECONDS
    before = _objects_at(client, kind, namespace, start)
    for version in range(start + 1, end + 1):
        if time.monotonic() > deadline:
            raise CannotReplay(f"listing them one by one took more than {MAX_SECONDS:g} s")
        after = _objects_at(client, kind, namespace, version)
        yield from _changes(before, after, version)
        yield "BOOKMARK", {"metadata": {"resourceVersion": str(version)}}
        before = after


def _changes(
    before: dict[str, Object], after: dict[str, Object], version: int
) -> Iterator[tuple[str, Object]]:
    for uid, obj in before.items():
        if uid not in after:  # as a watch reports it: the last state, under the deletion's version
            metadata = obj["metadata"] | {"resourceVersion": str(version)}
            yield "DELETED", obj | {"metadata": metadata}
    for uid, obj in after.items():
        if uid in before and resource_version_of(obj) == resource_version_of(before[uid]):
            continue
        if resource_version_of(obj) != version:
            raise CannotReplay("its lists of them contradict each other")
        yield "MODIFIED" if uid in before else "ADDED", obj


def _objects_at(
    client: Client, kind: Kind, namespace: str | None, version: int
) -> dict[str, Object]:
    query = {"resourceVersion": version, "resourceVersionMatch": "Exact"}
    try:
        reply = client.request("GET", kind.path(namespace), query=query, patience=_PATIENCE_SECONDS)
    except GherkubeError as error:
        raise CannotReplay(f"listing them failed: {error}") from error
    listing = reply.json()
    if listing["metadata"].get("resourceVersion") != str(version):  # an aggregated API may do so
        raise CannotReplay("it lists only the present")
    identity = {"apiVersion": kind.api_version, "kind": kind.name}
    return {uid_of(item): identity | item for item in listing.get("items") or []}
