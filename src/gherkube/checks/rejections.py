"""Tells the refusal that a step means from a breakdown whose message happens to hold its text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gherkube.kube.client import ApiError

_DENIAL = re.compile(
    r'admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy .* denied request'
)
_TYPED = "failed to create typed|error decoding|cannot be handled as|strict decoding"


@dataclass(frozen=True)
class Breakdown:
    """A way in which a write fails before any policy has judged it."""

    what: str
    sign: str
    """Matches the server's message, which ends in `(HTTP status)`."""
    words: str
    """Matches a fragment that asks for just this."""
    example: str

    def is_asked_by(self, fragment: str) -> bool:
        return bool(re.search(self.words, " ".join(fragment.split()), re.IGNORECASE))


FORBIDDEN = Breakdown(
    "is denied by RBAC",
    r'forbidden: User ".*" cannot ',
    r"forbidden|cannot|\buser\b|403",
    "forbidden",
)
CONFLICT = Breakdown(
    "meets a conflict", r"\(HTTP 409\)$", "conflict|already exists|been modified|409", "conflict"
)
_BROKEN_POLICY = Breakdown(
    "meets a policy that cannot be evaluated",
    "ValidatingAdmissionPolicy .* denied request: "
    "(expression .* resulted in error|compilation error|failed to configure)",
    "resulted in|no such|compilation|failed to configure|no params",
    "resulted in error",
)
UNANSWERED = Breakdown(
    "meets a webhook that does not answer",
    "failed calling webhook",
    "failed calling|failed to call|internal error|deadline|time ?out|timed out|dial tcp"
    r"|connection re|no endpoints|not found|x509|tls:|\bEOF\b|HTTP 5",
    "failed calling webhook",
)
_BREAKDOWNS = (
    UNANSWERED,
    Breakdown(
        "has a field that its kind lacks",
        f"({_TYPED}).*(field not declared in schema|unknown field)",
        "unknown field|not declared|strict decoding",
        "field not declared in schema",
    ),
    Breakdown(
        "cannot be decoded",
        _TYPED,
        rf"{_TYPED}|typed patch|\bexpected\b|\bgot\b|unmarshal|duplicate|associative list"
        "|omits key|illegal base64|quantities must|unable to parse|cannot parse|parsing time",
        "expected numeric",
    ),
    FORBIDDEN,
    CONFLICT,
    Breakdown(
        "is in a namespace that is being deleted",
        "unable to create new content in namespace",
        "terminat|new content",
        "being terminated",
    ),
    Breakdown(
        "needs something that does not exist",
        r"\(HTTP 404\)$|error looking up service account",
        "not found|could not find|looking up|404",
        "not found",
    ),
    Breakdown(
        "meets a server error",
        r"\(HTTP (5\d\d|401|405|429)\)$",
        "internal error|time ?out|timed out|unable to|unavailable|unauthorized|too many|too large"
        r"|not allow|HTTP \d",
        "Internal error",
    ),
)


def is_denial(error: ApiError) -> bool:
    """Whether a webhook or an admission policy answered no, with whatever status."""
    return bool(_DENIAL.search(error.message))


def breakdown_of(error: ApiError) -> Breakdown | None:
    """Return what went wrong, unless validation or admission refused the object."""
    candidates = (_BROKEN_POLICY,) if is_denial(error) else _BREAKDOWNS
    return next((b for b in candidates if re.search(b.sign, error.message, re.DOTALL)), None)


def only_echoes(message: str, fragment: str, sent: Any) -> bool:
    """Whether a message holds a fragment only where it repeats one of the values in `sent`."""
    message, fragment = " ".join(message.split()), " ".join(fragment.split())
    echoes = [span for value in set(_scalars(sent)) for span in _echoes(message, value)]
    starts = [found.start() for found in re.finditer(f"(?={re.escape(fragment)})", message)]
    return all(any(a <= at and at + len(fragment) <= b for a, b in echoes) for at in starts)


def _echoes(message: str, value: str) -> Iterator[tuple[int, int]]:
    if not value or value not in message:
        return
    text = re.escape(value)
    pattern = rf"""\\?["']{text}\\?["']|(?<=value: ){text}(?=:)"""
    pattern += rf'|^{text}(?=[\w.-]* ")'  # the kind, as in: Widget.example.com "web" is invalid
    # Without quotes, plain words and numbers may be the message's own.
    if not re.fullmatch(r"[A-Za-z ]+|[\d.]+", value):
        pattern += rf"|(?<![\w.-]){text}(?![\w-])"
    yield from (found.span() for found in re.finditer(pattern, message))


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _scalars(part)
    elif value is not None:
        yield " ".join(str(value).split())
