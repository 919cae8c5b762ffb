"""Reads YAML and JSON as kubectl does, with variables that cannot change the structure."""

import json
import re
import secrets
from collections.abc import Callable
from typing import Any

import yaml

from gherkube.documents import scalars, yaml_errors
from gherkube.documents.builder import MAX_VALUES, TOO_DEEP, Builder, Document, OnDuplicate
from gherkube.documents.variables import Variables
from gherkube.errors import InputError, Location

__all__ = ["Document", "dump", "parse", "parse_one"]

_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\]\n]|[^\s,:{}\[\]"]+')
_SPACE = re.compile(r"[ \t\r\n]*")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def parse(
    text: str,
    at: Location,
    variables: Variables | None = None,
    *,
    keep_unknown: bool = False,
    on_duplicate: OnDuplicate | None = None,
) -> list[Document]:
    """Parse the documents that are not empty. `at` is the location of the text's first line."""
    builder = Builder(at, variables, keep_unknown, on_duplicate)
    try:
        if _is_json(text):
            _read_json(text, builder)
        else:
            yaml_errors.refuse_control_characters(text, at)
            _read_yaml(text, builder, has_variables=variables is not None)
    except yaml.MarkedYAMLError as error:
        raise yaml_errors.explain(error, text, at) from None
    except InputError as error:
        error.at = error.at or Location(at.file, builder.line)
        raise
    return builder.documents


def parse_one(
    text: str, at: Location, variables: Variables | None = None, *, keep_unknown: bool = False
) -> Any:
    """Parse exactly one document, and return its value."""
    documents = parse(text, at, variables, keep_unknown=keep_unknown)
    if not documents:
        raise InputError("The YAML is empty.", at=at.below(0))
    if len(documents) > 1:
        raise InputError(
            f"One YAML document is expected here, not {len(documents)}.", at=documents[1].at
        )
    return documents[0].value


def dump(value: Any) -> str:
    """Write YAML that kubectl reads back as the same value."""
    text: str = yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
    return text.removesuffix("...\n") if text.endswith("\n...\n") else text


def _read_yaml(text: str, builder: Builder, *, has_variables: bool) -> None:
    first_line = builder.line
    reveal: Callable[[str], str] = str
    if has_variables and "${" in text:
        text, reveal = _hide_references(text)
    # kubectl ends the last line too, which matters to a block scalar.
    events = yaml.parse(text if text.endswith("\n") else text + "\n", Loader=yaml.CSafeLoader)
    for event in events:
        builder.line = first_line + (event.start_mark.line if event.start_mark else 0)
        if isinstance(event, yaml.ScalarEvent):
            plain = not event.style
            builder.scalar(reveal(event.value), plain=plain, tag=event.tag, anchor=event.anchor)
        elif isinstance(event, yaml.CollectionStartEvent):
            builder.open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            builder.close()
        elif isinstance(event, yaml.AliasEvent):
            builder.alias(event.anchor or "")


def _hide_references(text: str) -> tuple[str, Callable[[str], str]]:
    """Swaps the braces of each `${name}` for letters, so that flow style accepts it."""
    mark = secrets.token_hex(8)
    opening, closing = f"$o{mark}", f"c{mark}"
    hidden = re.sub(r"\$\{([\w.:/@-]+)\}", rf"{opening}\g<1>{closing}", text)
    return hidden, lambda scalar: scalar.replace(opening, "${").replace(closing, "}")


def _is_json(text: str) -> bool:
    """Whether the text is a stream of JSON values, which kubectl too reads apart from YAML.

    libyaml refuses surrogate pairs, leading tabs and concatenated objects.
    """
    if text.count(",") > MAX_VALUES:
        return False  # The YAML reader stops at the limit; this decoder would load everything.
    decoder = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len)
    start = position = _skip_space(text, 0)
    try:
        while text.startswith(("{", "["), position):
            position = _skip_space(text, decoder.raw_decode(text, position)[1])
    except ValueError:
        return False
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    return start < position == len(text)


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _read_json(text: str, builder: Builder) -> None:
    """Feed valid JSON to the builder token by token, since `json` reports no line numbers."""
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            builder.line += 1
        elif token in ("{", "["):
            builder.open({} if token == "{" else [])
        elif token in ("}", "]"):
            builder.close()
        elif token[0] == '"':
            builder.scalar(_SURROGATE.sub("\ufffd", json.loads(token)), plain=False)
        else:
            builder.scalar(token, plain=True)


class _Dumper(yaml.SafeDumper):
    """Writes no aliases, and quotes each string that kubectl would read as another type."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        style = None
        if re.search(r"[\x85\u2028\u2029]", text) or not isinstance(scalars.resolve(text), str):
            style = '"'
        elif "\n" in text:
            # A block that keeps its trailing lines would need an end-of-document mark.
            style = '"' if text.endswith("\n\n") or text == "\n" else "|"
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
