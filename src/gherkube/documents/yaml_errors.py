"""Explains YAML syntax errors, without quoting the line: it may contain a Secret's value."""

import re

import yaml

from gherkube.documents.builder import TOO_DEEP
from gherkube.errors import InputError, Location

_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")

_ADVICE_BY_LINE = {
    r"^ *\t": "The line is indented with a tab; use spaces.",
    r"^ *\u00a0|:\u00a0": "The line contains a no-break space; use plain spaces.",
    r"[\u2018\u2019\u201c\u201d]": "The line contains curly quotes; use straight ones.",
    r"^```": "This is a Markdown code fence; remove it.",
    r"\{\{": "If this is a template ({{ ... }}), render it first.",
}
_ADVICE_BY_PROBLEM = {
    "mapping values are not allowed": 'Check the indentation, and quote text that contains ": ".',
    "cannot start any token": "Quote text that begins with @, ` or %.",
    "unknown escape": "Within double quotes write \\\\ for a backslash, or use single quotes.",
    "unexpected end of stream": "A quote is not closed.",
    "expected ':'": "A key needs a colon and a space after it.",
    "expected key": "Check the indentation and the quotes.",
    "expected '-'": "Check the indentation.",
}


def refuse_control_characters(text: str, at: Location) -> None:
    if found := _FORBIDDEN.search(text):
        raise InputError(
            f"YAML does not allow the character U+{ord(found[0]):04X}. "
            "Remove it, or write it as an escape within double quotes.",
            at=at.below(text.count("\n", 0, found.start())),
        )


def explain(error: yaml.MarkedYAMLError, text: str, at: Location) -> InputError:
    """Turn the parser's error into one that names the line, the cause and the fix."""
    lines = text.rstrip("\n").split("\n")
    problem = error.problem or "it cannot be read"
    found = error.problem_mark.line if error.problem_mark else 0
    began = error.context_mark.line if error.context_mark else found
    # These are noticed only later than where they were made.
    if found >= len(lines) or "expected ':'" in problem:
        found = began
    found, began = min(found, len(lines) - 1), min(began, len(lines) - 1)

    if "nesting depth" in problem:
        return InputError(TOO_DEEP, at=at.below(found))
    message = f"This is not valid YAML: {problem}"
    if error.context and began != found:
        message += f" ({error.context} that begins on line {at.below(began).line})"
    advice = [say for sign, say in _ADVICE_BY_LINE.items() if re.search(sign, lines[found])]
    if not advice and found and ":\u00a0" in lines[found - 1]:  # it reads as text that goes on
        advice.append("The line before contains a no-break space; use plain spaces.")
    advice += [say for sign, say in _ADVICE_BY_PROBLEM.items() if sign in problem]
    return InputError(" ".join([f"{message}.", *advice[:1]]), at=at.below(found))
