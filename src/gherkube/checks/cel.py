"""Checks an object with a CEL expression on `self`."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from gherkube.checks import staleness
from gherkube.checks.counters import with_counters
from gherkube.checks.mismatch import Check, Mismatch, missing, type_of
from gherkube.checks.paths import FieldPath
from gherkube.checks.reads import CelRead, reading
from gherkube.checks.segments import with_value
from gherkube.errors import InputError
from gherkube.kube.objects import Object

MAX_EXPRESSION_LENGTH = 4096

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_FIELD = re.compile(rf"{_STRING}|\bself((?:\.\w++(?!\s*\()|\[(?:\d+|{_STRING})\])+)")
_ASKED_FOR = re.compile(r"""\bhas\s*\([^()]*\)|['"]\w+['"]""")
# The library's own messages can quote the object's values.
_PROBLEMS = {
    KeyError: "reads a field that is not there",
    IndexError: "reads past the end of a list",
    TypeError: "combines values whose types do not fit",
    ZeroDivisionError: "divides by zero",
}


def satisfies(expression: str) -> Check:
    """Check that the CEL expression is true, and rests on no stale condition."""
    program = _compile(expression)
    # An expression that asks whether a counter is there gets the true answer.
    asked_for = re.findall(r"\w+", " ".join(_ASKED_FOR.findall(expression)))
    counters = set(re.findall(r"\w+", expression)) - set(asked_for)

    def evaluate(obj: Object) -> str | None:
        """None if the expression is true, else what it does instead."""
        try:
            result = program.execute({"self": obj})
        except (LookupError, TypeError, ValueError, ArithmeticError, RuntimeError) as error:
            _raise_if_miswritten(error, expression)
            key = error.args[0] if isinstance(error, KeyError) and error.args else None
            if isinstance(key, str) and key in re.findall(r"\w+", expression):
                return f'reads the field "{key}", which is not there'
            return _PROBLEMS.get(type(error), "gives a function a value that it cannot take")
        if not isinstance(result, bool):
            raise InputError(
                f"The CEL expression gives a {type_of(result) or 'value'}, not true or false. "
                "Compare it with something."
            )
        return None if result else "is false"

    def check(obj: Object) -> list[Mismatch]:
        obj = with_counters(obj, counters)
        if problem := evaluate(obj):
            return [Mismatch((), f"the expression {problem}"), *_fields_read(expression, obj)]
        return _stale(expression, obj, evaluate)

    return reading(check, CelRead(expression), negative=True)


def _compile(expression: str) -> Any:
    import cel

    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise InputError(f"A CEL expression may have {MAX_EXPRESSION_LENGTH} characters at most.")
    if not expression.strip():
        raise InputError("The CEL expression is empty.")
    try:
        program = cel.compile(expression)
    except ValueError as error:
        found = re.search(r"<input>:\d+:(\d+): (.*)", str(error))
        cause = f" at column {found[1]}: {found[2].partition(' expecting')[0]}" if found else ""
        raise InputError(f"This is not valid CEL{cause}.") from None
    if "self" not in program.variables():
        raise InputError("The CEL expression does not read the object. Begin its fields with self.")
    return program


def _raise_if_miswritten(error: Exception, expression: str) -> None:
    if unknown := re.match(r"Undefined variable or function: '([\w.]+)'", str(error)):
        raise InputError(
            f'CEL knows no "{unknown[1]}" here. The object is self, and only the standard '
            "functions exist, without the extensions of Kubernetes."
        ) from None
    regex = re.match(r"Function 'matches' error: '(.*)' not a valid regex", str(error))
    if regex and regex[1] in expression:
        raise InputError(f'"{regex[1]}" is not a regular expression.') from None


def _fields_read(expression: str, obj: Object) -> list[Mismatch]:
    found = []
    for text in dict.fromkeys(filter(None, _FIELD.findall(expression))):
        hits, rest = FieldPath(text).reach(obj)
        path, value = hits[0]
        if rest:
            found.append(Mismatch(path, missing(path, value, rest), label=f"self{text}"))
        else:
            found.append(Mismatch(path, actual=value, label=f"self{text}"))
    return found


def _stale(
    expression: str, obj: Object, evaluate: Callable[[Object], str | None]
) -> list[Mismatch]:
    """The stale conditions that the result rests on.

    One counts if its type is named, or if other values in it would change the result.
    """
    words = set(re.findall(r"\w+", expression))
    if "conditions" not in words or "observedGeneration" in words:
        return []
    literals = _literals(expression)
    named = _literals(re.sub(rf"!=\s*(?:{_STRING})", "", expression))
    found = []
    for path, condition in staleness.all_conditions(obj):
        is_read = all(key in words for key in path if isinstance(key, str))
        if is_read and (stale := staleness.stale_condition(obj, path)):
            others = (with_value(obj, path, other) for other in _variants(condition, literals))
            if str(condition.get("type")) in named or any(map(evaluate, others)):
                found += stale
    reads_main = re.search(r"status\W+conditions", expression)
    return found or (staleness.stale_status(obj) if reads_main else [])


def _literals(expression: str) -> set[str]:
    return {text[1:-1] for text in re.findall(_STRING, expression)}


def _variants(condition: Object, literals: set[str]) -> Iterator[Object]:
    """What the condition might yet become, in the terms that the expression can tell apart."""
    for text in {"", *literals}:
        yield {**condition, "status": text, "reason": text, "message": text}
    if str(condition.get("type")) not in literals:
        yield {**condition, "type": ""}
