"""Removes what another release left behind, so that a release installs as if for the first time."""

from collections.abc import Iterator

from gherkube.clusters.session import ClusterSession
from gherkube.errors import MissingRight, SetupError
from gherkube.kube.api import MANAGER, Ref, run_of
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, NAMESPACES
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.removal import Created, await_absence, remove
from gherkube.systems.install.claims import unclaimed
from gherkube.systems.install.drift import dropped, find, identity_of
from gherkube.systems.install.state import Installation

_FINALIZER_SECONDS = 5
_REMOVAL_SECONDS = 120
_NOT_THE_SYSTEM = (MANAGER, "kubectl", "kube-controller-manager")
"""How the field managers of scenarios, users and Kubernetes begin."""


def adopt_leftovers(session: ClusterSession, state: Installation) -> None:
    """Count as installed what an upgrade kept, and what one that did not end has created."""
    made = [live for obj in state.pending if (live := find(session, obj)) and run_of(live)]
    for live in made:
        state.record_created(live)
    known = set(map(identity_of, state.objects))
    state.objects += [obj for obj in [*state.kept, *made] if identity_of(obj) not in known]
    state.kept, state.pending = [], []


def empty_outdated_crds(
    session: ClusterSession, system: str, state: Installation, objects: list[Object]
) -> list[Object]:
    """Return the CRDs that the release lacks or cannot be applied over, without their objects."""
    own = {identity_of(obj) for obj in unclaimed(session, system, state.created)}
    installed = [o for o in state.objects if o["kind"] == CRD and identity_of(o) in own]
    refused = {name_of(o) for o in objects if o["kind"] == CRD and _is_refused(session, o)}
    lacking = dropped(installed, objects)
    outdated = [crd for crd in installed if crd in lacking or name_of(crd) in refused]
    resources = [each for crd in outdated for each in _resources_of(session, crd)]
    # The operator may be unable to finalize them, after an upgrade that failed.
    if remove(session.journal, resources, _FINALIZER_SECONDS):
        _remove_finalizers(session, resources)
    return outdated


def remove_runtime_state(session: ClusterSession, system: str, state: Installation) -> None:
    """Delete what the stopped system has made in the namespaces that installing it created."""
    created = unclaimed(session, system, state.created)
    namespaces = [name_of(obj) for obj in created if obj["kind"] == "Namespace"]
    served = session.api.discovery.all_kinds() if namespaces else []
    kinds = {k.resource: k for k in reversed(served) if k.namespaced and "delete" in k.verbs}
    found: dict[str, Ref] = {}
    for kind in (kind for kind in kinds.values() if kind.name != "Event"):
        for namespace in namespaces:
            try:
                objects = session.api.list(kind, namespace).items
            except (ApiError, MissingRight):
                continue  # its conversion webhook is stopped, or this user may not list it
            found |= {uid_of(o): Ref.of(kind, o) for o in objects if _was_made_by_system(o)}
    made = [(ref, uid) for uid, ref in found.items()]
    if remove(session.journal, made, 0):
        _remove_finalizers(session, made)


def _is_refused(session: ClusterSession, crd: Object) -> bool:
    ref, located = session.api.locate(crd, "default")
    try:
        session.api.apply(ref, located, dry_run=True)
    except ApiError as error:
        return error.status == 422
    return False


def _resources_of(session: ClusterSession, crd: Object) -> Iterator[Created]:
    """Yield a CRD's objects. Raises for one that neither a run nor the system has made."""
    kinds = (k for k in session.api.discovery.all_kinds() if k.resource == name_of(crd))
    if (kind := next(kinds, None)) is None:
        return
    for obj in session.api.list(kind).items:
        namespace = namespace_of(obj)
        parent = session.api.get(Ref(NAMESPACES, None, namespace)) if namespace else None
        is_in_own = parent and run_of(parent) and not _has_manager(obj, "kubectl")
        if not (run_of(obj) or is_in_own or obj["metadata"].get("ownerReferences")):
            raise SetupError(
                f"{title_of(crd)} of another release must be deleted first, and that would delete "
                f"{title_of(obj)}, which no run has made. Delete that yourself, and run again."
            )
        yield Ref.of(kind, obj), uid_of(obj)


def _was_made_by_system(obj: Object) -> bool:
    is_written = obj["metadata"].get("managedFields") and not _has_manager(obj, *_NOT_THE_SYSTEM)
    return bool(is_written and not obj["metadata"].get("ownerReferences"))


def _has_manager(obj: Object, *prefixes: str) -> bool:
    entries = (e for e in obj["metadata"].get("managedFields") or [] if not e.get("subresource"))
    return any(entry.get("manager", "").startswith(prefixes) for entry in entries)


def _remove_finalizers(session: ClusterSession, deleted: list[Created]) -> None:
    for ref, uid in deleted:
        if (live := session.api.get(ref)) and uid_of(live) == uid:
            session.api.patch(ref, {"metadata": {"finalizers": None}})
    if problems := await_absence(session.journal, deleted, _REMOVAL_SECONDS):
        raise SetupError(problems[0])
