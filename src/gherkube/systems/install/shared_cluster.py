"""Keeps an installation on a shared cluster from overwriting or leaving anything."""

from gherkube.clusters.base import Cluster
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import Config, NamespaceSettings, SystemSettings
from gherkube.errors import MissingRight, SetupError
from gherkube.kube.api import MANAGER, RUN_LABEL, Ref, run_of
from gherkube.kube.client import ApiError
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, is_terminating, name_of, title_of, uid_of
from gherkube.kube.removal import Created, remove
from gherkube.kube.workloads import is_workload
from gherkube.systems.install.drift import created_refs, find
from gherkube.systems.install.one_namespace import find_or_presume, is_hidden
from gherkube.systems.install.state import Installation
from gherkube.systems.manifests.chart_parts import is_hook
from gherkube.systems.manifests.kinds import is_job

_REMOVAL_SECONDS = 120
_MAX_NAMED = 5


def installed_already(
    session: ClusterSession, settings: SystemSettings, objects: list[Object]
) -> list[Object] | None:
    """The system's live objects, or None if it is not installed.

    A manifest stands in for an object that the user may not read.
    """
    objects = [obj for obj in objects if name_of(obj) and not is_hook(obj)]
    hidden = [obj for obj in objects if is_hidden(session, obj)]
    if not settings.preinstalled and (hidden == objects or any(map(is_workload, hidden))):
        return None
    required = [o for o in objects if o["kind"] not in ("Namespace", "Secret") and not is_job(o)]
    # Without `preinstalled`, a Deployment of the same name may be something else.
    workloads = [obj for obj in objects if is_workload(obj)] if settings.preinstalled else []
    # Discovery shows anybody whether a CRD is there.
    definitions = [obj for obj in hidden if obj["kind"] == CRD]
    for obj in [*(workloads or required or objects), *definitions]:
        live = find_or_presume(session, obj)
        if live is None or is_terminating(live) or run_of(live) == session.run_id:
            if settings.preinstalled:
                raise SetupError(f"it is marked `preinstalled`, but {title_of(obj)} is not there.")
            return None
        if is_workload(obj) and live["spec"].get("replicas") == 0 != obj["spec"].get("replicas"):
            raise SetupError(f"it is there, but {title_of(obj)} has 0 replicas. Scale it up.")
    wanted = (obj for obj in objects if obj["kind"] != "Secret" and not is_job(obj))
    return [live for obj in wanted if (live := find_or_presume(session, obj))]


def without_existing(session: ClusterSession, objects: list[Object]) -> list[Object]:
    """Leave out the Namespaces that exist. Raises if any other of the objects does."""
    present = [
        obj for obj in objects if (live := find(session, obj)) and run_of(live) != session.run_id
    ]
    if clashes := [title_of(obj) for obj in present if obj["kind"] != "Namespace"]:
        more = f" and {len(clashes) - _MAX_NAMED} more" if len(clashes) > _MAX_NAMED else ""
        raise SetupError(
            f"the cluster already has {', '.join(clashes[:_MAX_NAMED])}{more}, and a run "
            "overwrites nothing. Remove these, or list them under `skip` to use them as they are. "
            "If the system is installed there, give it `preinstalled: true`."
        )
    return [obj for obj in objects if obj not in present]


def undo_killed_run(cluster: Cluster, run: str) -> list[str]:
    """Remove what a killed run left behind. Returns a line for each object that stayed."""
    cluster.client.request("GET", "/version", patience=0)
    file = cluster.files.namespace
    namespace = NamespaceSettings(name=file.read_text() or None if file.exists() else None)
    session = ClusterSession(cluster, Config(namespace=namespace), run)
    try:
        states = filter(None, map(Installation.load, cluster.files.system_states()))
        installed = [each for state in states for each in created_refs(session, state.created)]
        uids = {uid for _, uid in installed}
        of_scenarios = [(ref, uid) for ref, uid in _labelled(session) if uid not in uids]
        return [
            problem
            for created in (of_scenarios, installed)  # an operator must outlast its resources
            for problem in remove(
                session.journal,
                created,
                _REMOVAL_SECONDS,
                await_namespaces=True,
                outwait_discovery=False,
            )
        ]
    finally:
        session.close()


def _labelled(session: ClusterSession) -> list[Created]:
    found: dict[str, Ref] = {}
    selector = f"{RUN_LABEL}={session.run_id}"
    for kind in session.api.discovery.all_kinds():
        try:
            objects = session.api.list(kind, session.namespace, selector=selector).items
        except (ApiError, MissingRight):
            continue  # some kinds cannot be listed, or not by this user
        found |= {uid_of(obj): Ref.of(kind, obj) for obj in objects if _was_labelled_by_us(obj)}
    return [(ref, uid) for uid, ref in found.items()]


def _was_labelled_by_us(obj: Object) -> bool:
    """Whether gherkube set the run label. An operator may copy it onto other objects."""
    return any(
        f"f:{RUN_LABEL}" in entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:labels", {})
        for entry in obj["metadata"].get("managedFields") or []
        if entry.get("manager") == MANAGER
    )
