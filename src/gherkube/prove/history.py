"""Follows the steps of one attempt, and says afterwards why each of them held."""

from collections import Counter
from dataclasses import dataclass

from gherkube.config.model import DEFAULT_CLUSTER
from gherkube.kube.api import Ref
from gherkube.kube.client import ApiError
from gherkube.plugin.items import ScenarioItem
from gherkube.prove.origins import Origin, OwnWrites, has_only_own_writes, origin_of
from gherkube.scenario.state import ScenarioState
from gherkube.scenario.step import RunningStep


@dataclass(frozen=True)
class PassedStep:
    """What is known of a step that passed."""

    origin: Origin
    is_guard: bool
    has_waited: bool


class History:
    """Keeps what the steps awaited until the scenario ends, so that it delays none of them."""

    def __init__(self, item: ScenarioItem) -> None:
        self.passed: list[PassedStep] = []
        """The steps that passed, in order. `finish` fills it in."""
        self._item = item
        self._when: dict[str, int | None] = {}
        """By cluster, the resourceVersion before the last When."""
        self._deleted: list[Ref] = []
        self._steps: list[tuple[RunningStep, str, int | None, OwnWrites]] = []

    def before_step(self, state: ScenarioState, index: int) -> None:
        steps = self._item.case.steps
        for name, each in state.by_cluster.items():
            if index == 0:
                self._when[name] = each.namespace.resource_version
            elif steps[index].type == "when" and steps[index - 1].type != "when":
                self._when[name] = _present_version(each)

    def after_step(self, state: ScenarioState) -> None:
        step = state.steps.current
        cluster, *others = dict.fromkeys(step.query_clusters or [DEFAULT_CLUSTER])
        state, when = state.on(cluster), None if others else self._when.get(cluster)
        self._deleted += step.deleted
        refs = [Ref(q.kind, q.namespace, q.name) for q in state.lookup.watched if q.name]
        fields = [field for ref in refs for field in state.written.on(ref)]
        created = {uid for _, uid in state.cleanup.created}
        self._steps.append((step, cluster, when, OwnWrites(fields, created, tuple(self._deleted))))

    def finish(self, state: ScenarioState) -> None:
        """Work out the origins. The journal must still hold the scenario's versions."""
        for index, (step, cluster, when, own) in enumerate(self._steps):
            written, role = self._item.case.steps[index], self._item.linted.roles[index]
            origin = Origin.OTHER
            is_after_givens = written.type != "given"
            if when and is_after_givens and role not in ("action", "trial") and not step.is_guard:
                is_existence = written.text.endswith(" exists")
                # A warning about an earlier version is not one about the step.
                with state.steps.prefixed(warnings=[], notes=[], cluster=cluster):
                    origin = _origin(state.on(cluster), step, when, own, is_existence)
            self.passed.append(PassedStep(origin, step.is_guard, bool(step.expectations)))
        self._steps.clear()


def _origin(
    state: ScenarioState, step: RunningStep, when: int, own: OwnWrites, is_existence: bool
) -> Origin:
    start = state.namespace.resource_version
    origins = [origin_of(each, start, when, own, is_existence) for each in step.expectations]
    # What a step only fetched, it may have tested in Python, which cannot be tried again.
    awaited = Counter(view.query for views, _ in step.expectations for view in views)
    for query in Counter(step.queries) - awaited:
        is_known = has_only_own_writes(state.run.session.journal, query, when, own)
        origins.append(Origin.EARLIER if is_known else Origin.OTHER)
    return max(origins, default=Origin.OTHER)


def _present_version(state: ScenarioState) -> int | None:
    ref = state.namespace.ref
    try:
        return state.run.session.api.list(ref.kind, ref.namespace, name=ref.name).resource_version
    except ApiError:
        return None
