"""Removes what another release left behind, so that a release installs as if for the first time."""

import re
from collections.abc import Iterator

from gherkube import progress
from gherkube.clusters.session import ClusterSession
from gherkube.errors import MissingRight, SetupError
from gherkube.kube.api import MANAGER, Ref, run_of
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD, NAMESPACES
from gherkube.kube.objects import Object, name_of, namespace_of, title_of, uid_of
from gherkube.kube.removal import Created, await_absence, remove
from gherkube.kube.workloads import WORKLOAD_KINDS
from gherkube.systems.install.authors import Authors
from gherkube.systems.install.conflicts import unclaimed
from gherkube.systems.install.drift import created_refs, dropped, find, identity_of
from gherkube.systems.install.state import Installation
from gherkube.systems.install.writer import deleted_with

_FINALIZER_SECONDS = 5
_REMOVAL_SECONDS = 120
_SCENARIO_NAMESPACE = re.compile(r"gherkube-[a-z0-9]{8}")
_HARNESS_AND_KUBERNETES = (MANAGER, "kube-controller-manager")
"""How their field managers begin."""
_ALWAYS_RECREATED = ("Secret", "ConfigMap", "Lease")
_RECREATED_IF_WRITTEN = (
    *WORKLOAD_KINDS,
    *("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "APIService", "NetworkPolicy"),
)
"""Unlike a Service, a ServiceAccount or a volume, these take nothing with them but dependents."""

_Found = tuple[Ref, Object]


def empty_outdated_crds(
    session: ClusterSession, system: str, state: Installation, objects: list[Object]
) -> list[Object]:
    """Return the CRDs that the release cannot use as they are, without their objects."""
    own = {identity_of(obj) for obj in unclaimed(session, system, state.created)}
    wanted = {name_of(obj): obj for obj in objects if obj["kind"] == CRD}
    authors = Authors(session, system, state)
    outdated: list[Object] = []
    resources: list[Created] = []
    for crd in (o for o in state.objects if o["kind"] == CRD and identity_of(o) in own):
        new = wanted.get(name_of(crd))
        is_usable = new is not None and not _is_refused(session, new)
        if new and is_usable and not _has_stored_other_versions(session, new):
            continue
        found = _resources_of(session, crd)
        users = next((obj for ref, obj in found if not _is_ours(session, authors, ref, obj)), None)
        if users is None:
            outdated.append(crd)
            resources += [(ref, uid_of(obj)) for ref, obj in found]
        elif is_usable:
            _say_kept(f"{title_of(crd)} and its stored versions", users)
        else:
            raise SetupError(
                f"{title_of(crd)} of another release must be deleted first, and that would delete "
                f"{title_of(users)}, which no run has made. Delete that yourself, and run again."
            )
    # The operator may be unable to finalize them, after an upgrade that failed.
    if remove(session.journal, resources, _FINALIZER_SECONDS):
        _remove_finalizers(session, resources)
    return outdated


def users_object_in(
    session: ClusterSession, system: str, state: Installation, obj: Object
) -> Object | None:
    """If deleting a Namespace of the system's would delete an object of a user's, return that."""
    authors = Authors(session, system, state)
    if obj["kind"] != "Namespace" or not authors.are_known:
        return None
    found = _list_all(session, [name_of(obj)])
    return next((o for ref, o in found if not _owners(o) and authors.is_users(ref, o)), None)


def without_users_namespaces(
    session: ClusterSession, system: str, state: Installation, outdated: list[Object]
) -> list[Object]:
    """Leave out each Namespace that has an object of a user's."""
    rest = []
    for obj in outdated:
        if users := users_object_in(session, system, state, obj):
            _say_kept(title_of(obj), users)
        else:
            rest.append(obj)
    return rest


def remove_runtime_state(
    session: ClusterSession, system: str, state: Installation, wanted: list[Object]
) -> None:
    """Delete what the stopped system made in its namespaces, and own objects that it wrote to."""
    authors = Authors(session, system, state)
    namespaces = [name_of(obj) for obj in state.created if obj["kind"] == "Namespace"]
    # A user's object in any namespace may have an owner among the system's.
    found = _list_all(session, [None] if authors.are_known else [*namespaces])
    needed = {uid: obj for ref, obj in found if authors.is_users(ref, obj) for uid in _owners(obj)}
    here = [(ref, obj) for ref, obj in found if ref.namespace in namespaces and not _owners(obj)]
    made = [(ref, obj) for ref, obj in here if authors.is_systems(ref, obj)]
    own = unclaimed(session, system, [obj for _, obj in made])
    made = [(ref, obj) for ref, obj in made if obj in own]
    doomed: list[Created] = []
    for ref, obj in [*made, *_to_recreate(session, system, state, wanted)]:
        if users := needed.get(uid_of(obj)):
            _say_kept(title_of(obj), users)
        else:
            doomed.append((ref, uid_of(obj)))
    if names := [str(ref) for ref, obj in made if uid_of(obj) not in needed]:
        progress.say(f'deleting what another release of system "{system}" made: {", ".join(names)}')
    if not authors.are_known and (
        names := [str(ref) for ref, obj in here if not run_of(obj) and _is_written_by_others(obj)]
    ):
        progress.say(
            f"keeping {', '.join(names)}: without an audit log, nothing shows whether another "
            f'release of system "{system}" made them'
        )
    if remove(session.journal, doomed, 0):
        _remove_finalizers(session, doomed)


def _to_recreate(
    session: ClusterSession, system: str, state: Installation, wanted: list[Object]
) -> Iterator[_Found]:
    """Yield the manifests' objects in which applying would leave what the system has added."""
    own = unclaimed(session, system, state.created)
    unwanted = dropped(own, wanted)
    kinds = (*_ALWAYS_RECREATED, *_RECREATED_IF_WRITTEN)
    candidates = [obj for obj in own if obj["kind"] in kinds and obj not in unwanted]
    for ref, uid in created_refs(session, candidates):
        live = session.api.get(ref) if ref.kind.is_built_in else None
        is_deletable = live and uid_of(live) == uid and not deleted_with(ref, live)
        if (
            live
            and is_deletable
            and (live["kind"] in _ALWAYS_RECREATED or _is_written_by_others(live))
        ):
            yield ref, live


def _list_all(session: ClusterSession, namespaces: list[str | None]) -> list[_Found]:
    """The metadata of all that can be deleted in some namespaces; None is the whole cluster."""
    served = session.api.discovery.all_kinds() if namespaces else []
    kinds = {k.resource: k for k in reversed(served) if "delete" in k.verbs and k.name != "Event"}
    found: dict[str, _Found] = {}
    for kind in kinds.values():
        for namespace in (each for each in namespaces if kind.namespaced or each is None):
            try:
                objects = session.api.list(kind, namespace, metadata_only=True).items
            except (ApiError, MissingRight):
                continue  # its conversion webhook is stopped, or this user may not list it
            found |= {uid_of(obj): (Ref.of(kind, obj), obj) for obj in objects}
    return list(found.values())


def _is_refused(session: ClusterSession, crd: Object) -> bool:
    ref, located = session.api.locate(crd, "default")
    try:
        session.api.apply(ref, located, dry_run=True)
    except ApiError as error:
        return error.status == 422
    return False


def _has_stored_other_versions(session: ClusterSession, crd: Object) -> bool:
    """Whether `status.storedVersions` would list more than after a first installation."""
    stored = (find(session, crd) or {}).get("status", {}).get("storedVersions") or []
    return bool(set(stored) - {v["name"] for v in crd["spec"]["versions"] if v.get("storage")})


def _resources_of(session: ClusterSession, crd: Object) -> list[_Found]:
    kinds = (k for k in session.api.discovery.all_kinds() if k.resource == name_of(crd))
    kind = next(kinds, None)
    return [(Ref.of(kind, obj), obj) for obj in session.api.list(kind).items] if kind else []


def _is_ours(
    session: ClusterSession, authors: Authors, ref: Ref, obj: Object, seen: tuple[str, ...] = ()
) -> bool:
    """Whether a run or the system made an object, or it would go with something that they made."""
    if run_of(obj):
        return uid_of(obj) not in authors.foreign
    if ref.namespace and _SCENARIO_NAMESPACE.fullmatch(ref.namespace):
        return bool(run_of(session.api.get(Ref(NAMESPACES, None, ref.namespace)) or obj))
    if authors.is_systems(ref, obj):
        return True
    if authors.is_users(ref, obj) or uid_of(obj) in seen or not _owners(obj):
        return False
    for owner in obj["metadata"]["ownerReferences"]:
        metadata = {"name": owner["name"], "namespace": namespace_of(obj)}
        if live := find(session, owner | {"metadata": metadata}):
            owner_ref = session.api.locate(live, "default")[0]
            if not _is_ours(session, authors, owner_ref, live, (*seen, uid_of(obj))):
                return False
    return True


def _owners(obj: Object) -> list[str]:
    return [owner["uid"] for owner in obj["metadata"].get("ownerReferences") or []]


def _is_written_by_others(obj: Object) -> bool:
    entries = (e for e in obj["metadata"].get("managedFields") or [] if not e.get("subresource"))
    return any(not e.get("manager", "").startswith(_HARNESS_AND_KUBERNETES) for e in entries)


def _say_kept(what: str, users: Object) -> None:
    progress.say(f"keeping {what} from another release, since no run has made {title_of(users)}")


def _remove_finalizers(session: ClusterSession, deleted: list[Created]) -> None:
    for ref, uid in deleted:
        if (live := session.api.get(ref)) and uid_of(live) == uid:
            session.api.patch(ref, {"metadata": {"finalizers": None}})
    if problems := await_absence(session.journal, deleted, _REMOVAL_SECONDS):
        raise SetupError(problems[0])
