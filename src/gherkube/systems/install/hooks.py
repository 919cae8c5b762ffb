"""Runs a chart's hooks, and deletes them as their policies say."""

from collections.abc import Callable

from gherkube import progress
from gherkube.clusters.session import ClusterSession
from gherkube.errors import SetupError
from gherkube.kube.discovery import CRD
from gherkube.kube.objects import Object, name_of, title_of
from gherkube.systems.install.drift import created_refs, dropped, find, identity_of
from gherkube.systems.install.state import Installation
from gherkube.systems.install.writer import Unanswered, Writer, deleted_with
from gherkube.systems.manifests.chart_parts import hooks_for, is_deleted, is_hook
from gherkube.systems.runtime.jobs import runs_once, succeed
from gherkube.systems.runtime.readiness import Readiness


class Hooks:
    """Runs the hooks of one installation, upgrade or rollback."""

    def __init__(
        self, session: ClusterSession, name: str, writer: Writer, readiness: Callable[[], Readiness]
    ) -> None:
        self._session = session
        self._name = name
        self._writer = writer
        self._readiness = readiness
        self._kept: set[str] = set()
        self.simulated_pods: list[str] = []

    def remove_earlier(self, state: Installation, objects: list[Object]) -> None:
        """Delete what earlier hooks left, as a new cluster has none of it. Data is spared."""
        others = dropped(state.created, list(filter(is_hook, objects)))
        of_hooks = [obj for obj in state.created if is_hook(obj) or obj not in others]
        for record in dropped(of_hooks, [obj for obj in objects if not is_hook(obj)]):
            for ref, _ in created_refs(self._session, [record]):
                if (live := self._session.api.get(ref)) and deleted_with(ref, live):
                    self._kept.add(identity_of(record))
                else:
                    self._writer.delete_own(record)

    def run(self, event: str, hooks: list[Object]) -> None:
        """Run those of one chart's hooks that are for an event, each to its end."""
        succeeded: list[Object] = []
        for hook in hooks_for(event, hooks):
            applied = None
            try:
                applied = self._create(hook)
                self._await(applied, event)
            except SetupError as error:
                self._delete([applied] if applied else [], "hook-failed")
                self._delete(succeeded, "hook-succeeded")
                raise SetupError(f"its {event} hook did not succeed: {error}") from error
            succeeded.append(applied)
        # Only now, since a Job needs the account and roles that ran before it.
        self._delete(succeeded, "hook-succeeded")

    def _create(self, hook: Object) -> Object:
        _, located = self._writer.locate(hook)
        is_foreign = self._session.cluster.is_shared and not self._writer.own(located)
        if is_foreign and find(self._session, located):
            if hook["kind"] == "Namespace":
                return located
            raise SetupError(
                f"the cluster already has {title_of(hook)}, and a run overwrites nothing. "
                "Remove it, or list it under `skip`."
            )
        self._delete([located], "before-hook-creation")
        try:
            return self._writer.write(hook)[0]
        except Unanswered:  # as with `helm install --wait`
            self._readiness().wait()
            return self._writer.write(hook)[0]

    def _await(self, hook: Object, event: str) -> None:
        if hook["kind"] == CRD:
            self._writer.await_established([hook])
            self._session.cluster.notice_crds()
        elif runs_once(hook) and (simulated := self._run_pods(hook)):
            self.simulated_pods += simulated
            progress.say(
                f'the {event} hook {title_of(hook)} of system "{self._name}" is only simulated, '
                "so it succeeds without running"
            )

    def _run_pods(self, hook: Object) -> list[str]:
        """Wait for a Job or Pod. Ends its simulated pods as they come, and returns their names."""
        ended: list[str] = []
        wanted = hook["spec"].get("completions") or hook["spec"].get("parallelism") or 1
        while len(ended) < wanted and (simulated := self._readiness().wait_for_hook(hook)):
            for pod in simulated:
                succeed(self._session.api, pod)
            ended += map(name_of, simulated)
        return ended

    def _delete(self, hooks: list[Object], policy: str) -> None:
        for hook in reversed(hooks):
            # Helm deletes no CRD, and cannot delete the Namespace that holds its release.
            is_spared = hook["kind"] in (CRD, "Namespace") or identity_of(hook) in self._kept
            if is_deleted(hook, policy) and not is_spared:
                self._writer.delete_own(hook)
