"""The ClusterObjectSet controller: verify the content, then roll it out phase by phase."""

import time
from datetime import datetime
from typing import ClassVar

from operators.olm import api
from operators.olm.api import Blocked, Retrying
from operators.olm.rollout import Rollout, validate
from operators.olm.sources import Phase, Sources
from operators.runtime import (
    ApiError,
    Controller,
    Key,
    Kind,
    NotSynced,
    Object,
    annotations,
    dig,
    find_condition,
    is_terminating,
    labels,
    set_condition,
)


class ObjectSets(Controller):
    """Reconciles ClusterObjectSets."""

    kind = api.OBJECT_SET
    expected_errors = (Retrying, NotSynced)
    sources: ClassVar[type[Sources]] = Sources
    rollout: ClassVar[type[Rollout]] = Rollout

    def reconcile(self, obj: Object) -> float | None:
        if is_terminating(obj):
            self.finalize(obj)
            return None
        with self.saving_status(obj):
            try:
                self.advance(obj)
            except Blocked as block:
                self.report_blocked(obj, str(block))
                return None
            except (Retrying, ApiError, NotSynced) as error:
                if isinstance(error, ApiError) and error.code == 409:
                    raise
                self.report_retrying(obj, str(error))
                if isinstance(error, Retrying) and error.delay:
                    return error.delay
                raise
        if is_archived(obj):  # only now that the status says so
            self.remove_finalizer(obj, api.TEARDOWN)
            return None
        remaining = _until_deadline(obj)
        return remaining if remaining and remaining > 0 else None

    def finalize(self, obj: Object) -> None:
        """The garbage collector removes the objects."""
        self.remove_finalizer(obj, api.TEARDOWN)

    def advance(self, obj: Object) -> None:
        phases = self.resolve(obj)
        if stored := self.stored_digests(obj):
            self.verify(obj, stored, phases)
        elif phases:
            self.record_digests(obj, phases)
        if is_archived(obj):
            self.archive(obj, phases)
        else:
            self.roll_out(obj, phases)

    def resolve(self, obj: Object) -> list[Phase]:
        return self.sources(obj, lambda key: self.client.find(api.SECRET, *key)).resolve()

    def stored_digests(self, obj: Object) -> dict[str, str]:
        return {p["name"]: p["digest"] for p in dig(obj, "status", "observedPhases") or []}

    def record_digests(self, obj: Object, phases: list[Phase]) -> None:
        """Saved at once, so that no content is ever applied before it is pinned."""
        observed = [{"name": phase.name, "digest": phase.digest} for phase in phases]
        obj.setdefault("status", {})["observedPhases"] = observed
        self.save_status(obj)

    def verify(self, obj: Object, stored: dict[str, str], phases: list[Phase]) -> None:
        self.verify_count(stored, phases)
        if changed := self.changed_phases(stored, phases):
            clauses = "; ".join(
                f'phase "{phase.name}" (expected digest {stored[phase.name]}, got {phase.digest})'
                for phase in changed
            )
            raise Blocked(
                f"resolved content of {len(changed)} phase(s) has changed: {clauses}; a referenced "
                "object source may have been deleted and recreated with different content"
            )

    def verify_count(self, stored: dict[str, str], phases: list[Phase]) -> None:
        if len(stored) != len(phases):
            raise Blocked(
                f"number of phases has changed (expected {len(stored)} phases, got {len(phases)})"
            )

    def changed_phases(self, stored: dict[str, str], phases: list[Phase]) -> list[Phase]:
        return [phase for phase in phases if stored.get(phase.name, phase.digest) != phase.digest]

    def archive(self, obj: Object, phases: list[Phase]) -> None:
        self.rollout(self.client, obj, []).tear_down(phases)
        set_condition(obj, "Progressing", False, "Archived", "revision is archived")
        set_condition(obj, "Available", "Unknown", "Archived", "revision is archived")

    def roll_out(self, obj: Object, phases: list[Phase]) -> None:
        siblings = self.siblings(obj)
        rollout = self.rollout(self.client, obj, siblings)
        self.add_finalizer(obj, api.TEARDOWN)
        validate(phases)
        version = annotations(obj).get(api.BUNDLE_VERSION, "")
        for index, phase in enumerate(phases):
            for member in phase.members:
                self.watch_managed(Kind.of(member.obj))
            if failure := rollout.apply_phase(index, phase):
                self.report_progress(obj, "RollingOut", f"Revision {version} is rolling out.")
                set_condition(obj, "Available", False, "ProbeFailure", failure)
                return
        for sibling in siblings:
            if sibling["spec"]["revision"] < obj["spec"]["revision"]:
                self.client.patch(sibling, {"spec": {"lifecycleState": "Archived"}})
        set_condition(obj, "Progressing", True, "Succeeded", f"Revision {version} has rolled out.")
        available = "Objects are available and pass all probes."
        set_condition(obj, "Available", True, "ProbesSucceeded", available)
        set_condition(obj, "Succeeded", True, "Succeeded", "Revision succeeded rolling out.")

    def watch_managed(self, kind: Kind) -> None:
        self.client.resource(kind)  # an unknown kind fails here, not by a cache's time-out
        self.watch(kind, self.owners, selector=f"{api.MANAGED_BY}={api.GROUP}")

    def siblings(self, obj: Object) -> list[Object]:
        if (owner := labels(obj).get(api.OWNER_NAME)) is None:
            return []
        return [
            other
            for other in self.client.list(self.kind, selector=f"{api.OWNER_NAME}={owner}")
            if Key.of(other) != Key.of(obj) and not is_archived(other) and not is_terminating(other)
        ]

    def report_blocked(self, obj: Object, message: str) -> None:
        self.log.warning("%s is blocked: %s", Key.of(obj), message)
        set_condition(obj, "Progressing", False, "Blocked", message)

    def report_retrying(self, obj: Object, message: str) -> None:
        self.report_progress(obj, "Retrying", message)
        if find_condition(obj, "Available"):
            set_condition(obj, "Available", "Unknown", "Reconciling", message)

    def report_progress(self, obj: Object, reason: str, message: str) -> None:
        remaining = _until_deadline(obj)
        if remaining is None or remaining > 0:
            set_condition(obj, "Progressing", True, reason, message)
            return
        minutes = obj["spec"]["progressDeadlineMinutes"]
        message = f"Revision has not rolled out for {minutes} minute(s). Last status: {message}"
        set_condition(obj, "Progressing", False, "ProgressDeadlineExceeded", message)


def is_archived(obj: Object) -> bool:
    return bool(obj["spec"]["lifecycleState"] == "Archived")


def has_succeeded(obj: Object) -> bool:
    return (find_condition(obj, "Succeeded") or {}).get("status") == "True"


def _until_deadline(obj: Object) -> float | None:
    minutes: int | None = obj["spec"].get("progressDeadlineMinutes")
    if not minutes or has_succeeded(obj) or is_archived(obj):
        return None
    created = datetime.fromisoformat(obj["metadata"]["creationTimestamp"]).timestamp()
    return created + 60 * minutes - time.time()
