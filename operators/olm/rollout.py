"""Writing and removing a set's objects, as the set's ServiceAccount."""

import json
import os
from contextlib import suppress

from operators.olm import api
from operators.olm.api import Retrying
from operators.olm.digest import canonical_json
from operators.olm.probes import probe_failures
from operators.olm.sources import Member, Phase
from operators.runtime import (
    ApiError,
    Client,
    Key,
    Kind,
    Object,
    UnknownKind,
    annotations,
    controller_of,
    labels,
    owner_reference,
)

COLLISION_RETRY_SECONDS = 10
TEARDOWN_RETRY_SECONDS = 5
STALE_READ_ATTEMPTS = 5
FORBIDDEN_METADATA = ("finalizers", "ownerReferences", "resourceVersion", "uid")


class Collision(Exception):
    """The object exists, and is not this set's to take."""


class Rollout:
    """Serves one pass. `siblings` are the other active revisions of the same owner."""

    def __init__(self, client: Client, object_set: Object, siblings: list[Object]) -> None:
        notes = annotations(object_set)
        if not (notes.get(api.ACCOUNT_NAME) and notes.get(api.ACCOUNT_NAMESPACE)):
            raise Retrying(f'revision "{Key.of(object_set)}" is missing required annotations')
        account = f"system:serviceaccount:{notes[api.ACCOUNT_NAMESPACE]}:{notes[api.ACCOUNT_NAME]}"
        self.client = client.as_user(account)
        self.object_set = object_set
        self.uid: str = object_set["metadata"]["uid"]
        self.revision: int = object_set["spec"]["revision"]
        self.sibling_revisions = {s["metadata"]["uid"]: s["spec"]["revision"] for s in siblings}

    def apply_phase(self, index: int, phase: Phase) -> str | None:
        """Gives the first probe failure, if there is one."""
        collisions, failures = [], []
        for member in phase.members:
            try:
                live = self.apply_member(member)
            except Collision as collision:
                collisions.append(f"{describe(member.obj)}: {collision}")
                continue
            if details := self.probe(live):
                failures.append(f"{describe(live)}: {' and '.join(details)}")
        if collisions:
            message = "\n".join([f"revision object collisions in phase {index}", *collisions])
            raise Retrying(message, COLLISION_RETRY_SECONDS)
        return failures[0] if failures else None

    def probe(self, live: Object) -> list[str]:
        return probe_failures(self.object_set["spec"].get("progressionProbes", []), live)

    def apply_member(self, member: Member) -> Object:
        for _ in range(STALE_READ_ATTEMPTS - 1):
            try:
                return self._read_and_write(member)
            except ApiError as error:
                if error.code != 409:
                    raise
        return self._read_and_write(member)

    def _read_and_write(self, member: Member) -> Object:
        live = self.find(member.obj)
        if live is None:
            return self.write(self.desired(member.obj, None), None)
        owner = controller_of(live)
        if owner and self.sibling_revisions.get(owner["uid"], 0) > self.revision:
            return live
        self.claim(live, member.collision_protection)
        return self.write(self.desired(member.obj, live), live)

    def claim(self, live: Object, protection: str) -> None:
        """Raises Collision unless this set may write to the existing object."""
        owner = controller_of(live)
        if owner is None:
            if protection == "Prevent" or api.REVISION in annotations(live):
                raise Collision("it exists and has no controller")
        elif owner["uid"] in self.sibling_revisions:
            if self.sibling_revisions[owner["uid"]] == self.revision:
                raise Collision(f"{owner['name']} has the same revision and controls it")
        elif owner["uid"] != self.uid and protection != "None":
            raise Collision(f"it is controlled by {owner['kind']} {owner['name']}")

    def desired(self, declared: Object, live: Object | None) -> Object:
        obj: Object = json.loads(canonical_json(declared))  # a copy, with 2.0 as 2
        metadata = obj["metadata"]
        metadata["labels"] = labels(obj) | {
            api.MANAGED_BY: api.GROUP,
            api.OWNER_NAME: labels(self.object_set).get(api.OWNER_NAME, ""),
        }
        if os.environ.get("RELEASE") == "previous":  # which gives an upgrade something to change
            del metadata["labels"][api.OWNER_NAME]
        metadata["annotations"] = annotations(obj) | {api.REVISION: str(self.revision)}
        former = [owner | {"controller": False} for owner in self._other_owners(live)]
        metadata["ownerReferences"] = [*former, owner_reference(self.object_set)]
        if live:  # ownership was checked only for the version that was read
            metadata["resourceVersion"] = live["metadata"]["resourceVersion"]
        return obj

    def write(self, desired: Object, live: Object | None) -> Object:
        return self.client.apply(desired, manager=api.FIELD_MANAGER)

    def tear_down(self, phases: list[Phase]) -> None:
        """Last phase first. Raises Retrying while an object lingers."""
        for phase in reversed(phases):
            lingering = [member for member in phase.members if not self._release(member.obj)]
            if lingering:
                message = "removing revision resources that are not owned by another revision"
                raise Retrying(message, TEARDOWN_RETRY_SECONDS)

    def find(self, obj: Object) -> Object | None:
        return self.client.find(Kind.of(obj), *Key.of(obj))

    def _release(self, declared: Object) -> bool:
        live = None
        with suppress(UnknownKind):
            live = self.find(declared)
        if live is None:
            return True
        if (controller_of(live) or {}).get("uid") == self.uid:
            self.client.delete(live)
            return self.find(live) is None
        others = self._other_owners(live)
        if others != live["metadata"].get("ownerReferences", []):
            version = live["metadata"]["resourceVersion"]
            patch = {"metadata": {"ownerReferences": others, "resourceVersion": version}}
            self.client.patch(live, patch)
        return True

    def _other_owners(self, live: Object | None) -> list[Object]:
        owners = live["metadata"].get("ownerReferences", []) if live else []
        return [owner for owner in owners if owner["uid"] != self.uid]


def validate(phases: list[Phase]) -> None:
    problems, seen = [], set()
    for obj in (member.obj for phase in phases for member in phase.members):
        kind, key = Kind.of(obj), Key.of(obj)
        if not (kind.api_version and kind.name and key.name):
            problems.append(f"{describe(obj)}: apiVersion, kind and metadata.name are required")
            continue
        if (kind.group, kind.name, key) in seen:
            problems.append(f"{describe(obj)}: duplicate object found in phases")
        seen.add((kind.group, kind.name, key))
        forbidden = [field for field in FORBIDDEN_METADATA if obj["metadata"].get(field)]
        problems += [f"{describe(obj)}: metadata.{field}: Forbidden" for field in forbidden]
    if problems:
        raise Retrying(f"revision validation error: {'; '.join(problems)}", COLLISION_RETRY_SECONDS)


def describe(obj: Object) -> str:
    kind, key = Kind.of(obj), Key.of(obj)
    return f"Object {kind.name}.{kind.api_version} {key.namespace}/{key.name}"
