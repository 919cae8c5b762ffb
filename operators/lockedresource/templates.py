"""The part of Go's text/template that the suite needs: fields, conditionals, `eq`, `index`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import yaml

_ACTION = re.compile(r"(?:\s*\{\{-\s|\{\{)(.*?)(?:\s-\}\}\s*|\}\})", re.DOTALL)
_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|[()]|[^\s()]+')
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "eq": lambda first, second, *more: first in (second, *more),
    "ne": lambda first, second: first != second,
    "not": lambda value: not value,
    "index": lambda parent, key: parent.get(key, ""),
}


def render(template: str, values: Mapping[str, Any]) -> str:
    """Fill in the template. Raises ValueError for syntax beyond that part."""
    output: list[str] = []
    branches: list[bool] = []
    for position, part in enumerate(_ACTION.split(template)):
        words = _WORD.findall(part)
        if position % 2 == 0:
            if "{{" in part:
                raise ValueError("unclosed action")
            output += [part] if all(branches) else []
        elif words[:1] == ["if"]:
            branches.append(bool(_evaluate(iter(words[1:]), values)))
        elif words in (["else"], ["end"]):
            if not branches:
                raise ValueError(f"unexpected {words[0]}")
            taken = branches.pop()
            branches += [not taken] if words == ["else"] else []
        elif all(branches):
            value = _evaluate(iter(words), values)
            output.append(value if isinstance(value, str) else json.dumps(value))
    if branches:
        raise ValueError("an if has no end")
    return "".join(output)


def load(text: str) -> Any:
    """Read rendered YAML by way of JSON, as Go does. Raises ValueError if it is invalid."""
    try:
        return json.loads(json.dumps(yaml.safe_load(text), default=str))
    except (yaml.YAMLError, TypeError) as error:
        raise ValueError(str(error)) from error


def _evaluate(words: Iterator[str], values: Mapping[str, Any]) -> Any:
    """Reads up to the closing parenthesis, or the end."""
    terms = []
    while (word := next(words, ")")) != ")":
        terms.append(_evaluate(words, values) if word == "(" else _term(word, values))
    if len(terms) == 1 and not callable(terms[0]):
        return terms[0]
    try:
        return terms[0](*terms[1:])
    except (IndexError, TypeError, AttributeError):
        raise ValueError("an action is neither a value nor a valid call") from None


def _term(word: str, values: Mapping[str, Any]) -> Any:
    if word.startswith('"'):
        return json.loads(word)
    if word in _FUNCTIONS:
        return _FUNCTIONS[word]
    name, _, key = word[1:].partition(".")
    if not word.startswith(".") or name not in values or (key and isinstance(values[name], str)):
        raise ValueError(f"{word} is not defined")
    return values[name].get(key, "<no value>") if key else values[name]
