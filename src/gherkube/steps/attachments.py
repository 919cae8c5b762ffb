"""The doc string or table under a step, read as the parameter that a definition asks for."""

from collections.abc import Callable, Sequence
from typing import Any

from gherkube.documents.manifests import parse_manifests
from gherkube.documents.variables import Variables, expand_text
from gherkube.documents.yaml import parse_one
from gherkube.errors import InputError, Location, suggest

TABLE = "table"
DOCSTRING_READERS: dict[str, Callable[[str, Location, Variables], Any]] = {
    "docstring": lambda text, at, variables: expand_text(text, variables),
    "source": lambda text, at, variables: text,
    "document": parse_one,
    "manifests": parse_manifests,
    "partial_manifests": lambda text, at, variables: parse_manifests(
        text, at, variables, partial=True
    ),
}
YAML_READERS = ("document", "manifests", "partial_manifests")


def read_table(
    rows: Sequence[Sequence[str]], columns: Sequence[str], variables: Variables
) -> list[dict[str, str]]:
    """A dict per row. A column whose name ends in ? may be left out."""
    header, *body = rows
    known = [column.removesuffix("?") for column in columns]
    for name in header:
        if known and name not in known:
            advice = suggest(name, known) or f" Its first row must be | {' | '.join(known)} |."
            raise InputError(f'The table cannot have a column "{name}".{advice}')
    if missing := [c for c in columns if not c.endswith("?") and c not in header]:
        raise InputError(f'The table lacks the column "{missing[0]}".')
    if len(set(header)) < len(header):
        raise InputError("Two columns of the table have the same name.")
    if not body:
        raise InputError("The table has no rows under its header, so it would prove nothing.")
    return [
        {name: expand_text(cell, variables) for name, cell in zip(header, row, strict=True)}
        for row in body
    ]
