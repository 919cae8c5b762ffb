"""Reads and writes `next`, `2nd`, `3rd` and so on."""

import re

from gherkube.errors import InputError


def read_ordinal(word: str) -> int:
    if word in ("next", "first"):
        return 1
    if not (found := re.fullmatch(r"([1-9][0-9]{0,8})(st|nd|rd|th)", word)):
        raise InputError(f'"{word}" does not say which one. Write next, 2nd, 3rd and so on.')
    return int(found[1])


def ordinal(number: int) -> str:
    if number == 1:
        return "next"
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10)
    return f"{number}{suffix or 'th'}"
