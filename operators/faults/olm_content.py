"""Faults in reading and hashing a set's content."""

from operators.faults.olm_parts import part_fault
from operators.olm import api
from operators.olm.digest import canonical_json
from operators.olm.sources import Phase, Sources
from operators.runtime import Key, Object, labels


@part_fault("no-gunzip")
class NoGunzip(Sources):
    """Does not decompress stored objects."""

    def unpack(self, data: bytes) -> bytes:
        return data


@part_fault("accept-mutable")
class AcceptMutable(Sources):
    """Accepts Secrets that are not immutable."""

    def mutable_secrets(self) -> list[Key]:
        return []


@part_fault("first-secret-only")
class FirstSecretOnly(Sources):
    """Reports only the first mutable Secret."""

    def mutable_secrets(self) -> list[Key]:
        return super().mutable_secrets()[:1]


@part_fault("missing-secret-blocks")
class MissingSecretBlocks(Sources):
    """Blocks on content that it should retry."""

    def resolve(self) -> list[Phase]:
        try:
            return super().resolve()
        except api.Retrying as error:
            raise api.Blocked(str(error)) from error


@part_fault("hash-after-mutation")
class HashAfterMutation(Sources):
    """Hashes objects after adding its own label."""

    def digest(self, declared: Object, objects: list[Object]) -> str:
        def marked(obj: Object) -> Object:
            added = {"labels": labels(obj) | {api.MANAGED_BY: api.GROUP}}
            return obj | {"metadata": obj["metadata"] | added}

        return super().digest(declared, [marked(obj) for obj in objects])


@part_fault("digest-first-object-only")
class DigestFirstObjectOnly(Sources):
    """Hashes only a phase's first object."""

    def digest(self, declared: Object, objects: list[Object]) -> str:
        return super().digest(declared, objects[:1])


@part_fault("hash-secret-bytes")
class HashSecretBytes(Sources):
    """Hashes the stored bytes, not the objects in them."""

    def digest(self, declared: Object, objects: list[Object]) -> str:
        raw = [
            entry.get("object") or {"bytes": self.stored_bytes(entry["ref"]).hex()}
            for entry in declared["objects"]
        ]
        return super().digest(declared, raw)


@part_fault("new-digest-format")
class NewDigestFormat(Sources):
    """Hashes in a way that is sound, but not that of the previous release."""

    def digest(self, declared: Object, objects: list[Object]) -> str:
        return super().digest(declared, [{"format": 2}, *objects])


@part_fault("digest-ignores-order")
class DigestIgnoresOrder(Sources):
    """Sorts a phase's objects before it hashes them."""

    def digest(self, declared: Object, objects: list[Object]) -> str:
        return super().digest(declared, sorted(objects, key=canonical_json))
