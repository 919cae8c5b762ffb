"""Finds and reads `gherkube.yaml`, and explains what is wrong with it."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from gherkube.config.model import Config
from gherkube.documents.text import read_text
from gherkube.documents.yaml import Document, parse
from gherkube.errors import InputError, Location, suggest

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

CONFIG_NAME = "gherkube.yaml"
_NAMES = (CONFIG_NAME, "gherkube.yml")
_REPOSITORY_MARKS = (".git", ".hg", ".jj")
_KeyPath = tuple[str | int, ...]

_NEEDS = {
    "string_type": "text",
    "path_type": "a path",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "list_type": "a list",
    "dict_type": "a map",
    "model_type": "a map",
}


def find_config(start: Path) -> Path | None:
    """The config in this directory or a parent, up to the root of the repository."""
    start = start.resolve()
    for directory in (start, *start.parents):
        found = [directory / name for name in _NAMES if (directory / name).is_file()]
        if len(found) > 1:
            raise InputError(f"{_NAMES[1]} is beside it. Keep one.", at=Location(found[0]))
        if found:
            return found[0]
        if any((directory / mark).exists() for mark in _REPOSITORY_MARKS):
            break
    return None


def load_config(file: Path | None) -> Config:
    """Read and validate a config file; without one, give the defaults."""
    if file is None:
        return Config()
    file = file.absolute()
    documents = parse(read_text(file), Location(file, 1))
    if not documents:
        return Config().read_from(file)
    if len(documents) > 1:
        raise InputError("The config must be one YAML document. Remove ---.", at=documents[1].at)
    try:
        config = Config.model_validate(documents[0].value, context={"directory": file.parent})
    except ValidationError as error:
        raise _explain(error.errors(), documents[0]) from None
    return config.read_from(file)


def json_schema() -> dict[str, Any]:
    """The JSON Schema of `gherkube.yaml`."""
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **Config.model_json_schema(), "title": CONFIG_NAME}


def _explain(errors: list[ErrorDetails], document: Document) -> InputError:
    schema = json_schema()
    problems: dict[_KeyPath, str] = {}
    for error in errors:
        path = _written_path(error, document.value)
        problems.setdefault(path, _describe(error, path, schema))
    # A misspelt key is one problem, although it also leaves the right one missing.
    for error in errors:
        if error["type"] == "extra_forbidden":
            path = _written_path(error, document.value)
            for key in _known_keys(schema, path[:-1]):
                if f'Did you mean "{key}"' in problems[path] and _is_missing(errors, path, key):
                    problems.pop((*path[:-1], key), None)
    located = [(document.locate(path), problem) for path, problem in problems.items()]
    (at, first), *others = sorted(located, key=lambda entry: entry[0].line or 0)
    return InputError("\n".join([first, *(f"{at}: {problem}" for at, problem in others)]), at=at)


def _is_missing(errors: list[ErrorDetails], sibling: _KeyPath, key: str) -> bool:
    return any(e["type"] == "missing" and e["loc"] == (*sibling[:-1], key) for e in errors)


def _written_path(error: ErrorDetails, value: Any) -> _KeyPath:
    """The error's path without the names that pydantic gives to a union's branches."""
    path: list[str | int] = []
    for part in error["loc"]:
        in_list = isinstance(value, list) and isinstance(part, int)
        if in_list or (isinstance(value, dict) and part in value):
            value = value[part]
            path.append(part)
    return (*path, error["loc"][-1]) if error["type"] == "missing" else tuple(path)


def _name(path: _KeyPath) -> str:
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return text.removeprefix(".") or "The config"


def _describe(error: ErrorDetails, path: _KeyPath, schema: dict[str, Any]) -> str:
    kind, given, name = error["type"], error["input"], _name(path)
    context = error.get("ctx", {})
    if kind == "extra_forbidden":
        known = _known_keys(schema, path[:-1])
        hint = suggest(str(path[-1]), known) or f" The keys here are {', '.join(known)}."
        return f'{_name(path[:-1])} has the unknown key "{path[-1]}".{hint}'
    if kind == "missing":
        return f'{_name(path[:-1])} needs the key "{path[-1]}".'
    if kind == "literal_error":
        hint = suggest(str(given), re.findall(r"'([^']*)'", context["expected"]))
        return f"{name} must be {context['expected']}.{hint}"
    if kind == "value_error":
        return f"{name}: {context['error']}."
    if path == ("cluster", "kubernetes"):
        return f'{name} must be a version in quotes, such as "1.30"; without them YAML reads 1.3.'
    if kind == "string_pattern_mismatch" and error["loc"][-1] == "[key]":
        return f'The name "{given}" may hold only letters, digits, "_", "." and "-".'
    if kind in ("too_short", "string_too_short"):
        return f"{name} must not be empty."
    if kind in _NEEDS:
        return f"{name} must be {_NEEDS[kind]}.{_fix(_NEEDS[kind], given, path)}"
    return f"{name}: {error['msg']}."


def _fix(needed: str, given: Any, path: _KeyPath) -> str:
    if given is None:
        return " It is empty: give a value or remove the key."
    if needed in ("text", "a path") and isinstance(given, int | float):
        return " Put it in quotes."
    if needed == "a list" and path[-1:] in (("command",), ("prepare",), ("args",)):
        return " Write each word as an item, such as [go, run, ./cmd]."
    if needed == "a list":
        return ' Begin each item with "- ".'
    return ""


def _known_keys(schema: dict[str, Any], path: _KeyPath) -> list[str]:
    def branches(node: Any) -> list[dict[str, Any]]:
        if not isinstance(node, dict):
            return []
        if "$ref" in node:
            return branches(schema["$defs"][node["$ref"].rpartition("/")[2]])
        return [node, *(leaf for option in node.get("anyOf", []) for leaf in branches(option))]

    def child(node: dict[str, Any], part: str | int) -> Any:
        if isinstance(part, int):
            return node.get("items")
        by_pattern = next(iter(node.get("patternProperties", {}).values()), None)
        by_name = node.get("properties", {}).get(part)
        return by_name or by_pattern or node.get("additionalProperties")

    nodes = [schema]
    for part in path:
        nodes = [leaf for node in nodes for leaf in branches(child(node, part))]
    return [key for node in nodes for key in node.get("properties", {})]
