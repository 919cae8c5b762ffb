"""Which kinds the API server serves, under every name that kubectl takes. Kept in memory only."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from gherkube.errors import InputError, suggest
from gherkube.kube.client import ApiError, Client
from gherkube.kube.objects import Object
from gherkube.kube.polling import poll

AGGREGATED = ",".join(
    f"application/json;g=apidiscovery.k8s.io;v={version};as=APIGroupDiscoveryList"
    for version in ("v2", "v2beta1")
)
_ANY_FORMAT = f"{AGGREGATED},application/json"
_GRACE_SECONDS = 1.0  # a new CRD takes a moment to be listed
_UNDOTTED_GROUPS = {"", "apps", "autoscaling", "batch", "policy"}
_CUSTOM_K8S_GROUPS = ("gateway.networking.k8s.io", "snapshot.storage.k8s.io", "autoscaling.k8s.io")
_ALL_VERBS = ("create", "delete", "get", "list", "patch", "update", "watch")


def is_built_in_group(group: str) -> bool:
    """Whether an API group is Kubernetes' own, rather than that of a CRD."""
    if group in _CUSTOM_K8S_GROUPS:
        return False
    return group in _UNDOTTED_GROUPS or group.endswith(".k8s.io")


class CoreKind(str):
    """The name of a kind that is known to be in the core group, which has no suffix to show it."""

    __slots__ = ()


class UnknownKind(InputError):
    """The API server serves no such kind."""


@dataclass(frozen=True)
class Kind:
    """One version of a kind of object, and how to address it."""

    group: str
    version: str
    name: str
    plural: str
    namespaced: bool
    has_status: bool = field(default=False, compare=False)
    short_names: tuple[str, ...] = field(default=(), compare=False)
    verbs: tuple[str, ...] = field(default=_ALL_VERBS, compare=False)

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def resource(self) -> str:
        """Its name without a version: `deployments.apps`."""
        return f"{self.plural}.{self.group}" if self.group else self.plural

    @property
    def is_built_in(self) -> bool:
        return is_built_in_group(self.group)

    def is_called(self, word: str) -> bool:
        """Whether kubectl would take a word such as `deploy` or `widgets.example.com` for it."""
        name, _, qualifier = word.lower().partition(".")
        qualifiers = ("", self.group, f"{self.version}.{self.group}")
        names = (self.name.lower(), self.plural, *self.short_names)
        if isinstance(word, CoreKind) and self.group:
            return False
        return qualifier in qualifiers and name in names

    def path(self, namespace: str | None = None, name: str | None = None) -> str:
        """The URL path of the collection, or of one object in it."""
        root = f"/apis/{self.api_version}" if self.group else f"/api/{self.version}"
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace and self.namespaced else ""
        return f"{root}{scope}/{self.plural}" + (f"/{quote(name, safe='')}" if name else "")


NAMESPACES = Kind("", "v1", "Namespace", "namespaces", namespaced=False, has_status=True)
PODS = Kind("", "v1", "Pod", "pods", namespaced=True, has_status=True)
EVENTS = Kind("", "v1", "Event", "events", namespaced=True)
SECRETS = Kind("", "v1", "Secret", "secrets", namespaced=True)
LEASES = Kind("coordination.k8s.io", "v1", "Lease", "leases", namespaced=True)
CRD = "CustomResourceDefinition"


class Discovery:
    """Finds kinds in the server's discovery, fetching it again for an unknown one."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._kinds: list[Kind] | None = None
        self._by_word: dict[tuple[str, type], tuple[list[Kind] | None, list[Kind]]] = {}

    def forget(self) -> None:
        """Drop the cached kinds. Call when CRDs may have changed."""
        self._kinds = None

    def all_kinds(self) -> list[Kind]:
        return self._find(lambda _: True, 0)

    def resolve(self, word: str, preferred_groups: Collection[str] = ()) -> Kind:
        """The kind that a word such as `Deployment`, `deploy` or `widgets.example.com` means."""
        found = self._called(word) or self._find(lambda kind: kind.is_called(word), _GRACE_SECONDS)
        if not found:
            known = [kind.name for kind in self._kinds or []]
            raise UnknownKind(
                f'The cluster has no kind "{word}".'
                + (suggest(word, known) or " Install its system or its CRD first.")
            )
        found = [kind for kind in found if kind.group in preferred_groups] or found
        resources = sorted({kind.resource for kind in found})
        if len(resources) > 1 and not found[0].is_built_in:
            raise InputError(f'"{word}" could mean {" or ".join(resources)}. Write one of these.')
        return found[0]

    def ambiguity(self, word: str, chosen: Kind) -> str | None:
        """Say so if a word names both a built-in kind and a custom one."""
        named = self._called(word) or [kind for kind in self.all_kinds() if kind.is_called(word)]
        if len({kind.is_built_in for kind in named}) < 2:
            return None
        # As kubectl takes them. The core group's name is empty, so its kinds end in a dot.
        names = {k.resource: k.resource if k.group else f"{k.plural}.{k.version}." for k in named}
        both = " or ".join(f"`{name}`" for name in names.values())
        return (
            f'"{word}" could mean {both}; this step takes it as `{names.get(chosen.resource)}`. '
            "Write the one that you mean."
        )

    def of_object(self, obj: Object, grace: float = _GRACE_SECONDS) -> Kind:
        """The kind of a manifest, waiting up to `grace` seconds for a new CRD to be listed."""
        api_version, name = obj.get("apiVersion"), obj["kind"]
        if not api_version:
            return self.resolve(name)
        found = self._find(lambda k: k.name == name and k.api_version == api_version, grace)
        if not found:
            known = [f"{kind.api_version} {kind.name}" for kind in self._kinds or []]
            raise UnknownKind(
                f'The cluster has no kind "{name}" in "{api_version}".'
                + (suggest(f"{api_version} {name}", known) or " Install its CRD first.")
            )
        return found[0]

    def _called(self, word: str) -> list[Kind]:
        """The known kinds that a word can mean. Each step asks this several times."""
        kinds, key = self._kinds, (word, type(word))
        if (known := self._by_word.get(key)) is None or known[0] is not kinds:
            known = self._by_word[key] = kinds, [k for k in kinds or () if k.is_called(word)]
        return known[1]

    def _find(self, wanted: Callable[[Kind], bool], grace: float) -> list[Kind]:
        kinds = self._kinds or []  # a local, since another thread may call `forget`

        def matching() -> list[Kind]:
            return [kind for kind in kinds if wanted(kind)]

        def refetch() -> list[Kind]:
            nonlocal kinds
            kinds = self._kinds = [*self._fetch("/api"), *self._fetch("/apis")]
            return matching()

        if found := matching():
            return found
        poll(refetch, grace, interval=0.2)
        return matching()

    def _fetch(self, path: str) -> Iterator[Kind]:
        """Groups and versions come in the server's order of preference."""
        document = self._client.request("GET", path, accept=_ANY_FORMAT).json()
        if document.get("kind") in ("APIVersions", "APIGroupList"):
            yield from self._fetch_each_version(path, document)
        for group in document.get("items", []):
            for version in group.get("versions", []):
                for resource in version.get("resources", []):
                    if name := (resource.get("responseKind") or {}).get("kind"):
                        subresources = [s["subresource"] for s in resource.get("subresources", [])]
                        yield Kind(
                            group["metadata"].get("name", ""),
                            version["version"],
                            name,
                            resource["resource"],
                            namespaced=resource["scope"] == "Namespaced",
                            has_status="status" in subresources,
                            short_names=(
                                resource.get("singularResource", ""),
                                *resource.get("shortNames", []),
                            ),
                            verbs=tuple(resource.get("verbs") or ()),
                        )

    def _fetch_each_version(self, path: str, document: Object) -> Iterator[Kind]:
        """Read the older format, of servers before 1.27 and of some gateways."""
        api_versions = list(document.get("versions") or [])
        for group in document.get("groups") or []:
            versions = [group.get("preferredVersion"), *group["versions"]]
            api_versions += [version["groupVersion"] for version in versions if version]
        for api_version in dict.fromkeys(api_versions):
            try:
                reply = self._client.request("GET", f"{path}/{api_version}", patience=0)
            except ApiError:  # one broken APIService must not hide the other groups
                continue
            resources = {each["name"]: each for each in reply.json().get("resources") or []}
            group, _, version = api_version.rpartition("/")
            for plural, resource in resources.items():
                if "/" not in plural:
                    yield Kind(
                        group,
                        version,
                        resource["kind"],
                        plural,
                        namespaced=resource["namespaced"],
                        has_status=f"{plural}/status" in resources,
                        short_names=(
                            resource.get("singularName", ""),
                            *resource.get("shortNames", []),
                        ),
                        verbs=tuple(resource.get("verbs") or ()),
                    )
