"""Faults in guarding and rolling out a set."""

from operators.faults.olm_parts import part_fault
from operators.olm.api import Blocked
from operators.olm.objectsets import ObjectSets, has_succeeded
from operators.olm.rollout import Rollout
from operators.olm.sources import Phase
from operators.runtime import Kind, Object, fault, find_condition


def _is_blocked(obj: Object) -> bool:
    return (find_condition(obj, "Progressing") or {}).get("reason") == "Blocked"


@fault("record-after-success")
class RecordAfterSuccess(ObjectSets):
    """Records digests only once the rollout has succeeded."""

    def record_digests(self, obj: Object, phases: list[Phase]) -> None:
        self.roll_out(obj, phases)
        if has_succeeded(obj):
            super().record_digests(obj, phases)


@fault("digest-after-succeeded")
class DigestAfterSucceeded(ObjectSets):
    """Saves the rollout's status before it records the digests."""

    def record_digests(self, obj: Object, phases: list[Phase]) -> None:
        self.roll_out(obj, phases)
        self.save_status(obj)
        super().record_digests(obj, phases)


@fault("skip-digest-check")
class SkipDigestCheck(ObjectSets):
    """Never compares digests."""

    def changed_phases(self, stored: dict[str, str], phases: list[Phase]) -> list[Phase]:
        return []


@fault("first-phase-only")
class FirstPhaseOnly(ObjectSets):
    """Compares only the first phase's digest."""

    def changed_phases(self, stored: dict[str, str], phases: list[Phase]) -> list[Phase]:
        return super().changed_phases(stored, phases[:1])


@fault("ignore-phase-count")
class IgnorePhaseCount(ObjectSets):
    """Does not notice that the number of phases changed."""

    def verify_count(self, stored: dict[str, str], phases: list[Phase]) -> None:
        pass


@fault("apply-before-check")
class ApplyBeforeCheck(ObjectSets):
    """Rolls out content before it verifies it."""

    def verify(self, obj: Object, stored: dict[str, str], phases: list[Phase]) -> None:
        self.roll_out(obj, phases)
        super().verify(obj, stored, phases)


@fault("overwrite-digest")
class OverwriteDigest(ObjectSets):
    """Replaces the stored digests when they differ."""

    def verify(self, obj: Object, stored: dict[str, str], phases: list[Phase]) -> None:
        try:
            super().verify(obj, stored, phases)
        except Blocked:
            del obj["status"]["observedPhases"]  # the schema refuses an edit, but not a removal
            self.save_status(obj)
            self.record_digests(obj, phases)
            raise


@fault("blocked-is-terminal")
class BlockedIsTerminal(ObjectSets):
    """Never looks at a blocked set again."""

    def advance(self, obj: Object) -> None:
        if not _is_blocked(obj):
            super().advance(obj)


@fault("blocked-keeps-finalizer")
class BlockedKeepsFinalizer(ObjectSets):
    """Does not finalize a blocked set."""

    def finalize(self, obj: Object) -> None:
        if not _is_blocked(obj):
            super().finalize(obj)


@fault("digests-in-memory")
class DigestsInMemory(ObjectSets):
    """Compares with digests that a restart loses."""

    def setup(self) -> None:
        super().setup()
        self.memory: dict[str, dict[str, str]] = {}

    def stored_digests(self, obj: Object) -> dict[str, str]:
        return self.memory.get(obj["metadata"]["uid"], {})

    def record_digests(self, obj: Object, phases: list[Phase]) -> None:
        if not super().stored_digests(obj):
            super().record_digests(obj, phases)
        self.memory[obj["metadata"]["uid"]] = {phase.name: phase.digest for phase in phases}


@fault("no-object-watch")
class NoObjectWatch(ObjectSets):
    """Does not watch the objects that it manages."""

    def watch_managed(self, kind: Kind) -> None:
        pass


@part_fault("ignore-probes")
class IgnoreProbes(Rollout):
    """Takes every object for available."""

    def probe(self, live: Object) -> list[str]:
        return []


@part_fault("always-adopt")
class AlwaysAdopt(Rollout):
    """Adopts objects whatever their collision protection."""

    def claim(self, live: Object, protection: str) -> None:
        pass
