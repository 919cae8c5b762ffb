"""Reads and writes of objects. Every write asks for strict field validation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkube.kube.client import JSON, Client, Reply
from gherkube.kube.discovery import CRD, Discovery, Kind, UnknownKind
from gherkube.kube.objects import Object, name_of, namespace_of, uid_of
from gherkube.kube.rights import Rights

MANAGER = "gherkube"
RUN_LABEL = "gherkube/run"
PAGE_SIZE = 500
CONFLICT_TRIES = 50
_DEEPEST_OWNER = 6
_METADATA_ONLY = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"

PatchBody = Object | list[Object]


@dataclass(frozen=True)
class Ref:
    """The address of one object."""

    kind: Kind
    namespace: str | None
    name: str

    @classmethod
    def of(cls, kind: Kind, obj: Object) -> Ref:
        return cls(kind, namespace_of(obj) if kind.namespaced else None, name_of(obj))

    @property
    def path(self) -> str:
        return self.kind.path(self.namespace, self.name)

    @property
    def key(self) -> tuple[str, str | None, str]:
        """Identifies the object, whichever API version it is addressed in."""
        return self.kind.resource, self.namespace, self.name

    def __str__(self) -> str:
        return f'{self.kind.name} "{self.name}"'


@dataclass(frozen=True)
class Actor:
    """Who a write is made as."""

    manager: str = MANAGER
    user: str | None = None


HARNESS = Actor()


@dataclass(frozen=True)
class Listing:
    """The objects that a list request returned, and its resourceVersion."""

    items: list[Object]
    resource_version: int
    """0 if the kind is no longer served."""


class Api:
    """Gets, lists, writes and deletes objects of any kind, as dicts."""

    def __init__(self, client: Client, rights: Rights | None = None) -> None:
        self.client = client
        self.rights = rights or Rights()
        self.discovery = Discovery(client)

    def locate(self, obj: Object, default_namespace: str) -> tuple[Ref, Object]:
        """A manifest's address, and the manifest with the namespace that it will have."""
        kind = self.discovery.of_object(obj)
        metadata = {key: value for key, value in obj["metadata"].items() if key != "namespace"}
        if kind.namespaced:
            metadata["namespace"] = namespace_of(obj) or default_namespace
        namespaced = {**obj, "metadata": metadata}
        return Ref.of(kind, namespaced), namespaced

    def get(self, ref: Ref) -> Object | None:
        reply = self.client.request("GET", ref.path, tolerate=(404,))
        return None if reply.status == 404 else reply.json()

    def owners(self, obj: Object, depth: int = _DEEPEST_OWNER) -> Iterator[tuple[Ref, str]]:
        """Yield the address and uid of each owner of an object, direct or not."""
        for reference in obj["metadata"].get("ownerReferences") or []:
            try:
                kind = self.discovery.of_object(reference, grace=0)
            except UnknownKind:
                continue
            ref = Ref(kind, namespace_of(obj), reference["name"])
            yield ref, reference["uid"]
            parent = self.get(ref)
            if depth and parent and uid_of(parent) == reference["uid"]:
                yield from self.owners(parent, depth - 1)

    def lineage(self, obj: Object) -> set[str]:
        """The uids of an object and of its owners."""
        return {uid_of(obj), *(uid for _, uid in self.owners(obj))}

    def list(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        name: str | None = None,
        selector: str | None = None,
        metadata_only: bool = False,
        patience: float | None = None,
    ) -> Listing:
        """List a consistent snapshot, however many pages it takes."""
        options: dict[str, Any] = {"metadata_only": metadata_only, "patience": patience}
        items: list[Object] = []
        resource_version = 0
        for page in self.pages(kind, namespace, name=name, selector=selector, **options):
            if page is None:
                items, resource_version = [], 0
            else:
                items += page.items
                resource_version = page.resource_version
        return Listing(items, resource_version)

    def pages(
        self,
        kind: Kind,
        namespace: str | None = None,
        *,
        name: str | None = None,
        selector: str | None = None,
        metadata_only: bool = False,
        patience: float | None = None,
        size: int | None = None,
    ) -> Iterator[Listing | None]:
        """List page by page. None says that the pages so far no longer count."""
        query: dict[str, Any] = {"limit": size or PAGE_SIZE}
        if name:
            escaped = name.replace("\\", "\\\\").replace(",", r"\,").replace("=", r"\=")
            query = {"fieldSelector": f"metadata.name={escaped}"}
        if selector:
            query["labelSelector"] = selector
        while True:
            tolerate = (404, 410) if "continue" in query else (404,)
            reply = self.client.request(
                "GET",
                kind.path(namespace),
                query=query,
                accept=_METADATA_ONLY if metadata_only else JSON,
                tolerate=tolerate,
                patience=patience,
            )
            if reply.status == 404:
                self.discovery.forget()
                yield None
                return
            if reply.status == 410:
                del query["continue"]
                yield None
                continue
            page = reply.json()
            identity = {"apiVersion": kind.api_version, "kind": kind.name}
            items = [identity | item | identity for item in page.get("items") or []]
            yield Listing(items, int(page["metadata"].get("resourceVersion") or 0))
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    def create(
        self, ref: Ref, obj: Object, actor: Actor = HARNESS, *, dry_run: bool = False
    ) -> Object:
        path = ref.kind.path(ref.namespace)
        return self._write("POST", ref, path, obj, JSON, actor, dry_run=dry_run).json()

    def apply(
        self,
        ref: Ref,
        obj: Object,
        actor: Actor = HARNESS,
        *,
        force: bool = True,
        dry_run: bool = False,
    ) -> tuple[Object, bool]:
        """Server-side apply. Also tells whether that created the object."""
        content_type = "application/apply-patch+yaml"
        reply = self._write(
            "PATCH", ref, ref.path, obj, content_type, actor, dry_run=dry_run, force=force
        )
        return reply.json(), reply.status == 201

    def patch(
        self, ref: Ref, patch: PatchBody, actor: Actor = HARNESS, *, status: bool = False
    ) -> Object:
        """Patch an object. A map is a merge patch, a list a JSON patch."""
        content_type = f"application/{'json' if isinstance(patch, list) else 'merge'}-patch+json"
        path = ref.path + ("/status" if status and ref.kind.has_status else "")
        return self._write("PATCH", ref, path, patch, content_type, actor).json()

    def delete(
        self, ref: Ref, actor: Actor = HARNESS, *, uid: str | None = None, at_once: bool = False
    ) -> Object | None:
        """Delete an object. Returns the server's Status or the object; None if it was absent."""
        options: Object = {"propagationPolicy": "Background"}
        if uid:
            options["preconditions"] = {"uid": uid}
        if at_once:
            options["gracePeriodSeconds"] = 0
        absent = (404, 409) if uid else (404,)
        reply = self.client.request(
            "DELETE", ref.path, body=options, headers=_headers(actor), tolerate=absent
        )
        if ref.kind.name == CRD:
            self.discovery.forget()
        return None if reply.status in absent else reply.json()

    def _write(
        self,
        method: str,
        ref: Ref,
        path: str,
        body: PatchBody,
        content_type: str,
        actor: Actor,
        *,
        dry_run: bool = False,
        force: bool = False,
    ) -> Reply:
        query = {"fieldManager": actor.manager, "fieldValidation": "Strict"}
        if dry_run:
            query["dryRun"] = "All"
        if force:
            query["force"] = "true"
        reply = self.client.request(
            method, path, query=query, body=body, content_type=content_type, headers=_headers(actor)
        )
        if ref.kind.name == CRD:
            self.discovery.forget()
        return reply


def with_run_label(obj: Object, run: str) -> Object:
    """A copy of an object with the label that marks it as a run's."""
    labels = (obj["metadata"].get("labels") or {}) | {RUN_LABEL: run}
    return {**obj, "metadata": {**obj["metadata"], "labels": labels}}


def run_of(obj: Object) -> str | None:
    """The run that created an object, if one did."""
    run: str | None = (obj["metadata"].get("labels") or {}).get(RUN_LABEL)
    return run


def _headers(actor: Actor) -> dict[str, str]:
    return {"Impersonate-User": actor.user} if actor.user else {}
