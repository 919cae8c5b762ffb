"""Finds any of many texts in another, at a cost that hardly grows with their number."""

import bisect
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
        self._unsorted: set[str] = set()

    def add(self, wanted: str) -> None:
        """Add a text of at least four characters."""
        head = wanted[:_HEAD]
        self._lengths.setdefault(head[:_KEY], set()).add(len(head))
        self._by_head.setdefault(head, []).append(wanted)
        self._unsorted.add(head)

    def find(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield start, end and wanted text: from left to right, and the longest first."""
        for start in self._starts(text):
            for length in sorted(self._lengths[text[start : start + _KEY]], reverse=True):
                head = text[start : start + length]
                is_known = len(head) == length and head in self._by_head
                if is_known and (length >= _WORD or _is_word(text, start, start + length)):
                    shared, wanted = self._longest(head, text, start)
                    yield start, start + shared, wanted

    def _longest(self, head: str, text: str, start: int) -> tuple[int, str]:
        """Bisect, since thousands of a config file's lines may begin alike."""
        if head in self._unsorted:
            self._by_head[head] = sorted(self._by_head[head])
            self._unsorted.discard(head)
        candidates, length = self._by_head[head], _HEAD
        while True:
            part = text[start : start + (length := 4 * length)]
            at = bisect.bisect(candidates, part)
            neighbours = candidates[max(at - 1, 0) : at + 1]
            best = max((_shared(part, each), each) for each in neighbours)
            if best[0] < length:
                # A whole text, rather than the beginning of a longer one.
                return best[0], candidates[bisect.bisect_left(candidates, part[: best[0]])]

    def _starts(self, text: str) -> list[int]:
        if len(self._lengths) > min(_FEW_KEYS, len(text)):
            return [at for at in range(len(text)) if text[at : at + _KEY] in self._lengths]
        starts = []
        for key in self._lengths:
            at = -1
            while (at := text.find(key, at + 1)) >= 0:
                starts.append(at)
        return sorted(starts)


def _shared(text: str, wanted: str) -> int:
    if text.startswith(wanted) or wanted.startswith(text):
        return min(len(text), len(wanted))
    return len(os.path.commonprefix([text, wanted]))  # noqa: RUF071


def _is_word(text: str, start: int, end: int) -> bool:
    before = text[max(start - 2, 0) : start]
    goes_back = before[-1:].isalnum() and before[0] != "\\"  # an escape, such as \n, is no letter
    return not (goes_back or text[end : end + 1].isalnum())
