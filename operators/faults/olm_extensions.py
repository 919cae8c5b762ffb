"""Faults that cost users their edits to an extension's objects, or misreport its status."""

from operators.faults.olm_parts import part_fault
from operators.olm import api
from operators.olm.extensions import Extensions
from operators.olm.rollout import Rollout
from operators.runtime import Object, annotations, dig, fault, labels

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
KUBERNETES_OWN = {"deployment.kubernetes.io/revision"}


def _additions(desired: Object, live: Object) -> dict[str, dict[str, str]]:
    """The labels and annotations that users added."""
    return {
        read.__name__: {
            key: value
            for key, value in read(live).items()
            if key not in read(desired) and key not in KUBERNETES_OWN
        }
        for read in (labels, annotations)
    }


def _removal(additions: dict[str, dict[str, str]]) -> Object:
    return {"metadata": {field: dict.fromkeys(added) for field, added in additions.items()}}


@part_fault("replace-metadata")
class ReplaceMetadata(Rollout):
    """Removes the labels and annotations that users added."""

    def write(self, desired: Object, live: Object | None) -> Object:
        written = super().write(desired, live)
        return self.client.patch(written, _removal(_additions(desired, written)))


@part_fault("flicker")
class Flicker(Rollout):
    """Removes users' labels and annotations, and puts them back at once.

    It acts only on drift, as it would otherwise wake itself for ever.
    """

    def write(self, desired: Object, live: Object | None) -> Object:
        if live is None or labels(desired).items() <= labels(live).items():
            return super().write(desired, live)
        additions = _additions(desired, live)
        self.client.patch(live, _removal(additions))
        restored = self.client.patch(live, {"metadata": additions})
        desired["metadata"]["resourceVersion"] = restored["metadata"]["resourceVersion"]
        return super().write(desired, restored)


@part_fault("revert-restart")
class RevertRestart(Rollout):
    """Undoes `kubectl rollout restart`."""

    def write(self, desired: Object, live: Object | None) -> Object:
        written = super().write(desired, live)
        if RESTARTED_AT not in annotations(dig(written, "spec", "template") or {}):
            return written
        template = {"metadata": {"annotations": {RESTARTED_AT: None}}}
        return self.client.patch(written, {"spec": {"template": template}})


@part_fault("no-force")
class NoForce(Rollout):
    """Applies without forcing conflicts."""

    def write(self, desired: Object, live: Object | None) -> Object:
        return self.client.apply(desired, manager=api.FIELD_MANAGER, force=False)


@part_fault("recreate-on-upgrade")
class RecreateOnUpgrade(Rollout):
    """Deletes and recreates each object for a new revision."""

    def write(self, desired: Object, live: Object | None) -> Object:
        if live and annotations(live).get(api.REVISION) != str(self.revision):
            self.client.delete(live)
            del desired["metadata"]["resourceVersion"]
        return super().write(desired, live)


@part_fault("adopt-wipes-labels")
class AdoptWipesLabels(Rollout):
    """Removes users' labels and annotations from what the previous release made."""

    def write(self, desired: Object, live: Object | None) -> Object:
        written = super().write(desired, live)
        if live is None or api.OWNER_NAME in labels(live):
            return written
        return self.client.patch(written, _removal(_additions(desired, written)))


@part_fault("adopt-restarts")
class AdoptRestarts(Rollout):
    """Rolls each Deployment that the previous release made."""

    def write(self, desired: Object, live: Object | None) -> Object:
        written = super().write(desired, live)
        if live is None or api.OWNER_NAME in labels(live) or live["kind"] != "Deployment":
            return written
        template = {"metadata": {"annotations": {f"{api.GROUP}/migrated": "true"}}}
        return self.client.patch(written, {"spec": {"template": template}})


@fault("stale-observed-generation")
class StaleObservedGeneration(Extensions):
    """Always reports that it has observed generation 1."""

    def save_status(self, obj: Object) -> None:
        for condition in obj["status"]["conditions"]:
            condition["observedGeneration"] = 1
        super().save_status(obj)
