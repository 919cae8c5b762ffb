"""Validates what a check reads: a path with its value, a partial object, or a CEL expression."""

from functools import partial

from gherkube.checks.mismatch import UNSET
from gherkube.checks.reads import CelRead, PartialRead, PathRead, Read
from gherkube.kube.objects import Object
from gherkube.schemas import values
from gherkube.schemas.cel import validate_expression
from gherkube.schemas.fields import Field, Walk
from gherkube.schemas.paths import follow, for_any
from gherkube.schemas.schema import Schema
from gherkube.schemas.written import Written


def validate(
    read: Read,
    kind: str,
    schema: Schema,
    written: Written,
    obj: Object | None = None,
    *,
    is_negative: bool = False,
) -> Walk:
    """Raise InputError if no object of the kind could have what the check reads.

    Returns what else was found. Where the schema is open, the types of `obj` decide.
    """
    walk = Walk(kind, is_negative, partial(written.has, kind))
    root = Field(walk, schema, () if obj is None else (obj,))
    if isinstance(read, CelRead):
        validate_expression(root, read.expression)
    elif isinstance(read, PartialRead):
        values.compare(root, read.partial, zeros=read.is_denied)
    else:
        for_any(follow(root, read.path), partial(_compare, read=read))
    return walk


def _compare(field: Field, read: PathRead) -> None:
    value, may_be_many = read.value, read.path.plain is None
    if value is UNSET:
        return
    if read.relation == "has keys":
        for key in value:
            field.key(key)
    elif read.relation in ("orders", "is searched by"):
        values.require_type(field, value)
    elif read.relation == "equals" and not (may_be_many and isinstance(value, list)):
        values.compare(field, value, zeros=False)
    elif field.can_be("list"):
        if read.relation == "contains" and field.types == {"list"} and not may_be_many:
            values.compare(field.index(None), value, zeros=False)
    elif read.relation == "equals":
        for item in value:
            values.compare(field, item, zeros=False)
    elif field.types == {"string"} and not may_be_many:
        values.search(field, value)
    else:
        values.require_type(field, value)
