"""A phase's digest: SHA-256 of its name and objects, in the JSON that Go would write."""

import hashlib
import json
from decimal import Decimal
from typing import Any

from operators.runtime import Object

_HTML_SAFE = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


def phase_digest(name: str, objects: list[Object]) -> str:
    text = canonical_json({"name": name, "objects": objects})
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def canonical_json(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{canonical_json(key)}:{canonical_json(value[key])}" for key in sorted(value))
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list):
        return f"[{','.join(map(canonical_json, value))}]"
    if isinstance(value, float):
        shortest = Decimal(repr(value)).normalize()
        return format(shortest, "f" if value == 0 or 1e-6 <= abs(value) < 1e21 else "e")
    return json.dumps(value, ensure_ascii=False).translate(_HTML_SAFE)
