"""What an unquoted YAML scalar means to kubectl, which follows neither YAML 1.1 nor 1.2."""

import base64
import math
import re
import struct
from decimal import Decimal

from gherkube.errors import InputError

Scalar = str | int | float | bool | None


def _spellings(value: Scalar, *words: str) -> dict[str, Scalar]:
    return {form: value for word in words for form in (word, word.title(), word.upper())}


_WORDS = {
    **_spellings(True, "y", "yes", "true", "on"),
    **_spellings(False, "n", "no", "false", "off"),
    **_spellings(None, "", "~", "null"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_PREFIXED = re.compile(r"[-+]?0([xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_OCTAL = re.compile(r"[-+]?0[0-7]*")
_DECIMAL = re.compile(r"[-+]?[1-9][0-9]{0,19}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(_[0-9]+)*([eE][-+]?[0-9]+(_[0-9]+)*)?")
_TYPES_BY_TAG = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_INT64 = range(-(2**63), 2**63)


def resolve(text: str) -> Scalar:
    """The value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if (integer := _integer(digits)) is not None:
        return integer
    is_float = _FRACTION.fullmatch(text) if text[0] == "." else _FLOAT.fullmatch(digits)
    return float(digits) if is_float and math.isfinite(float(digits)) else text


def resolve_tagged(text: str, tag: str) -> Scalar:
    """The value of a scalar with a tag, such as `!!int`."""
    name = tag.removeprefix("tag:yaml.org,2002:")
    if name == "binary":
        try:
            return base64.b64decode(text.replace("\n", ""), validate=True).decode(errors="replace")
        except ValueError:
            raise InputError("The value after !!binary is not base64.") from None
    if name not in _TYPES_BY_TAG:
        return text
    value = resolve(text)
    if type(value) not in _TYPES_BY_TAG[name]:
        raise InputError(f"The value does not fit its tag !!{name}.")
    return value


def as_value(value: Scalar) -> Scalar:
    """The scalar after its way through JSON, where 1.0 is 1 and integers have 64 bits."""
    if isinstance(value, float):
        if not math.isfinite(value):
            raise InputError("Kubernetes has no infinity or NaN. For text, add quotes.")
        if value.is_integer() and (whole := int(Decimal(repr(value)))) in _INT64:
            return whole
    elif isinstance(value, int) and value not in _INT64:
        return float(value)
    return value


def as_key(value: Scalar) -> str:
    """The string that a scalar becomes as the key of a map."""
    if value is None:
        raise InputError('A key is empty or null. For the word, write "null" in quotes.')
    if isinstance(value, bool):
        return str(value).lower()
    return _float_key(value) if isinstance(value, float) else str(value)


def _integer(digits: str) -> int | None:
    if _DECIMAL.fullmatch(digits):
        number = int(digits)
    elif _OCTAL.fullmatch(digits):
        number = int(digits, 8)
    elif _PREFIXED.fullmatch(digits):
        number = int(digits, 0)
    else:
        return None
    fits = number in _INT64 or (digits[0] not in "+-" and number < 2**64)
    return number if fits else None


def _single_precision(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def _float_key(number: float) -> str:
    """The shortest text that gives the same 32-bit float, in Go's `%g` form."""
    single = _single_precision(number)
    if not math.isfinite(single):
        return str(single).replace("inf", ".inf").replace("nan", ".nan")
    candidates = (f"{single:.{digits}e}" for digits in range(9))
    text = next(text for text in candidates if _single_precision(float(text)) == single)
    return f"{Decimal(text):f}" if -4 <= int(text.partition("e")[2]) < 6 else text
