"""Follows a path, with its wildcards and filters, through a schema."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from gherkube.checks.mismatch import type_of
from gherkube.checks.paths import FieldPath, Selection, descendants, steps_of
from gherkube.errors import InputError
from gherkube.schemas import values
from gherkube.schemas.fields import Field

T = TypeVar("T")


def follow(root: Field, path: FieldPath) -> list[Field]:
    """The fields that a path can select. Raises InputError if it can select none."""
    fields, is_descending = [root], False
    for step in steps_of(path):
        if step is descendants:
            is_descending = True
            continue
        if not is_descending:
            fields = _advance(fields, partial(_step, step=step))
        elif isinstance(step, str):
            fields = _advance(fields, partial(Field.descendants, key=step))
        else:
            fields = [root.computed(path.text)]
        is_descending = False
    return fields


def for_any(fields: Sequence[Field], validate: Callable[[Field], T]) -> list[T]:
    """The results for the fields that pass. If none does, the first one's InputError is raised."""
    results = []
    if len(fields) > 1:
        walk = fields[0].walk
        doubts, advises, walk.advises = dict(walk.doubts), walk.advises, False
        for field in fields:
            with contextlib.suppress(InputError):
                results.append(validate(field))
        walk.doubts, walk.advises = doubts, advises  # any one of them may be meant
    return results or [validate(field) for field in fields[:1]]


def _advance(fields: Sequence[Field], step: Callable[[Field], Iterable[Field]]) -> list[Field]:
    return [field for found in for_any(fields, step) for field in found]


def _step(field: Field, step: object) -> list[Field]:
    if isinstance(step, str):
        return [field.key(step)]
    if isinstance(step, int):
        return [field.index(step)]
    if isinstance(step, Selection):
        return _query([field], step.query)
    return field.children()


def _query(fields: list[Field], query: Any) -> list[Field]:
    """Follows a query that the JSONPath library has parsed."""
    from jsonpath.segments import JSONPathChildSegment

    for segment in query.segments:
        if not isinstance(segment, JSONPathChildSegment):
            return [fields[0].computed(str(query))]
        found = (_advance(fields, partial(_select, selector=each)) for each in segment.selectors)
        fields = [field for selected in found for field in selected]
    return fields


def _select(field: Field, selector: Any) -> list[Field]:
    from jsonpath import selectors

    if isinstance(selector, selectors.NameSelector):
        return [field.key(selector.name)]
    if isinstance(selector, selectors.IndexSelector):
        return [field.index(selector.index)]
    if isinstance(selector, selectors.SliceSelector):
        return [field.index(None)]
    if not isinstance(selector, selectors.Filter):
        return field.children()

    def tested(child: Field) -> Field:
        _test(child, selector.expression)
        return child

    return for_any(field.children(), tested)


def _test(current: Field, node: Any) -> list[Field]:
    """Validates a filter's expression. Returns the fields that it stands for, if it is a path."""
    from jsonpath import filter as nodes

    if isinstance(node, nodes.RelativeFilterQuery):
        return _query([current], node.path)
    if isinstance(node, nodes.FilterQuery):
        return []
    operands = [_test(current, child) for child in node.children()]
    if isinstance(node, nodes.InfixExpression) and node.operator not in ("&&", "||"):
        for fields, other in zip(operands, (node.right, node.left), strict=True):
            if isinstance(other, nodes.FilterExpressionLiteral):
                for_any(fields, partial(_compare, operator=node.operator, value=other.value))
    return []


def _compare(field: Field, operator: str, value: Any) -> None:
    if operator in ("==", "!="):
        values.compare(field, value, by_quantity=False)
    elif values.require_type(field, value, by_quantity=False):
        values.order(field, value)
        if type_of(value) == "number":
            values.record_zero(field, 0)
