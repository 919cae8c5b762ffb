"""Keeps the values of Secrets, tokens and keys out of everything that is shown or stored."""

import base64
import binascii
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import quote

from gherkube.checks.mismatch import show_value
from gherkube.checks.segments import ABSENT, Segments
from gherkube.kube.objects import Object
from gherkube.masking.text_search import TextSearch

Pattern = tuple[str, str]
"""A text and its mask. Without a mask it is a name, which is never masked."""

_SHORTEST = 4
_SHORTEST_WORD = 6
_SHORTEST_LINE = 8
_SHORTEST_WITHIN_BASE64 = 12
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
        plain = _decoded(written) if encoded else written.encode(errors="replace")
        if key:
            self.never_mask(key)
            if len(plain) < _SHORTEST_WORD:  # as the API server echoes a request
                for mark in ('"', '\\"'):
                    start = f"{mark}{key}{mark}:{mark}"
                    pattern = (f"{start}{written}{mark}", f"{start}{_mask(plain)}{mark}")
                    self.add_patterns([pattern])
        if (written, encoded) not in self._values:
            self._values.add((written, encoded))
            mask = _mask(plain)
            self._plain[mask] = plain.decode(errors="replace")
            self.add_patterns((form, mask) for form in _forms(plain))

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
        return _mask(_decoded(text) if encoded else text.encode(errors="replace"))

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


def _forms(plain: bytes) -> Iterator[str]:
    """Yield the forms in which a value can appear in other text."""
    if len(encoded := base64.b64encode(plain).decode()) >= _SHORTEST:
        yield encoded
    text = plain.decode(errors="replace")
    if not _is_distinctive(text.strip()):
        return
    yield from (text, text.strip(), quote(text, safe=""), repr(text)[1:-1])
    yield base64.b64encode(plain + b"\n").decode()  # by `echo | base64`
    yield json.dumps(text)[1:-1]
    yield (quoted := json.dumps(text, ensure_ascii=False)[1:-1])
    yield re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", quoted)  # as Go writes JSON
    for skipped in range(3):
        # Inside a longer base64 text, such as a Basic header, it may begin at any of three offsets.
        inner = base64.b64encode(plain[skipped:][: (len(plain) - skipped) // 3 * 3]).decode()
        if len(inner) >= _SHORTEST_WITHIN_BASE64:
            yield inner
    # A doc string or log shows a value of several lines with other indentation.
    for line in map(str.strip, text.splitlines()):
        setting, _, value = line.rpartition(": ")
        is_frame = line.endswith(":") or setting in ("apiVersion", "kind", "name", "namespace")
        if len(line) >= _SHORTEST_LINE and _is_distinctive(value) and not is_frame:
            yield line


def _is_distinctive(text: str) -> bool:
    """Whether a text is unlikely to appear by coincidence, as "true", "admin" or "5432" would."""
    return len(text) >= (_SHORTEST_WORD if text.isalpha() or text.isdigit() else _SHORTEST)


def _masked_credential(found: re.Match[str]) -> str:
    if found["bearer"]:
        return f"Bearer {_mask(found['bearer'].encode())}"
    if found["encoded"] and b"PRIVATE KEY" not in _decoded(found[0][:44]):
        return found[0]
    return _mask(found[0].encode(errors="replace"))


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text.replace("\n", ""), validate=True)
    except (binascii.Error, ValueError):
        return text.encode(errors="replace")


def _mask(plain: bytes) -> str:
    return f"<secret: {len(plain)} bytes, sha256 {hashlib.sha256(plain).hexdigest()[:8]}>"
