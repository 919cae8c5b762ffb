"""Fits a system's manifests to a run in one namespace, whose user may see and do little else."""

from collections.abc import Iterator

from gherkube.clusters.session import ClusterSession
from gherkube.errors import MissingRight
from gherkube.kube.discovery import CRD, UnknownKind
from gherkube.kube.objects import Object, name_of, namespace_of, title_of
from gherkube.kube.rights import Right
from gherkube.kube.workloads import is_workload
from gherkube.systems.install.drift import find
from gherkube.systems.runtime.pods import rights_to_follow

_TO_INSTALL = ("create", "get", "patch", "delete")


def is_hidden(session: ClusterSession, obj: Object) -> bool:
    """Whether the user may not read the object of a manifest."""
    return not session.api.rights.allow(*_rights(session, obj, "get"))


def find_or_presume(session: ClusterSession, obj: Object) -> Object | None:
    """The live object. For a hidden one its manifest, unless it is a CRD that is not served."""
    if not is_hidden(session, obj):
        return find(session, obj)
    served = (kind.resource for kind in session.api.discovery.all_kinds())
    if obj["kind"] == CRD and name_of(obj) not in served:
        return None
    return session.api.locate(obj, "default")[1]


def require_rights_to_install(session: ClusterSession, name: str, objects: list[Object]) -> None:
    """Raise MissingRight, before anything is written, unless the user may install the objects."""
    for obj in objects if session.namespace else ():
        if obj["kind"] == "Namespace" and not is_hidden(session, obj) and find(session, obj):
            continue
        try:
            session.api.rights.require(*_rights(session, obj, *_TO_INSTALL))
            session.api.rights.require(*rights_to_follow(session, obj) if is_workload(obj) else ())
        except MissingRight as error:
            raise MissingRight(
                f'{error}, to install {title_of(obj)} of system "{name}". If that system runs '
                "already, give it `preinstalled: true`; if that object is there, `skip` it"
            ) from None


def _rights(session: ClusterSession, obj: Object, *verbs: str) -> Iterator[Right]:
    try:
        kind = session.api.discovery.of_object(obj, grace=0)
    except UnknownKind:
        return  # the rights on its CRD come first
    yield from Right.on(kind, namespace_of(obj), *verbs)
