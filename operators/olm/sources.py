"""From a set's phases to their objects, inline or in Secrets, and their digests."""

import base64
import gzip
import io
import json
import zlib
from collections.abc import Callable
from typing import NamedTuple

from operators.olm.api import SECRET, Blocked, Retrying
from operators.olm.digest import phase_digest
from operators.runtime import ApiError, Key, Object

GZIP_MAGIC = b"\x1f\x8b"
LARGEST_OBJECT = 10 * 2**20


class Member(NamedTuple):
    """One object of a phase, with its collision protection."""

    obj: Object
    collision_protection: str


class Phase(NamedTuple):
    """A phase with its objects loaded, and their digest."""

    name: str
    members: list[Member]
    digest: str


class Sources:
    """Serves one pass. Each Secret is read once, so what was checked is what gets applied."""

    def __init__(self, object_set: Object, find_secret: Callable[[Key], Object | None]) -> None:
        self.object_set = object_set
        self.declared: list[Object] = object_set["spec"].get("phases", [])
        self.secrets: dict[Key, Object | None] = {}
        for phase in self.declared:
            for entry in phase["objects"]:
                if "ref" in entry and (key := _secret_of(entry["ref"])) not in self.secrets:
                    try:
                        self.secrets[key] = find_secret(key)
                    except ApiError as error:
                        failure = Blocked if error.code == 400 else Retrying
                        raise failure(f"getting Secret {_shown(key)}: {error}") from error

    def resolve(self) -> list[Phase]:
        if mutable := self.mutable_secrets():
            raise Blocked(
                "the following secrets are not immutable (referenced secrets must have "
                f"immutable set to true): {', '.join(map(_shown, mutable))}"
            )
        return [self.phase(declared) for declared in self.declared]

    def mutable_secrets(self) -> list[Key]:
        found = self.secrets.items()
        return [key for key, secret in found if secret and not secret.get("immutable")]

    def phase(self, declared: Object) -> Phase:
        try:
            objects = [e.get("object") or self.stored_object(e["ref"]) for e in declared["objects"]]
        except Retrying as error:
            raise Retrying(f'resolving ref in phase "{declared["name"]}": {error}') from error
        inherited = declared.get(
            "collisionProtection", self.object_set["spec"]["collisionProtection"]
        )
        members = [
            Member(obj, entry.get("collisionProtection", inherited))
            for obj, entry in zip(objects, declared["objects"], strict=True)
        ]
        return Phase(declared["name"], members, self.digest(declared, objects))

    def digest(self, declared: Object, objects: list[Object]) -> str:
        return phase_digest(declared["name"], objects)

    def stored_object(self, ref: Object) -> Object:
        try:
            # Go reads every number of an untyped document as a float.
            obj = json.loads(self.unpack(self.stored_bytes(ref)), parse_int=float)
            if not isinstance(obj, dict):
                raise ValueError("it is not a JSON object")
        except (ValueError, OSError, EOFError, zlib.error) as error:
            where = f'key "{ref["key"]}" in Secret {_shown(_secret_of(ref))}'
            raise Retrying(f"unmarshaling object from {where}: {error}") from error
        return obj

    def stored_bytes(self, ref: Object) -> bytes:
        key = _secret_of(ref)
        if (secret := self.secrets[key]) is None:
            raise Retrying(f'getting {SECRET.name} {_shown(key)}: secrets "{key.name}" not found')
        if ref["key"] not in secret.get("data", {}):
            raise Retrying(f'key "{ref["key"]}" not found in Secret {_shown(key)}')
        return base64.b64decode(secret["data"][ref["key"]])

    def unpack(self, data: bytes) -> bytes:
        if not data.startswith(GZIP_MAGIC):
            return data
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_OBJECT + 1)
        if len(data) > LARGEST_OBJECT:
            raise ValueError(f"it unpacks to more than {LARGEST_OBJECT} bytes")
        return data


def _secret_of(ref: Object) -> Key:
    return Key(ref["name"], ref.get("namespace", ""))


def _shown(key: Key) -> str:
    return f"{key.namespace}/{key.name}"
