"""Decodes the value of a Secret's or ConfigMap's key: base64, gzip, text, JSON and YAML."""

import base64
import io
import json
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from gherkube.documents.yaml import parse
from gherkube.errors import InputError, Location, suggest

MAX_DECODED_BYTES = 16 * 2**20
_WRAPPINGS = ("base64", "gzip")
_STRUCTURES = ("JSON", "YAML")
_NAMES = {name.lower(): name for name in (*_WRAPPINGS, *_STRUCTURES, "text")}


class Undecodable(Exception):
    """A value is not in the format. The message quotes nothing of it, but `detail` may."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


@dataclass(frozen=True)
class Decoded:
    """A value without its wrappings."""

    text: str
    value: Any
    """A map or list for JSON and YAML, and else the text."""


class Formats:
    """How to decode a value, as in `gzip then YAML`: the outermost format first."""

    def __init__(self, written: str) -> None:
        self.names = []
        for word in re.split(r"\s+(?:and\s+then|then|and)\s+", written.strip()):
            if word.lower() not in _NAMES:
                advice = suggest(word, _NAMES.values()) or f" Use {', '.join(_NAMES.values())}."
                raise InputError(f'A value cannot be decoded as "{word}".{advice}')
            self.names.append(_NAMES[word.lower()])
        if early := [name for name in self.names[:-1] if name not in _WRAPPINGS]:
            raise InputError(f"Nothing can follow {early[0]}. Write the outermost format first.")

    def __str__(self) -> str:
        return " then ".join(self.names)

    def require_fields(self) -> None:
        if self.names[-1] not in _STRUCTURES:
            before = "".join(f"{name} then " for name in self.names if name in _WRAPPINGS)
            raise InputError(f"Text has no fields. Write `decoded as {before}YAML`, or JSON.")

    def decode(self, data: bytes) -> Decoded:
        """Raises Undecodable."""
        for name in self.names:
            if name in _WRAPPINGS:
                data = _from_base64(data) if name == "base64" else _from_gzip(data)
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            advice = ", but gzip data" if data.startswith(b"\x1f\x8b") else ""
            raise Undecodable(f"it is not UTF-8 text{advice}") from None
        last = self.names[-1]
        return Decoded(text, _parsed(text, last) if last in _STRUCTURES else text)


def _from_base64(data: bytes) -> bytes:
    try:
        return base64.b64decode(b"".join(data.split()), validate=True)
    except ValueError:
        raise Undecodable("it is not base64, beyond what Kubernetes itself encodes") from None


def _from_gzip(data: bytes) -> bytes:
    import gzip

    if not data:  # which `gzip` would read as an empty file
        raise Undecodable("it is empty, and so not gzip")
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_DECODED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise Undecodable("it is not gzip, or is cut short or damaged") from None
    if len(unpacked) > MAX_DECODED_BYTES:
        raise Undecodable(f"it unpacks to more than the limit of {MAX_DECODED_BYTES // 2**20} MiB")
    return unpacked


def _parsed(text: str, name: str) -> Any:
    def refuse(word: str) -> NoReturn:
        raise json.JSONDecodeError("Expecting value", text, text.find(word))

    try:
        if name == "JSON":  # `parse` would take YAML too, but has the limits that this lacks
            json.loads(text, parse_constant=refuse, parse_int=len, object_pairs_hook=len)
        values = [document.value for document in parse(text, Location(Path(), 1))]
    except json.JSONDecodeError as error:
        raise Undecodable(f"it is not JSON at line {error.lineno}", error.msg) from None
    except RecursionError:
        raise Undecodable("it is nested too deeply") from None
    except InputError as error:
        line = error.at.line if error.at else 1
        raise Undecodable(f"it cannot be read as {name} at line {line}", error.message) from None
    # Almost any text is a YAML string, in which every field would be absent.
    if not values or not all(isinstance(value, dict | list) for value in values):
        raise Undecodable(f"it is not a map or a list in {name}")
    return values[0] if len(values) == 1 else values
