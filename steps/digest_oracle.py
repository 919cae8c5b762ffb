"""The digest that a phase should have, computed without any of the operator's code."""

import base64
import gzip
import hashlib
import json
from collections.abc import Callable
from typing import Any

ESCAPES = {
    '"': '\\"',
    "\\": "\\\\",
    "\n": "\\n",
    "\t": "\\t",
    "\r": "\\r",
    "\b": "\\b",
    "\f": "\\f",
}
WORDS = {None: "null", True: "true", False: "false"}


def expected_digest(phase: dict[str, Any], stored: Callable[[dict[str, str]], str]) -> str:
    """`stored` gives the value of a ref's Secret key, in base64."""
    objects = [
        entry["object"] if "object" in entry else _decode(stored(entry["ref"]))
        for entry in phase["objects"]
    ]
    document = _encode({"name": phase["name"], "objects": objects})
    return "sha256:" + hashlib.sha256(document.encode()).hexdigest()


def _decode(value: str) -> Any:
    content = base64.b64decode(value)
    if content[:2] == b"\x1f\x8b":
        content = gzip.decompress(content)
    return json.loads(content, parse_int=float)  # numbers from Secrets pass through floats


def _encode(value: Any) -> str:
    match value:
        case None | bool():
            return WORDS[value]
        case int():
            return str(value)
        case float():
            return _number(value)
        case str():
            return '"' + "".join(map(_character, value)) + '"'
        case list():
            return "[" + ",".join(map(_encode, value)) + "]"
        case _:
            keys = sorted(value, key=str.encode)
            return "{" + ",".join(_encode(key) + ":" + _encode(value[key]) for key in keys) + "}"


def _character(character: str) -> str:
    if character in ESCAPES:
        return ESCAPES[character]
    if character < " " or character in "<>&\u2028\u2029":
        return f"\\u{ord(character):04x}"
    return character


def _number(value: float) -> str:
    """The shortest digits that read back, with an exponent below 1e-6 and from 1e21."""
    shortest = next(text for n in range(17) if float(text := f"{value:.{n}e}") == value)
    mantissa, _, power = shortest.partition("e")
    exponent = int(power)
    if not -7 < exponent < 21:
        return f"{mantissa}e{exponent:+}"
    sign = "-" if mantissa.startswith("-") else ""
    digits = mantissa.lstrip("-").replace(".", "")
    if exponent < 0:
        return f"{sign}0.{'0' * (-exponent - 1)}{digits}"
    whole, fraction = digits[: exponent + 1].ljust(exponent + 1, "0"), digits[exponent + 1 :]
    return sign + whole + (f".{fraction}" if fraction else "")
