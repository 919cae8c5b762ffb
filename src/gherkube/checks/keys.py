"""Checks of the keys of Secrets and ConfigMaps."""

from __future__ import annotations

import base64

from gherkube.checks.mismatch import Check, Mismatch, missing
from gherkube.checks.segments import ABSENT, value_at
from gherkube.errors import InputError
from gherkube.kube.objects import Object


def key_bytes(obj: Object, key: str) -> bytes | None:
    """The decoded value of a Secret's or ConfigMap's key, or None if it has no such key."""
    kind = obj.get("kind")
    if kind not in ("Secret", "ConfigMap"):
        raise InputError(f'Only a Secret or a ConfigMap has keys. For a {kind}, use field "path".')
    for section in ("data", "binaryData"):
        if (value := value_at(obj, (section, key))) is not ABSENT:
            text: str = value or ""
            is_plain = kind == "ConfigMap" and section == "data"
            return text.encode() if is_plain else base64.b64decode(text)
    return None


def key_is(key: str, value: str) -> Check:
    """Check that a Secret's or ConfigMap's key, once decoded, has exactly this value."""

    def check(obj: Object) -> list[Mismatch]:
        found, segments = key_bytes(obj, key), ("data", key)
        if found is None:
            keys = {**(obj.get("data") or {}), **(obj.get("binaryData") or {})}
            return [Mismatch(segments, missing(("data",), keys, (key,)), value, ABSENT)]
        if isinstance(value, str) and found == value.encode():
            return []
        return [Mismatch(segments, expected=value, actual=found.decode(errors="backslashreplace"))]

    return check
