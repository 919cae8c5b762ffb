"""Refuses a value that a field cannot hold."""

import base64
import re
from typing import Any

from gherkube.checks.mismatch import show_value, type_of
from gherkube.checks.quantities import is_quantity_path, parse_quantity
from gherkube.errors import InputError, suggest
from gherkube.schemas.fields import Field, a
from gherkube.schemas.zeros import may_be_omitted


def compare(field: Field, value: Any, *, by_quantity: bool = True, zeros: bool = True) -> None:
    """Validate a comparison for equality, of a whole or partial value.

    Filters and CEL do not compare `by_quantity`. `zeros` records the zeros that may be omitted.
    """
    if not require_type(field, value, by_quantity=by_quantity) or value is None:
        return
    if isinstance(value, dict):
        for key, part in value.items():
            inner = field.key(str(key), allow_write_only=by_quantity)
            compare(inner, part, by_quantity=by_quantity, zeros=zeros)
    elif isinstance(value, list):
        for item in value:
            compare(field.index(None), item, by_quantity=by_quantity, zeros=zeros)
    else:
        _compare_scalar(field, value, by_quantity)
        if zeros and not value:
            record_zero(field, value)


def require_type(field: Field, value: Any, *, by_quantity: bool = True) -> bool:
    """Validate just the value's type, and return whether it fits."""
    kind = type_of(value)
    if kind in (None, "null") or field.can_be(str(kind)):
        return True
    if by_quantity and _is_quantity(field, value) and field.can_be("string", "number"):
        return True
    advice = ""
    if field.can_be("string") and kind in ("boolean", "number"):
        advice = " Put the value in quotes."
    elif kind == "string" and field.can_be("boolean", "number"):
        advice = " Write the value without quotes."
    elif field.can_be("list"):
        advice = " Write a list of such items, or pick one."
    field.refuse(f"but the check compares it with {a(str(kind))}.{advice}")
    return False


def search(field: Field, fragment: Any) -> None:
    """Validate a search for a substring."""
    if require_type(field, fragment, by_quantity=False) and _is_encoded(field):
        text = str(fragment)
        is_only_in_plain = any(
            text not in value and text.encode() in (_decoded(value) or b"")
            for value in field.values
        )
        if is_only_in_plain or re.search(r"[^A-Za-z0-9+/=]", text):
            raise _plain_text(field)


def order(field: Field, other: Any) -> None:
    """Warn of an order in a filter or CEL that goes by how a value is spelled."""
    if is_quantity_path(field.segments) and "string" in field.own_types:
        doubt = f'{field.name} is ordered as text here, so "16Gi" is less than "512Mi".'
        field.walk.warnings.append(("text-order", f"{doubt} Write `field … is less than`."))
    elif field.label and field.parent and _is_encoded(field.parent) and other not in (0, 1):
        doubt = f"This is the size of the base64 of {field.parent.name}."
        advice = 'Write `key "…", decoded as text, matches "^.{16,}$"`.'
        field.walk.warnings.append(("encoded-value", f"{doubt} {advice}"))


def record_zero(field: Field, zero: Any) -> None:
    if may_be_omitted(field):
        field.walk.zeros[field.path] = zero


def _compare_scalar(field: Field, value: Any, by_quantity: bool) -> None:
    schema = field.schema
    if any(value == own and type_of(value) == type_of(own) for own in field.values):
        field.walk.fitting.add(field.path)
        return
    if schema.is_integer and isinstance(value, float) and not value.is_integer():
        raise InputError(f"In {a(field.walk.kind)}, {field.name} is a whole number, never {value}.")
    # An object may predate its schema's enum.
    is_enforced = schema.enum and all(own in schema.enum for own in field.values)
    if is_enforced and value and value not in schema.enum:
        raise InputError(
            f"In {a(field.walk.kind)}, {field.name} is never {show_value(value)}, only one of "
            f"{', '.join(map(show_value, schema.enum))}."
            + suggest(str(value), map(str, schema.enum))
        )
    if _is_encoded(field) and _is_plain(field, value):
        raise _plain_text(field)
    if (field.walk.is_negative or not by_quantity) and _is_miscased_status(field, value):
        meant = show_value(value.capitalize())
        field.doubt(f"a condition's status is written {meant}, never {show_value(value)}")
        return
    has_spellings = schema.is_quantity or schema.is_int_or_string
    if has_spellings and not (by_quantity and _is_quantity(field, value)):
        amount = parse_quantity(value)
        for own in field.values:
            if amount is not None and parse_quantity(own) == amount:
                problem = f"this object writes the same amount as {show_value(own)}"
                field.doubt(f"{problem}, which never equals {show_value(value)}")
                return
    field.walk.fitting.add(field.path)


def _is_miscased_status(field: Field, value: Any) -> bool:
    statuses = ("True", "False", "Unknown")
    is_status = field.path[-3::2] == ("conditions", "status")
    is_usual = bool(field.values) and all(own in statuses for own in field.values)
    is_miscased = (
        isinstance(value, str) and value not in statuses and value.capitalize() in statuses
    )
    return is_status and is_usual and is_miscased


def _is_quantity(field: Field, value: Any) -> bool:
    return is_quantity_path(field.segments) and parse_quantity(value) is not None


def _is_encoded(field: Field) -> bool:
    return field.walk.kind == "Secret" and len(field.path) == 2 and field.path[0] == "data"


def _is_plain(field: Field, text: str) -> bool:
    meant, held = _decoded(text), [_decoded(value) for value in field.values]
    if meant is None or text.encode() in held:
        return True
    # A word such as "password" happens to be base64, but of bytes that are no text.
    holds_text = all(value and _is_text(value) for value in held) and bool(held)
    return field.walk.is_negative and holds_text and not _is_text(meant)


def _decoded(text: object) -> bytes | None:
    """The bytes that the server would encode as just this text."""
    try:
        data = base64.b64decode(str(text), validate=True)
    except ValueError:
        return None
    return data if base64.b64encode(data).decode() == text else None


def _is_text(data: bytes) -> bool:
    return "\ufffd" not in data.decode(errors="replace")


def _plain_text(field: Field) -> InputError:
    return InputError(
        f"A Secret's {field.name} is encoded as base64, but the check compares it with plain text. "
        'Write `key "…" is "…"`, or put stringData under `matches:` or `does not match:`.'
    )
