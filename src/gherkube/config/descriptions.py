"""Puts each field's docstring into the JSON Schema.

Pydantic's `use_attribute_docstrings` reads the source at import, which slows every run.
"""

import ast
import functools
import inspect
import itertools
import sys
from typing import Any

from pydantic import BaseModel


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Add a description to each property of a model's schema, from the model's source."""
    for owner in reversed(model.__mro__[: model.__mro__.index(BaseModel)]):
        for pair in itertools.pairwise(_classes_in(owner.__module__)[owner.__name__].body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    if field := model.model_fields.get(name):
                        schema["properties"][field.alias]["description"] = inspect.cleandoc(text)


@functools.cache
def _classes_in(module: str) -> dict[str, ast.ClassDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
