"""Keeps one object as it was rendered, by server-side apply."""

from __future__ import annotations

import copy
import itertools
import logging
import os
from dataclasses import dataclass, field

from operators.lockedresource.fieldsets import Keys, Member, members_of, tree_of, unit_of, within
from operators.lockedresource.paths import PathSyntax
from operators.runtime import Client, Key, Kind, Object, is_terminating

log = logging.getLogger(__name__)

MANAGER = "lockedresourcecontroller"
NAMESPACE = Kind("v1", "Namespace")


@dataclass
class Lock:
    """One rendering of one object, with what has been learned about it."""

    rendered: Object
    excluded: frozenset[str]
    units: list[Keys] | None = field(default=None, compare=False)
    conditions: list[Object] = field(default_factory=list, compare=False)

    @property
    def name(self) -> str:
        return status_key(self.rendered)


class Enforcer:
    """Applies one locked object, leaving its excluded paths to others."""

    syntax = PathSyntax()
    force = True
    legacy_managers = frozenset(os.environ.get("LEGACY_FIELD_MANAGERS", "").split(",")) - {""}
    """Managers whose Update entries are folded into ours."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def enforce(self, lock: Lock) -> None:
        live = self.client.find(Kind.of(lock.rendered), *Key.of(lock.rendered))
        if live is None:
            if not self._is_namespace_going(Key.of(lock.rendered).namespace):
                self.create(lock)
            return
        units = self.units(lock, live)
        released = self.release(live, units)
        desired = self.desired(lock, units)
        # Were it deleted just now, this apply would recreate it without the excluded fields.
        desired["metadata"]["uid"] = live["metadata"]["uid"]
        self.log_verdict(lock, live, released, self.write(desired))

    def create(self, lock: Lock) -> None:
        self.write(lock.rendered)

    def write(self, desired: Object) -> Object:
        return self.client.apply(desired, manager=MANAGER, force=self.force)

    def units(self, lock: Lock, live: Object) -> list[Keys]:
        """Learned once per rendering: live ownership forgets what has been released."""
        if lock.units is None:
            paths = self.excluded_keys(lock)
            owned = self.ownership_of_all(lock, live)
            lock.units = [unit_of(keys, owned) for keys in paths]
        return lock.units

    def excluded_keys(self, lock: Lock) -> list[Keys]:
        """An index ends a path at its list."""
        paths = map(self.syntax.parse, sorted(lock.excluded))
        cut = (itertools.takewhile(lambda step: isinstance(step, str), path) for path in paths)
        return [keys for steps in cut if (keys := tuple(map(str, steps)))]

    def ownership_of_all(self, lock: Lock, live: Object) -> set[Member]:
        """What we would own after applying the whole rendering."""
        return owned_in(self.client.apply(lock.rendered, manager=MANAGER, dry_run=True))

    def release(self, live: Object, units: list[Keys]) -> Object:
        """Stops owning the units, since the server deletes what its owner stops sending."""
        entries: list[Object] = live["metadata"].get("managedFields", [])
        ours, legacy = list(filter(is_ours, entries)), list(filter(self.is_legacy, entries))
        kept = self.kept(members_of(ours), members_of(legacy), units)
        if not legacy and kept == members_of(ours):
            return live
        entry = (ours or legacy)[0] | {
            "manager": MANAGER,
            "operation": "Apply",
            "fieldsV1": tree_of(kept),
        }
        others = [other for other in entries if other not in ours + legacy]
        return self.client.patch(live, self.release_patch(live, [entry, *others]))

    def is_legacy(self, entry: Object) -> bool:
        is_update = entry["operation"] == "Update" and not entry.get("subresource")
        return is_update and entry.get("manager") in self.legacy_managers

    def kept(self, ours: set[Member], folded: set[Member], units: list[Keys]) -> set[Member]:
        owned = ours | folded
        return owned.difference(*(within(owned, unit) for unit in units))

    def release_patch(self, live: Object, entries: list[Object]) -> list[Object]:
        """The version makes it fail if it would overwrite another writer's entry."""
        values = {"managedFields": entries, "resourceVersion": _version(live)}
        return [{"op": "replace", "path": f"/metadata/{k}", "value": v} for k, v in values.items()]

    def desired(self, lock: Lock, units: list[Keys]) -> Object:
        desired = copy.deepcopy(lock.rendered)
        for unit in units:
            _remove(desired, unit)
        identity = Kind.of(lock.rendered).new(*Key.of(lock.rendered))
        return desired | identity | {"metadata": desired.get("metadata", {}) | identity["metadata"]}

    def log_verdict(self, lock: Lock, read: Object, released: Object, applied: Object) -> None:
        verdict = "equal" if _version(applied) == _version(released) else "NOT equal"
        log.debug("%s: resources are %s", lock.name, verdict)

    def _is_namespace_going(self, name: str) -> bool:
        return bool(name) and is_terminating(self.client.find(NAMESPACE, name) or {})


def _remove(obj: Object, keys: Keys) -> None:
    """Also the maps that this empties: applying `{}` would own all that is in them."""
    if len(keys) == 1:
        obj.pop(keys[0], None)
    elif isinstance(child := obj.get(keys[0]), dict) and child:
        _remove(child, keys[1:])
        if not child:
            del obj[keys[0]]


def status_key(obj: Object) -> str:
    kind, key = Kind.of(obj), Key.of(obj)
    return f"{kind.api_version}/{kind.name}/{key.namespace}/{key.name}"


def is_ours(entry: Object) -> bool:
    return (entry.get("manager"), entry["operation"]) == (MANAGER, "Apply")


def owned_in(obj: Object) -> set[Member]:
    return members_of(filter(is_ours, obj["metadata"].get("managedFields", [])))


def _version(obj: Object) -> str:
    return str(obj["metadata"]["resourceVersion"])
