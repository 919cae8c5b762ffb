"""Records which objects of its manifests a system's installation may delete."""

from gherkube.clusters.session import ClusterSession
from gherkube.kube.api import run_of
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, name_of, namespace_of, uid_of
from gherkube.systems.install.authors import Authors, pod_accounts
from gherkube.systems.install.drift import find, identity_of
from gherkube.systems.install.state import Installation

_HOLDING_DATA = ("Namespace", CRD, "PersistentVolume", "PersistentVolumeClaim")


def record_intent(session: ClusterSession, state: Installation, wanted: list[Object]) -> None:
    """Note what applying is about to create, and what it will label although no run made it."""
    state.accounts = sorted({*state.accounts, *pod_accounts(wanted)})
    created = set(map(identity_of, state.created))
    for obj in filter(name_of, wanted):
        try:
            live = find(session, obj)
        except ApiError:
            continue  # its conversion webhook is stopped, or applying will say what is wrong
        if live is None:
            metadata = {"name": name_of(obj), "namespace": namespace_of(obj)}
            state.pending.append(
                {k: obj[k] for k in ("apiVersion", "kind")} | {"metadata": metadata}
            )
        elif not (run_of(live) or identity_of(live) in created or uid_of(live) in state.foreign):
            state.foreign.append(uid_of(live))


def adopt_leftovers(session: ClusterSession, state: Installation) -> None:
    """Count as installed what an upgrade kept, and what an attempt that did not end has created."""
    made = [live for obj in state.pending if (live := find(session, obj)) and run_of(live)]
    made = [live for live in made if uid_of(live) not in set(map(uid_of, state.created))]
    for live in made:
        state.record_created(live)
    known = set(map(identity_of, state.objects))
    state.objects += [obj for obj in [*state.kept, *made] if identity_of(obj) not in known]
    state.kept, state.pending = [], []


def adopt_labelled(
    session: ClusterSession, system: str, state: Installation, objects: list[Object]
) -> None:
    """Count as created those of a system's objects that a run made, such as for another system."""
    foreign = Authors(session, system, state).foreign
    for obj in (each for each in objects if each["kind"] not in _HOLDING_DATA):
        try:
            live = find(session, obj)
        except ApiError:
            continue
        if live and run_of(live) and uid_of(live) not in foreign:
            state.record_created(live)
