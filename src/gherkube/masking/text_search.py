"""Finds any of many texts in another, at a cost that hardly grows with their number."""

import os
from collections.abc import Iterator

_KEY = 4
_FEW_KEYS = 100
_WORD = 8
"""A shorter text counts only as a whole word."""
_HEAD = 32
"""A longer text is found by its beginning, since a log or message may have cut it."""


class TextSearch:
    """A set of texts to search for, indexed by their first characters."""

    def __init__(self) -> None:
        self._lengths: dict[str, set[int]] = {}
        self._by_head: dict[str, list[str]] = {}

    def add(self, wanted: str) -> None:
        """Add a text of at least four characters."""
        head = wanted[:_HEAD]
        self._lengths.setdefault(head[:_KEY], set()).add(len(head))
        self._by_head.setdefault(head, []).append(wanted)

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield start, end and wanted text: from left to right, and the longest first."""
        for start in self._starts(text):
            for length in sorted(self._lengths[text[start : start + _KEY]], reverse=True):
                head = text[start : start + length]
                candidates = self._by_head.get(head) if len(head) == length else None
                if candidates and (length >= _WORD or _is_word(text, start, start + length)):
                    shared, wanted = max((_shared(text, start, each), each) for each in candidates)
                    yield start, start + shared, wanted

    def _starts(self, text: str) -> list[int]:
        if len(self._lengths) > min(_FEW_KEYS, len(text)):
            return [at for at in range(len(text)) if text[at : at + _KEY] in self._lengths]
        starts = []
        for key in self._lengths:
            at = -1
            while (at := text.find(key, at + 1)) >= 0:
                starts.append(at)
        return sorted(starts)


def _shared(text: str, start: int, wanted: str) -> int:
    if text.startswith(wanted, start):
        return len(wanted)
    return len(os.path.commonprefix([text[start : start + len(wanted)], wanted]))  # noqa: RUF071


def _is_word(text: str, start: int, end: int) -> bool:
    before = text[max(start - 2, 0) : start]
    goes_back = before[-1:].isalnum() and before[0] != "\\"  # an escape, such as \n, is no letter
    return not (goes_back or text[end : end + 1].isalnum())
