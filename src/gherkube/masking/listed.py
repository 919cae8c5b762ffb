"""The values of the Secrets that a cluster had before the run, of which there may be thousands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from gherkube.masking.encodings import decoded, encodings_of

_START = 8
_FEW_STARTS = 100

_Chain: TypeAlias = "tuple[str, _Chain | None]"
"""A value, and the others. Unlike a list it is small, and a copy can share it."""


class ListedValues:
    """Values in base64, found by how each of their forms begins."""

    def __init__(self) -> None:
        self._by_start: dict[str, _Chain] = {}

    def add(self, value: str) -> bool:
        """Add a value, unless it is too short to be found in this way."""
        plain = decoded(value)
        starts = {form[:_START] for form in encodings_of(plain)}
        if len(plain) < _START or min(map(len, starts)) < _START:
            return False
        alone = value, None
        for start in starts:
            others = self._by_start.get(start)
            self._by_start[start] = (value, others) if others else alone
        return True

    def take_likely_in(self, text: str) -> Iterator[str]:
        """Yield every value that is in a text, and a few more, once."""
        known = self._by_start
        if len(known) < _FEW_STARTS:
            found = {start for start in known if start in text}
        else:
            found = set(
                filter(known.__contains__, (text[at : at + _START] for at in range(len(text))))
            )
        for start in found:
            chain = known.get(start)
            while chain:
                value, chain = chain
                yield value
            known.pop(start, None)  # only now, since an interrupt may end the loop

    def copy(self) -> ListedValues:
        other = ListedValues()
        other._by_start = dict(self._by_start)
        return other
