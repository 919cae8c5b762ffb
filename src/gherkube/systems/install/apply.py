"""Applies a system's objects in dependency order, and waits until it is ready."""

from collections import defaultdict
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from gherkube import progress
from gherkube.clusters.base import is_simulated
from gherkube.clusters.session import ClusterSession
from gherkube.config.model import SystemSettings
from gherkube.kube.api import Ref
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, name_of, uid_of
from gherkube.kube.workloads import pod_spec_of
from gherkube.systems.install.certificates import Issuer, blank_secret_of
from gherkube.systems.install.drift import dropped, find
from gherkube.systems.install.hooks import Hooks
from gherkube.systems.install.simulated import without_calls
from gherkube.systems.install.state import Installation
from gherkube.systems.install.writer import Unanswered, Writer, with_object
from gherkube.systems.manifests.chart_parts import Action, events_of, hooks_for, is_hook, part_of
from gherkube.systems.manifests.kinds import is_job, is_webhook_configuration
from gherkube.systems.runtime import scaling, webhooks
from gherkube.systems.runtime.readiness import Readiness

# Other objects need these to exist, and are deleted with them.
PARENT_KINDS = ("Namespace", CRD)


@dataclass
class _Batch:
    """A chart's hooks, and by stage the objects from there up to the next chart's hooks."""

    hooks: list[Object] = field(default_factory=list)
    stages: dict[str, list[Object]] = field(default_factory=lambda: defaultdict(list))


class Applier:
    """Applies one release, and records in the `Installation` what that created."""

    def __init__(
        self,
        session: ClusterSession,
        name: str,
        settings: SystemSettings,
        state: Installation,
        file: Path,
    ) -> None:
        self._session = session
        self._name = name
        self._settings = settings
        self._state = state
        self._file = file
        self._action: Action = "install"
        self._writer = Writer(session, state, file)
        self._applied: list[Object] = []
        self._issuer = Issuer(session.cluster.files)

    def apply(
        self,
        objects: list[Object],
        action: Action,
        certificates: list[Object],
        *,
        recreate: Collection[str] = (),
        once_applied: Callable[[list[Object]], None] | None = None,
    ) -> list[Object]:
        """Apply the objects, issue the Certificates, and return the system's lasting objects.

        `recreate` has the identities of objects to delete first. `once_applied` gets the objects
        when the workloads have been written, before the wait for readiness.
        """
        session, state, is_install = self._session, self._state, action == "install"
        self._action = action
        self._writer = Writer(
            session, state, self._file, may_recreate=is_install, recreate=recreate
        )
        hooks = Hooks(session, self._name, self._writer, self._readiness)
        if is_install:
            hooks.remove_earlier(state, objects)
        batches = _batches(self._without_calls(objects), action)

        def staged(stage: str) -> list[Object]:
            return [obj for batch in batches for obj in batch.stages[stage]]

        self._apply(staged("namespaces"))
        for batch in batches:
            hooks.run(f"pre-{action}", batch.hooks)
            self._apply_batch(batch, certificates if batch is batches[-1] else [])
        self._apply(staged("webhooks"))
        scaling.start(session, self._applied)
        # The system's pods, or a hook, may be waiting for its own custom resources.
        instances = staged("instances")
        waiting = [obj for obj in instances if webhooks.may_be_called_for(obj, self._applied)]
        waiting += self._try_applying([obj for obj in instances if obj not in waiting])
        if once_applied:
            once_applied(self._applied)
        self._apply(staged("late jobs"))
        if any(hooks_for(f"post-{action}", batch.hooks) for batch in batches):
            waiting = self._try_applying(waiting)
        for batch in batches:
            hooks.run(f"post-{action}", batch.hooks)
        readiness = self._readiness()
        readiness.wait()
        self._apply(waiting)
        state.has_been_ready = True
        simulated = [name_of(pod) for pod in readiness.all_pods if is_simulated(pod)]
        state.simulated_pods = [*simulated, *hooks.simulated_pods]
        if state.unserved:
            progress.say(
                f'system "{self._name}" runs no code, so nothing calls its webhooks or APIs: '
                f"{'; '.join(state.unserved)}."
            )
        if simulated:
            progress.say(
                f'system "{self._name}" has pods that are only simulated: '
                f"{', '.join(simulated)}. To run one, give its image a `command`."
            )
        return self._applied

    def _readiness(self) -> Readiness:
        return Readiness(self._session, self._name, self._settings, self._applied, with_jobs=True)

    def _without_calls(self, objects: list[Object]) -> list[Object]:
        kept, self._state.unserved = without_calls(self._session, objects)
        for obj in objects:
            if obj["kind"] == "APIService" and obj not in kept:  # it may have been served before
                self._writer.delete_own(self._writer.locate(obj)[1])
        return kept

    def _apply_batch(self, batch: _Batch, certificates: list[Object]) -> None:
        state = self._state
        known = set(map(uid_of, state.created)) if state.has_been_ready else set()
        definitions = [obj for obj in self._apply(batch.stages["crds"]) if obj["kind"] == CRD]
        self._writer.await_established(definitions)
        with ThreadPoolExecutor(1) as background:
            is_new = any(uid_of(obj) not in known for obj in definitions)
            noticed = background.submit(self._session.cluster.notice_crds) if is_new else None
            self._apply(batch.stages["plain"])
            self._apply([self._secret_for(certificate) for certificate in certificates])
            self._apply(batch.stages["pods"])
            if noticed:
                noticed.result()

    def _try_applying(self, objects: list[Object]) -> list[Object]:
        """Apply some objects, and return those for which a webhook did not answer."""
        unanswered = []
        for obj in objects:
            try:
                self._apply([obj])
            except Unanswered:
                unanswered.append(obj)
        return unanswered

    def _secret_for(self, certificate: Object) -> Object:
        """A Certificate's Secret. Like cert-manager, an upgrade keeps one that still fits."""
        is_fresh = self._action == "install"
        live = None if is_fresh else find(self._session, blank_secret_of(certificate))
        return self._issuer.secret_for(certificate, self._address_of, live)

    def _apply(self, objects: list[Object]) -> list[Object]:
        stored = []
        for obj in objects:
            if self._action != "install" and part_of(obj) == "crds":  # Helm leaves these alone
                others = dropped(self._state.objects, [obj])
                self._applied += [each for each in self._state.objects if each not in others]
                continue
            applied, live = self._writer.write(obj)
            self._applied = with_object(self._applied, applied)
            stored.append(live)
        return stored

    def _address_of(self, service: str, namespace: str) -> str | None:
        ref = Ref(self._session.api.discovery.resolve("services"), namespace, service)
        address = (self._session.api.get(ref) or {}).get("spec", {}).get("clusterIP")
        return None if address in (None, "None") else str(address)


def _batches(objects: list[Object], action: Action) -> list[_Batch]:
    """Split the objects where a chart's hooks must run before what follows."""
    groups = {(o.get("spec") or {}).get("group", "") for o in objects if o["kind"] == CRD}
    batches = [_Batch()]
    for obj in objects:
        if not is_hook(obj):
            batches[-1].stages[_stage(obj, groups)].append(obj)
        elif {f"pre-{action}", f"post-{action}"} & set(events_of(obj)):
            if batches[-1].stages:
                batches.append(_Batch())
            batches[-1].hooks.append(obj)
    return batches


def _stage(obj: Object, own_groups: set[str]) -> str:
    if obj["kind"] in PARENT_KINDS:
        return "crds" if obj["kind"] == CRD else "namespaces"
    if is_webhook_configuration(obj):
        return "webhooks"
    if obj["apiVersion"].partition("/")[0] in own_groups:
        return "instances"  # these may need the system's webhooks
    if is_job(obj) and "post-install" in events_of(obj):  # in manifests that Helm once rendered
        return "late jobs"
    return "pods" if pod_spec_of(obj) else "plain"
