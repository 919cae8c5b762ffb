"""Applies a Masker to the entries of a record."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

from gherkube.masking.masker import Masker

T = TypeVar("T")

# What programs read back. A Secret with the value "passed" or "local" must not change these.
_KEPT = {"id", "file", "tags", "systems", "status", "kind", "type", "role", "keyword", "what"}
_KEPT |= {"provider", "kubernetes", "commit", "features_digest", "manifests_digest", "images"}
_KEPT |= {"acknowledge_by"}


def masked(entry: T, masker: Masker) -> T:
    """Return a copy with all its text masked."""
    return _mapped(entry, masker.text)  # type: ignore[no-any-return]


def _mapped(value: Any, mask: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        # xdist cannot send a lone surrogate to the main process.
        return mask(value).encode(errors="backslashreplace").decode()
    if isinstance(value, list):
        return [_mapped(item, mask) for item in value]
    if isinstance(value, dict):
        return {_mapped(key, mask): _mapped(item, mask) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.name not in _KEPT]
        return dataclasses.replace(value, **{n: _mapped(getattr(value, n), mask) for n in names})
    return value
