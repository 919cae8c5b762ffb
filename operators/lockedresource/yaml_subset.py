"""Reads the YAML that templates yield, since the operators' image has only the standard library.

It knows block and one-line flow collections, quoted and plain scalars, and comments. Anchors, tags,
block scalars and further documents are refused.
"""

from __future__ import annotations

import json
import re
from collections import deque
from typing import Any

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_COMMENT = re.compile(rf"(?<![^\s\[{{,:])({_QUOTED})|(?:^|\s+)#.*")
_PAIR = re.compile(rf"""({_QUOTED}|[^\s"'\[{{].*?)\s*:(?:\s+(.*))?""")
_PLAIN = r"[^\s\[\]{},:](?:[^\[\]{},:]|:(?=[^\s\[\]{},]))*"
_FLOW_TOKEN = re.compile(rf"{_QUOTED}|{_PLAIN}|\S")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}

_Lines = deque[tuple[int, str]]
"""Each line's indentation and text."""


def load(text: str) -> Any:
    """Raises ValueError for what it cannot read."""
    bare = (_COMMENT.sub(lambda found: found[1] or "", line).rstrip() for line in text.splitlines())
    lines = deque((len(line) - len(line.lstrip(" ")), line.strip()) for line in bare if line)
    if lines and lines[0][1] == "---":
        lines.popleft()
    value = _block(lines) if lines else None
    if lines:
        raise ValueError(f'unexpected "{lines[0][1]}"')
    return value


def _block(lines: _Lines) -> Any:
    indent, text = lines[0]
    if _is_item(text):
        return _sequence(lines, indent)
    return _mapping(lines, indent) if _PAIR.fullmatch(text) else _inline(lines.popleft()[1])


def _sequence(lines: _Lines, indent: int) -> list[Any]:
    items = []
    while lines and lines[0][0] == indent and _is_item(lines[0][1]):
        text = lines.popleft()[1]
        if rest := text[1:].lstrip():
            lines.appendleft((indent + len(text) - len(rest), rest))
        items.append(_block(lines) if lines and lines[0][0] > indent else None)
    return items


def _mapping(lines: _Lines, indent: int) -> dict[str, Any]:
    pairs = {}
    while lines and lines[0][0] == indent and (pair := _PAIR.fullmatch(lines[0][1])):
        lines.popleft()
        # A list may stand at its key's own indentation.
        is_nested = bool(lines) and lines[0][0] + _is_item(lines[0][1]) > indent
        pairs[_key(pair[1])] = _inline(pair[2]) if pair[2] else _block(lines) if is_nested else None
    return pairs


def _is_item(text: str) -> bool:
    return text == "-" or text.startswith("- ")


def _inline(text: str) -> Any:
    if not text.startswith(("[", "{")):
        return _scalar(text)
    tokens = deque(token.strip() for token in _FLOW_TOKEN.findall(text))
    try:
        value = _flow(tokens)
    except IndexError:
        raise ValueError(f'"{text}" is not closed on its line') from None
    if tokens:
        raise ValueError(f'unexpected "{tokens[0]}" in "{text}"')
    return value


def _flow(tokens: deque[str]) -> Any:
    opening = tokens.popleft()
    if opening not in ("[", "{"):
        return _scalar(opening)
    closing = "]" if opening == "[" else "}"
    items = []
    while tokens[0] != closing:
        if opening == "{":
            key = _key(tokens.popleft())
            _skip(tokens, ":")
            items.append((key, _flow(tokens)))
        else:
            items.append(_flow(tokens))
        if tokens[0] != closing:
            _skip(tokens, ",")
    tokens.popleft()
    return items if opening == "[" else dict(items)


def _skip(tokens: deque[str], expected: str) -> None:
    if (found := tokens.popleft()) != expected:
        raise ValueError(f'expected "{expected}", found "{found}"')


def _key(text: str) -> str:
    return key if isinstance(key := _scalar(text), str) else text


def _scalar(text: str) -> Any:
    if re.fullmatch(_QUOTED, text):
        return json.loads(text) if text[0] == '"' else text[1:-1].replace("''", "'")
    if text.startswith(tuple("&*!|>\"',:[]{}")) or ": " in text:
        raise ValueError(f'cannot read "{text}"')
    if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text):
        return json.loads(text)
    return _WORDS.get(text, text)
