"""Follows the fields of a CEL expression through a schema.

The CEL library takes no JSON Schema and does not expose its syntax tree. So this reads an
expression that the library has accepted, and says nothing about what it does not understand.
"""

from __future__ import annotations

import ast
import contextlib
import re
import warnings
from dataclasses import dataclass, replace
from typing import Any

from gherkube.errors import InputError
from gherkube.schemas import values
from gherkube.schemas.fields import Field, a, a_or_b

_TOKEN = re.compile(
    r"""//[^\n]*
    | [rR][bB]?(?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")
    | [bB]?(?:'''.*?'''|\"\"\".*?\"\"\"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | 0[xX][0-9a-fA-F]+[uU]? | (?:\d*\.)?\d+(?:[eE][-+]?\d+)?[uU]?
    | \w+ | [=!<>]= | && | \|\| | \S""",
    re.VERBOSE | re.DOTALL,
)
_RELATIONS = ("==", "!=", "<", "<=", ">", ">=", "in")
_LEVELS = (("||",), ("&&",), _RELATIONS, ("+", "-"), ("*", "/", "%"))
_MACROS = ("all", "exists", "exists_one", "existsOne", "filter", "map")
_SEARCHES = ("contains", "startsWith", "endsWith")
_RESULTS = {"size": "integer", "int": "integer", "double": "number", "string": "string"}
_RESULTS |= dict.fromkeys(("has", "matches", *_SEARCHES), "boolean")
_CONSTANTS = {"true": True, "false": False, "null": None}


@dataclass(frozen=True)
class _Literal:
    """A value that the expression spells out."""

    value: Any


@dataclass(frozen=True)
class _List:
    """A list that the expression builds."""

    items: list[_Operand]


_Operand = Field | _Literal | _List | None
"""None is a value of which nothing is known."""


class _NotUnderstood(Exception):
    """The expression has syntax that the reader does not know."""


def validate_expression(root: Field, expression: str) -> None:
    """Raise InputError if the expression reads a field or compares a value that cannot be."""
    tokens = [token for token in _TOKEN.findall(expression) if not token.startswith("//")]
    with contextlib.suppress(_NotUnderstood, RecursionError):
        _Reader(root, tokens).expression()
    if re.search(r"\btype\s*\(", expression):  # it tells the types apart itself
        root.walk.doubts.clear()


class _Reader:
    """A recursive-descent parser whose result for each part is what is known of its value."""

    def __init__(self, root: Field, tokens: list[str]) -> None:
        self._root = root
        self._tokens = ["", *reversed(tokens)]
        self._variables: dict[str, _Operand] = {"self": root}

    def expression(self) -> _Operand:
        result = self._binary(0)
        if not self._accept("?"):
            return result
        self.expression()
        self._expect(":")
        self.expression()
        return None

    def _binary(self, level: int) -> _Operand:
        if level == len(_LEVELS):
            return self._unary()
        left = self._binary(level + 1)
        while operator := self._accept(*_LEVELS[level]):
            right = self._binary(level + 1)
            if operator == "in":
                _membership(left, right)
            elif operator in _RELATIONS:
                _relation(left, right, is_equality=operator in ("==", "!="))
            left = None
        return left

    def _unary(self) -> _Operand:
        if operator := self._accept("!", "-"):
            operand = self._unary()
            if isinstance(operand, _Literal) and type(operand.value) in (int, float):
                return _Literal(-operand.value) if operator == "-" else None
            return None
        operand = self._primary()
        while operator := self._accept(".", "["):
            operand = self._member(operand) if operator == "." else self._index(operand)
        return operand

    def _primary(self) -> _Operand:
        token = self._next()
        if token == "(":
            inner = self.expression()
            self._expect(")")
            return inner
        if token == "[":
            return _List(self._operands("]"))
        if token == "{":
            parts = self._operands("}")
            known = [part.value for part in parts if isinstance(part, _Literal)]
            is_known = len(known) == len(parts)
            return _Literal(dict(zip(known[::2], known[1::2], strict=False))) if is_known else None
        if not token.isidentifier():
            return _literal(token)
        if token in _CONSTANTS:
            return _Literal(_CONSTANTS[token])
        if self._accept("("):
            return self._result_of(token, *self._operands(")")[:1])
        return self._variables.get(token)

    def _member(self, operand: _Operand) -> _Operand:
        if not (name := self._next()).isidentifier():
            raise _NotUnderstood
        if not self._accept("("):
            return operand.key(name) if isinstance(operand, Field) else None
        if name in _MACROS:
            return self._macro(name, operand)
        for argument in self._operands(")"):
            is_text = isinstance(argument, _Literal) and isinstance(argument.value, str)
            if name in _SEARCHES and isinstance(operand, Field) and isinstance(argument, _Literal):
                if is_text and operand.types == {"string"}:
                    values.search(operand, argument.value)
                elif operand.types == {"list"}:
                    _membership(argument, operand)
        return self._result_of(name, operand)

    def _index(self, operand: _Operand) -> _Operand:
        index = self.expression()
        self._expect("]")
        if not isinstance(operand, Field):
            return None
        if isinstance(index, _Literal) and isinstance(index.value, str):
            return operand.key(index.value)
        if isinstance(index, _Literal) and type(index.value) is int:
            return operand.index(index.value)
        children = operand.children()
        return children[0] if len(children) == 1 else None

    def _macro(self, name: str, operand: _Operand) -> _Operand:
        variable, outer = self._next(), self._variables
        self._expect(",")
        has_two = self._tokens[-2:-1] == [","]
        self._variables = {**outer, variable: None if has_two else _element(operand)}
        if has_two:
            self._variables[self._tokens[-1]] = None
        body = self._operands(")")
        self._variables = outer
        if name == "map":
            return _List(body[-1:])
        return _List([_element(operand)]) if name == "filter" else None

    def _result_of(self, function: str, operand: _Operand = None) -> _Operand:
        if function not in _RESULTS:
            return None
        result = self._root.computed(f"the result of {function}()", _RESULTS[function])
        if function == "size" and isinstance(operand, Field):
            return replace(result, parent=operand)
        return result

    def _operands(self, end: str) -> list[_Operand]:
        found = []
        while not self._accept(end):
            found.append(self.expression())
            self._accept(",", ":")
        return found

    def _next(self) -> str:
        if not self._tokens[-1]:
            raise _NotUnderstood
        return self._tokens.pop()

    def _accept(self, *tokens: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in tokens else None

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise _NotUnderstood


def _literal(token: str) -> _Operand:
    if not re.match(r"""[rRbB]{0,2}['"]|\.?\d""", token):
        raise _NotUnderstood
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError, ValueError):
        return _Literal(ast.literal_eval(token.rstrip("uU")))  # Python spells them alike
    return None


def _element(operand: _Operand) -> _Operand:
    """What a macro's variable, or the left side of `in`, stands for."""
    if isinstance(operand, _List):
        return operand.items[0] if len(operand.items) == 1 else None
    if not isinstance(operand, Field) or not operand.types:
        return None
    if operand.types == {"map"}:
        return operand.computed(f"a key of {operand.name}", "string")
    return operand.index(None)


def _membership(item: _Operand, container: _Operand) -> None:
    if isinstance(container, _List):
        for each in container.items:
            _relation(item, each, is_equality=True)
        return
    if not isinstance(container, Field) or container.types == {"string"}:
        return
    if container.types == {"map"} and isinstance(item, _Literal) and isinstance(item.value, str):
        container.key(item.value)
    _relation(item, _element(container), is_equality=True)


def _relation(left: _Operand, right: _Operand, *, is_equality: bool) -> None:
    if not isinstance(left, Field):
        left, right = right, left
    if isinstance(left, _List) and isinstance(right, _List):
        for built, other in ((left, right), (right, left)):
            if isinstance(element := _element(built), Field):
                _membership(element, other)
    if not isinstance(left, Field):
        return
    if not is_equality or left.label:
        values.order(left, right.value if isinstance(right, _Literal) else None)
    if isinstance(right, _List):
        if values.require_type(left, [], by_quantity=False):
            _membership(left.index(None), right)
    elif isinstance(right, _Literal) and is_equality:
        values.compare(left, right.value, by_quantity=False)
    elif isinstance(right, _Literal):
        values.require_type(left, right.value, by_quantity=False)
    elif isinstance(right, Field) and right.types and not left.can_be(*right.types):
        problem = f"but the check compares it with {right.name}, {a_or_b(right.types)}."
        if left.schema.types and right.schema.types:
            raise InputError(
                f"In {a(left.walk.kind)}, {left.name} is {a_or_b(left.types)}, {problem}"
            )
        left.doubt(f"in this object it is {a_or_b(left.types)}, {problem}")
