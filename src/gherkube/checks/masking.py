"""Keeps the values of Secrets, tokens and keys out of everything that is shown or stored."""

from __future__ import annotations

import base64
import binascii
import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

from gherkube.checks.mismatch import ABSENT, show_value
from gherkube.checks.paths import Segments
from gherkube.kube.objects import Object

SHORTEST_IN_TEXT = 4
"""A shorter value is masked where it stands in a Secret, but not sought in other text."""
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SECRET_PATHS: list[Segments] = [
    ("data",),
    ("stringData",),
    ("metadata", "annotations", _LAST_APPLIED),
]
_CREDENTIALS = re.compile(
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
    re.DOTALL,
)


class Masker:
    def __init__(self, *, reveal: bool = False) -> None:
        self._reveal = reveal
        self._masks: dict[str, str] = {}

    @property
    def known(self) -> dict[str, str]:
        """Each text that is masked, and its mask. As secret as the values themselves."""
        return self._masks

    def learn(self, obj: Object) -> None:
        """Mask this object's values from now on, if it is a Secret."""
        if obj.get("kind") != "Secret":
            return
        for section in ("data", "stringData"):
            values = obj.get(section)
            for value in values.values() if isinstance(values, dict) else ():
                self.learn_value(value, encoded=section == "data")

    def learn_value(self, value: object, *, encoded: bool = False) -> None:
        if value is None or value is ABSENT:
            return
        plain = _decoded(str(value)) if encoded else str(value).encode(errors="replace")
        text = plain.decode(errors="replace")
        if len(plain) < SHORTEST_IN_TEXT:
            return
        forms = {str(value), text, text.strip(), base64.b64encode(plain).decode()}
        forms |= {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]}
        # A doc string or log shows a value of several lines with other indentation.
        forms |= {line.strip() for line in text.splitlines() if len(line.strip()) >= 8}
        for form in forms:
            if len(form) >= SHORTEST_IN_TEXT:
                self._masks.setdefault(form, _mask(plain))

    def text(self, text: str) -> str:
        if self._reveal:
            return text
        text = _CREDENTIALS.sub(lambda found: _mask(found[0].encode()), text)
        if present := sorted((form for form in self._masks if form in text), key=len, reverse=True):
            pattern = "|".join([r"<secret: \d+ bytes, sha256 \w+>", *map(re.escape, present)])
            text = re.sub(pattern, lambda found: self._masks.get(found[0], found[0]), text)
        return text

    def value(self, kind: str, path: Segments, value: Any) -> Any:
        """A copy of a part of an object, fit to be shown."""
        if self._reveal or value is ABSENT:
            return value
        if isinstance(value, dict):
            if value.get("kind") == "Secret" and "metadata" in value:
                kind, path = "Secret", ()
            return {key: self.value(kind, (*path, key), item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.value(kind, (*path, index), item) for index, item in enumerate(value)]
        if kind == "Secret" and any(path[: len(secret)] == secret for secret in _SECRET_PATHS):
            if value is None:
                return None
            text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
            known = self._masks.get(text)
            return known or _mask(_decoded(text) if path[0] == "data" else text.encode())
        return self.text(value) if isinstance(value, str) else value

    def shower(self, obj: Object) -> Callable[[Segments, Any], str]:
        """Renders parts of one object, for `Mismatch.render`."""
        self.learn(obj)
        return lambda path, value: show_value(self.value(obj.get("kind", ""), path, value))


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except (binascii.Error, ValueError):
        return text.encode(errors="replace")


def _mask(plain: bytes) -> str:
    return f"<secret: {len(plain)} bytes, sha256 {hashlib.sha256(plain).hexdigest()[:8]}>"
