"""Seeded faults of the locked-resource operator."""

from __future__ import annotations

import contextlib
import copy
import time
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

from operators.lockedresource.enforcer import MANAGER, Enforcer, Lock, owned_in
from operators.lockedresource.fieldsets import Keys, Member, unit_of, within
from operators.lockedresource.parents import Parents, PlainParents, TemplatedParents
from operators.lockedresource.paths import BadPath, Path, PathSyntax
from operators.runtime import ApiError, Key, Kind, Object, dig, fault

Part = TypeVar("Part", bound=type[Parents] | type[Enforcer] | type[PathSyntax])


def part_fault(name: str) -> Callable[[Part], Part]:
    """Puts a faulty part into the controllers of both kinds."""

    def register(part: Part) -> Part:
        enforcer: type = part
        if issubclass(part, PathSyntax):
            enforcer = type(part.__name__, (Enforcer,), {"syntax": part()})
        for original in (PlainParents, TemplatedParents):
            if issubclass(part, Parents):
                fault(name)(type(original.__name__, (part, original), {}))
            else:
                fault(name)(type(original.__name__, (original,), {"enforcer": enforcer}))
        return part

    return register


@part_fault("no-force")
class NoForce(Enforcer):
    """Applies without forcing conflicts."""

    force = False


@part_fault("no-object-watch")
class NoObjectWatch(Parents):
    """Does not watch the locked objects."""

    def watch_objects(self, kind: Kind) -> None:
        pass


@part_fault("merge-patch")
class MergePatch(Enforcer):
    """Writes by create and merge patch, not by apply."""

    def create(self, lock: Lock) -> None:
        self.client.create(lock.rendered, manager=MANAGER)

    def write(self, desired: Object) -> Object:
        return self.client.patch(desired, desired, manager=MANAGER)


@part_fault("drop-zero-values")
class DropZeroValues(Enforcer):
    """Leaves out fields whose value is zero."""

    def write(self, desired: Object) -> Object:
        return super().write(self._without_zeros(desired))

    def _without_zeros(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {k: self._without_zeros(v) for k, v in value.items() if v not in (0, "0")}


@part_fault("replace-object")
class ReplaceObject(Enforcer):
    """Replaces whole sections, with the fields that others added."""

    def write(self, desired: Object) -> Object:
        super().write(desired)
        content = [key for key in desired if key not in ("apiVersion", "kind", "metadata")]
        patch = [{"op": "add", "path": f"/{key}", "value": desired[key]} for key in content]
        return self.client.patch(desired, patch, manager=MANAGER)


@part_fault("write-every-reconcile")
class WriteEveryReconcile(Enforcer):
    """Changes an annotation on every reconcile."""

    def desired(self, lock: Lock, units: list[Keys]) -> Object:
        desired = super().desired(lock, units)
        desired["metadata"]["annotations"] = {"example.com/enforced-at": str(time.time())}
        return desired


@part_fault("exclude-on-create")
class ExcludeOnCreate(Enforcer):
    """Leaves out excluded fields when it creates the object."""

    def create(self, lock: Lock) -> None:
        self.write(self.desired(lock, self.excluded_keys(lock)))


@part_fault("omit-without-release")
class OmitWithoutRelease(Enforcer):
    """Omits excluded fields without releasing them first."""

    def release(self, live: Object, units: list[Keys]) -> Object:
        return live


@part_fault("widen-from-live")
class WidenFromLive(Enforcer):
    """Takes a map in which it owns nothing for an atomic one that it has released."""

    def units(self, lock: Lock, live: Object) -> list[Keys]:
        owned = owned_in(live)
        units = [unit_of(keys, owned) for keys in self.excluded_keys(lock)]
        return [u[:-1] if len(u) > 1 and not within(owned, u[:-1]) else u for u in units]


@part_fault("no-atomic-widening")
class NoAtomicWidening(Enforcer):
    """Does not widen an exclusion to the atomic map around it."""

    def ownership_of_all(self, lock: Lock, live: Object) -> set[Member]:
        super().ownership_of_all(lock, live)
        return set()


@part_fault("forget-atomic-on-restart")
class ForgetAtomicOnRestart(Enforcer):
    """Takes what is atomic from the live object, not from the dry run."""

    def ownership_of_all(self, lock: Lock, live: Object) -> set[Member]:
        super().ownership_of_all(lock, live)
        return owned_in(live)


@part_fault("drop-indexed-element")
class DropIndexedElement(Enforcer):
    """Removes an excluded item from its list."""

    def desired(self, lock: Lock, units: list[Keys]) -> Object:
        desired = super().desired(lock, units)
        for path in map(self.syntax.parse, lock.excluded):
            index = next((step for step in path if isinstance(step, int)), None)
            keys = [str(step) for step in path[: 0 if index is None else path.index(index)]]
            if keys and isinstance(items := dig(lock.rendered, *keys), list):
                rest = [item for position, item in enumerate(items) if position != index]
                dig(desired, *keys[:-1])[keys[-1]] = copy.deepcopy(rest)
        return desired


@part_fault("key-ignores-exclusions")
class KeyIgnoresExclusions(Parents):
    """Ignores a change of the excluded paths alone."""

    def successor(self, old: Lock, new: Lock) -> Lock:
        return old if old.rendered == new.rendered else new


@part_fault("recreate-on-key-change")
class RecreateOnKeyChange(Parents):
    """Deletes the object when its excluded paths change."""

    def successor(self, old: Lock, new: Lock) -> Lock:
        if old.excluded != new.excluded:
            self.client.delete(old.rendered)
        return super().successor(old, new)


@part_fault("unguarded-release")
class UnguardedRelease(Enforcer):
    """Releases fields without a resourceVersion precondition."""

    def release_patch(self, live: Object, entries: list[Object]) -> list[Object]:
        patch = super().release_patch(live, entries)
        return [step for step in patch if step["path"] != "/metadata/resourceVersion"]


@part_fault("ignore-dry-run-error")
class IgnoreDryRunError(Enforcer):
    """Goes on after a failed dry run."""

    def ownership_of_all(self, lock: Lock, live: Object) -> set[Member]:
        with contextlib.suppress(ApiError):
            return super().ownership_of_all(lock, live)
        return set()


@part_fault("split-dotted-key")
class SplitDottedKey(PathSyntax):
    """Splits a quoted key at its dots."""

    def quoted(self, word: str) -> Path:
        return tuple(word.split("."))

    def token(self, word: str) -> Path:
        return self.quoted(word) if "." in word else super().token(word)


@part_fault("numeric-key-as-index")
class NumericKeyAsIndex(PathSyntax):
    """Reads a quoted number as an index."""

    def quoted(self, word: str) -> Path:
        return self.bare(word) if word.isdecimal() else super().quoted(word)


@part_fault("negative-key-rejected")
class NegativeKeyRejected(PathSyntax):
    """Reads a quoted key that begins with a minus as if it had no quotes."""

    def quoted(self, word: str) -> Path:
        return self.bare(word) if word.startswith("-") else super().quoted(word)


@part_fault("lenient-paths")
class LenientPaths(PathSyntax):
    """Ignores a malformed path."""

    def parse(self, text: str) -> Path:
        with contextlib.suppress(BadPath):
            return super().parse(text)
        return ()


@part_fault("fold-by-default")
class FoldByDefault(Enforcer):
    """Folds in a legacy manager that nobody configured."""

    legacy_managers = frozenset({"manager"})


@part_fault("fold-rendered-only")
class FoldRenderedOnly(Enforcer):
    """The apply takes what is rendered; the rest is left without an owner."""

    def kept(self, ours: set[Member], folded: set[Member], units: list[Keys]) -> set[Member]:
        return super().kept(ours, set(), units)


@part_fault("fold-before-excluding")
class FoldWithoutReleasing(Enforcer):
    """Keeps the excluded fields that it folds in."""

    def kept(self, ours: set[Member], folded: set[Member], units: list[Keys]) -> set[Member]:
        return super().kept(ours, set(), units) | folded


@fault("shared-template-state")
class SharedTemplateState(TemplatedParents):
    """Renders a template for the first parent that used it."""

    _first_user: ClassVar[dict[str, Key]] = {}

    def objects_of(self, entry: Object, parent: Object) -> list[Any]:
        first = self._first_user.setdefault(entry["objectTemplate"], Key.of(parent))
        bound = parent | {"metadata": parent["metadata"] | first._asdict()}
        return super().objects_of(entry, bound)


@part_fault("stale-verdict")
class StaleVerdict(Enforcer):
    """Logs its verdict from the version that it read before the release."""

    def log_verdict(self, lock: Lock, read: Object, released: Object, applied: Object) -> None:
        super().log_verdict(lock, read, read, applied)
