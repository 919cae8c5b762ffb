"""Lists the metadata of everything in a namespace that the user may see."""

from concurrent.futures import ThreadPoolExecutor

from gherkube.kube.api import Api
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import Kind
from gherkube.kube.objects import Object, uid_of
from gherkube.kube.rights import Right

_THREADS = 8
_PATIENCE_SECONDS = 1.5  # a kind's cache may ask for a second to start


def inventory(api: Api, namespace: str, *, with_events: bool = False) -> dict[str, Object]:
    """The objects by uid, each with only its apiVersion, kind and metadata."""

    def objects_of(kind: Kind) -> list[Object]:
        if not api.rights.allow(*Right.on(kind, namespace, "list")):
            return []
        try:
            return api.list(kind, namespace, metadata_only=True, patience=_PATIENCE_SECONDS).items
        except ApiError:
            return []  # its API server or conversion webhook is down

    served = reversed(api.discovery.all_kinds())  # so that the preferred version wins
    kinds = {
        kind.resource: kind
        for kind in served
        if kind.namespaced and {"list", "delete"} <= set(kind.verbs)
        if kind.name != "Event" or (with_events and not kind.group)
    }
    with ThreadPoolExecutor(_THREADS) as pool:
        return {uid_of(obj): obj for found in pool.map(objects_of, kinds.values()) for obj in found}
