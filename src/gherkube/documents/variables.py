"""Expands `${name}` in text."""

import json
import re
from collections.abc import Mapping
from typing import Any

from gherkube.errors import InputError, suggest

Variables = Mapping[str, Any]

# Anything between the braces counts as a name, so that `${ ID }` is an error and not plain text.
_REFERENCE = re.compile(r"\$(?P<escape>\$)?\{(?:(?P<name>[^{}\n]*)\})?")
_ESCAPE_ADVICE = "For a literal ${, write $${."


def sole_name(text: str) -> str | None:
    """The name, if the text is one reference and nothing else."""
    match = _REFERENCE.fullmatch(text)
    return match["name"] if match and not match["escape"] else None


def expand_text(text: str, variables: Variables, *, keep_unknown: bool = False) -> str:
    """Replace each `${name}` by its value, which is not expanded again."""

    def replace(match: re.Match[str]) -> str:
        name = match["name"]
        known = name is not None and name in variables
        if keep_unknown and not known:
            return match[0]
        if match["escape"]:
            return match[0][1:]
        if name is None:
            raise InputError(f"A ${{ has no closing brace. {_ESCAPE_ADVICE}")
        if not known:
            raise InputError(
                f"The variable ${{{name}}} is unknown.{suggest(name, variables)} {_ESCAPE_ADVICE}"
            )
        value = variables[name]
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return _REFERENCE.sub(replace, text)


def parse_set_value(text: str) -> Any:
    """The value of `--set NAME=VALUE`: typed only where that loses nothing of the text."""
    if text in ("true", "false"):
        return text == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text) and -(2**63) <= int(text) < 2**63:
        return int(text)
    return text
