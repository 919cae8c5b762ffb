"""Fetches each kind's schema from the cluster when it is first needed. Kept in memory only."""

from gherkube.kube.client import ApiError, Client
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object
from gherkube.schemas.schema import Schema

_CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_ONLY_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"


class SchemaStore:
    """One cluster's schemas."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._crds: dict[str, tuple[object, dict[str, Schema]]] = {}
        self._documents: dict[str, Object] = {}

    def of(self, kind: Kind) -> Schema | None:
        """The kind's schema as it is now, or None if the cluster does not give it."""
        # OpenAPI publishes a CRD's change late, so the CRD itself is read where that is allowed.
        if "." in kind.group and (versions := self._of_crd(kind)) is not None:
            return versions.get(kind.version)
        definitions = self._definitions(kind)
        wanted = {"group": kind.group, "version": kind.version, "kind": kind.name}
        for raw in definitions.values():
            if wanted in raw.get("x-kubernetes-group-version-kind", ()):
                return Schema(raw, definitions)
        return None

    def _of_crd(self, kind: Kind) -> dict[str, Schema] | None:
        path = f"{_CRDS}/{kind.resource}"
        if known := self._crds.get(kind.resource):
            present = self._get(path, accept=_ONLY_METADATA)
            if present and _revision(present) == known[0]:
                return known[1]
        if (crd := self._get(path)) is None:
            return None
        self._crds[kind.resource] = _revision(crd), Schema.of_crd(crd)
        return self._crds[kind.resource][1]

    def _definitions(self, kind: Kind) -> Object:
        key = f"{'apis' if kind.group else 'api'}/{kind.api_version}"
        url = f"/openapi/v3/{key}"
        if not kind.is_built_in:  # it may change, and the index has a URL with the present hash
            index = (self._get("/openapi/v3") or {}).get("paths", {})
            url = index.get(key, {}).get("serverRelativeURL", url)
        if url not in self._documents and (document := self._get(url)):
            self._documents[url] = document.get("components", {}).get("schemas", {})
        return self._documents.get(url, {})

    def _get(self, path: str, accept: str = "application/json") -> Object | None:
        try:
            return self._client.request("GET", path, accept=accept).json()
        except ApiError:
            return None


def _revision(crd: Object) -> object:
    return crd["metadata"]["uid"], crd["metadata"].get("generation")
