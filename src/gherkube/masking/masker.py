"""Keeps the values of Secrets, tokens and keys out of everything that is shown or stored."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Any

from gherkube.checks.mismatch import show_value
from gherkube.checks.segments import ABSENT, Segments
from gherkube.kube.objects import Object
from gherkube.masking.encodings import SHORTEST_WORD, decoded, encodings_of
from gherkube.masking.listed import ListedValues
from gherkube.masking.text_search import TextSearch

Pattern = tuple[str, str]
"""A text and its mask. Without a mask it is a name, which is never masked."""

_SECRET_NAME = re.compile("pass|token|secret|key|credential", re.IGNORECASE)
_QUOTED = re.compile(r"""(?<=["'])[^"'\n]+(?=["'])""")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_SECRET_PATHS: list[Segments] = [
    ("data",),
    ("stringData",),
    ("metadata", "annotations", _LAST_APPLIED),
]
_MASK = re.compile(r"(<secret: \d+ bytes, sha256 \w{8}>)")
_CREDENTIALS = re.compile(
    r"eyJ(?<![\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]*"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|\Z)"
    r"|(?P<encoded>LS0tLS1CRUdJTi[\w+/]{30,}=*)"
    r"|Bearer (?P<bearer>[\w.~+/-]{20,}=*)",
    re.DOTALL,
)


class Masker:
    """Learns secret values, and replaces each with its length and digest."""

    def __init__(self, *, reveal: bool = False) -> None:
        self.reveals = reveal
        self.patterns: list[Pattern] = []
        """All that it has learned, in order. As secret as the values themselves."""
        self._secret_sources: list[Callable[[], Iterable[Object]]] = []
        self._masks: dict[str, str] = {}
        self._names = {"default"}
        self._values: set[tuple[str, bool]] = set()
        self._plain: dict[str, str] = {}
        self._search = TextSearch()
        self._listed = ListedValues()
        self.listings: set[str] = set()
        """The digests of the listings of Secrets that it has been given."""

    def copy(self) -> Masker:
        """Return a masker that masks the same, and learns by itself from now on."""
        self.learn_new_secrets()
        other = Masker(reveal=self.reveals)
        other.add_patterns(self.patterns)
        other._listed, other.listings = self._listed.copy(), set(self.listings)
        return other

    @property
    def has_values(self) -> bool:
        return bool(self._masks)

    def learn(self, obj: Object) -> None:
        """Mask a Secret's values from now on, and never any object's name."""
        if isinstance(metadata := obj.get("metadata"), dict):
            self.never_mask(metadata.get("name"), metadata.get("namespace"))
        if obj.get("kind") != "Secret":
            return
        for section in ("data", "stringData"):
            values = obj.get(section)
            for key, value in values.items() if isinstance(values, dict) else ():
                self.learn_value(value, encoded=section == "data", key=key)

    def learn_value(self, value: object, *, encoded: bool = False, key: str = "") -> None:
        """Mask a value from now on, in each form that it may take. `encoded` means base64."""
        if value is None or value is ABSENT or value == "":
            return
        if isinstance(value, dict | list):  # wrong, so the API server will echo it
            for part in value.values() if isinstance(value, dict) else value:
                self.learn_value(part, encoded=encoded)
            return
        written = str(value)
        plain = decoded(written) if encoded else written.encode(errors="replace")
        if key:
            self.never_mask(key)
            if len(plain) < SHORTEST_WORD:  # as the API server echoes a request
                for mark in ('"', '\\"'):
                    start = f"{mark}{key}{mark}:{mark}"
                    pattern = (f"{start}{written}{mark}", f"{start}{_mask(plain)}{mark}")
                    self.add_patterns([pattern])
        if (written, encoded) not in self._values:
            self._values.add((written, encoded))
            mask = _mask(plain)
            self._plain[mask] = plain.decode(errors="replace")
            self.add_patterns((form, mask) for form in encodings_of(plain))

    def learn_listed(self, key: str, value: str) -> None:
        """As `learn_value` for base64, but cheaply: of thousands, hardly any will be in a text."""
        self.never_mask(key)
        if not self._listed.add(value):
            self.learn_value(value, encoded=True, key=key)

    def never_mask(self, *names: object) -> None:
        """Leave names readable even if a Secret has the same value: a failure needs them."""
        self.add_patterns((name, "") for name in names if isinstance(name, str))

    def add_patterns(self, patterns: Iterable[Pattern]) -> None:
        for text, mask in patterns:
            if text in (self._masks if mask else self._names):
                continue
            self.patterns.append((text, mask))
            if mask:
                self._masks[text] = mask
                self._search.add(text)
            else:
                self._names.add(text)

    def add_secret_source(self, source: Callable[[], Iterable[Object]]) -> None:
        """Before masking a text, ask `source` for the Secrets that are new since its last call."""
        self._secret_sources.append(source)

    def learn_new_secrets(self) -> None:
        for source in self._secret_sources:
            for secret in source():
                self.learn(secret)

    def text(self, text: str) -> str:
        """Mask the known values, tokens and private keys in a text."""
        if self.reveals:
            return text
        self.learn_new_secrets()
        for value in self._listed.take_likely_in(text):
            self.learn_value(value, encoded=True)
        parts = _MASK.split(_CREDENTIALS.sub(_masked_credential, text))
        parts[::2] = map(self._without_values, parts[::2])
        return "".join(parts)

    def source_code(self, text: str) -> str:
        """Mask as `text` does, and also each quoted string that is a value, however short."""

        def mask_literal(found: re.Match[str]) -> str:
            is_secret = self._is_value(found[0]) and found[0] not in self._names
            return self.mask_of(found[0]) if is_secret else found[0]

        return _QUOTED.sub(mask_literal, self.text(text))

    def variable(self, name: str, value: str) -> str:
        """Mask a variable's value, however short. Omit it if the name suggests a credential."""
        if is_credential_name(name):  # it may be of a Secret that this process never saw
            return "..."
        self.learn_new_secrets()
        is_secret = self._is_value(value) or self._is_plain(value)
        return self.mask_of(value) if is_secret else self.text(value)

    def mask_of(self, text: str, *, encoded: bool = False) -> str:
        """Return the mask that stands for a value."""
        if self.reveals:
            return text
        return _mask(decoded(text) if encoded else text.encode(errors="replace"))

    def contained(self, fragment: str, masked: str) -> bool:
        """Whether a text contained a fragment before it was masked."""
        unmasked = _MASK.sub(lambda found: self._plain.get(found[0], found[0]), masked)
        return fragment in masked or fragment in unmasked or self.text(fragment) in masked

    def value(self, kind: str, path: Segments, value: Any) -> Any:
        """Return a masked copy of a part of an object."""
        if self.reveals or value is ABSENT:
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
            if isinstance(value, bytes):
                return _mask(value)
            text = str(value)
            # A check of a key hands over the decoded value, under the same path.
            return self.mask_of(text, encoded=path[0] == "data" and not self._is_plain(text))
        return self.text(value) if isinstance(value, str) else value

    def formatter_for(self, obj: Object) -> Callable[[Segments, Any], str]:
        """Return a function that renders parts of one object, for `Mismatch.render`."""
        self.learn(obj)
        return lambda path, value: show_value(self.value(obj.get("kind", ""), path, value))

    def _is_value(self, text: str) -> bool:
        return (text, False) in self._values or (text, True) in self._values

    def _is_plain(self, text: str) -> bool:
        return _mask(text.encode(errors="replace")) in self._plain

    def _without_values(self, text: str) -> str:
        parts, done = [], 0
        for start, end, form in self._search.find(text):
            if end > done and form not in self._names:
                parts += [text[done:start], self._masks[form]]
                done = end
        return "".join([*parts, text[done:]])


def is_credential_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def _masked_credential(found: re.Match[str]) -> str:
    if found["bearer"]:
        return f"Bearer {_mask(found['bearer'].encode())}"
    if found["encoded"] and b"PRIVATE KEY" not in decoded(found[0][:44]):
        return found[0]
    return _mask(found[0].encode(errors="replace"))


def _mask(plain: bytes) -> str:
    return f"<secret: {len(plain)} bytes, sha256 {hashlib.sha256(plain).hexdigest()[:8]}>"
