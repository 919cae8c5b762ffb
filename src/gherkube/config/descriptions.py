"""Puts each field's docstring into the JSON Schema.

Pydantic's `use_attribute_docstrings` reads the source at import, which slows every run.
"""

from __future__ import annotations

import ast
import inspect
import itertools
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Add a description to each property of a model's schema, from the model's source."""
    for owner in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        (definition,) = ast.parse(inspect.getsource(owner)).body
        assert isinstance(definition, ast.ClassDef)
        for pair in itertools.pairwise(definition.body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    if field := model.model_fields.get(name):
                        schema["properties"][field.alias]["description"] = inspect.cleandoc(text)
