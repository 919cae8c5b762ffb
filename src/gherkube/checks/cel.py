"""Checks an object with a CEL expression on `self`."""

import functools
import json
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

_TRIPLE = ("'''", '"""')
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_STRING = "|".join([*(rf"{quotes}(?:[^\\]|\\.)*?{quotes}" for quotes in _TRIPLE), _QUOTED])
_FIELD = re.compile(rf"{_STRING}|\bself((?:\.\w++(?!\s*\()|\[(?:\d+|{_QUOTED})\])+)")
_EXISTS_ONE = re.compile(rf"{_STRING}|\b(existsOne)(?=\s*\()")  # its newer name
_ASKED_FOR = re.compile(r"""\bhas\s*\([^()]*\)|['"]\w+['"]""")
# The library's own messages can quote the object's values.
_PROBLEMS = {
    "NOT_FOUND": "reads a field that is not there",
    "No matching overloads|Applying SELECT|.*expected integer": (
        "combines values whose types do not fit"
    ),
    "Index error": "reads past the end of a list",
    "(divide|modulus) by zero": "divides by zero",
}
_NUL = re.compile(r"\\(?:[xX]00|000|u0000|U0{8})")
_INTEGERS = range(-(2**63), 2**63)


def satisfies(expression: str) -> Check:
    """Check that the CEL expression is true, and rests on no stale condition."""
    program = _compile(expression)
    # An expression that asks whether a counter is there gets the true answer.
    asked_for = re.findall(r"\w+", " ".join(_ASKED_FOR.findall(expression)))
    counters = set(re.findall(r"\w+", expression)) - set(asked_for)

    def evaluate(obj: Object) -> str | None:
        """None if the expression is true, else what it does instead."""
        if _NUL.search(expression) and "\\u0000" in json.dumps(obj):
            raise InputError("CEL cannot see the object's NUL characters. Use `matches` instead.")
        try:
            value = program.eval(data={"self": _representable(obj)})
            if value.type().name() == "ERROR":
                return _problem(str(value.value()), expression)
            result = value.plain_value()
        except RuntimeError as error:
            if not str(error).startswith("Unimplemented type"):  # Python has no optional
                return _problem(str(error), expression)
            result = None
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


@functools.cache
def _environment(*, has_self: bool) -> Any:
    from cel_expr_python import cel
    from cel_expr_python.ext.ext_optional import ExtOptional

    variables = {"self": cel.Type.DYN} if has_self else {}
    return cel.NewEnv(variables=variables, extensions=[ExtOptional()])


def _compile(expression: str) -> Any:
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise InputError(f"A CEL expression may have {MAX_EXPRESSION_LENGTH} characters at most.")
    if not expression.strip():
        raise InputError("The CEL expression is empty.")
    # With it, a misspelt field would pass for an absent one, and the schema is not asked.
    if re.search(r"[.\[]\s*\?", re.sub(f"{_STRING}|//.*", "", expression)):
        raise InputError("This is not valid CEL here: write has(self.a) in place of self.?a.")
    expression = _EXISTS_ONE.sub(lambda found: "exists_one" if found[1] else found[0], expression)
    try:
        # The type checker would refuse what evaluation allows, such as `size(self.a) < 2.5`.
        program = _environment(has_self=True).compile(expression, disable_check=True)
    except (RuntimeError, TypeError) as error:  # TypeError is for text that is not Unicode
        found = re.search(r"<input>:\d+:(\d+): (.*)", str(error))
        cause = f" at column {found[1]}: {found[2].partition(' expecting')[0]}" if found else ""
        if "recursion" in str(error):
            cause = ": it has more than 32 levels of nesting"
        raise InputError(f"This is not valid CEL{cause}.") from None
    if "self" not in _undeclared(expression, has_self=False):
        raise InputError("The CEL expression does not read the object. Begin its fields with self.")
    if unknown := _undeclared(expression, has_self=True):
        raise InputError(
            f'CEL knows no "{unknown[0]}" here. The object is self, and only the standard '
            "functions exist, without the extensions of Kubernetes."
        )
    return program


def _undeclared(expression: str, *, has_self: bool) -> list[str]:
    """The variables and functions that an expression uses and standard CEL lacks."""
    try:
        _environment(has_self=has_self).compile(expression)
    except RuntimeError as error:
        names = re.findall(r"^[^|\n]*undeclared reference to '\.?(\w+)", str(error), re.MULTILINE)
        return list(names)
    return []


def _representable(value: object) -> object:
    """A copy that the library can hold. Huge integers are doubles, as the API server reads them."""
    if isinstance(value, dict):
        return {_representable(key): _representable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_representable(inner) for inner in value]
    if isinstance(value, str):  # the library would drop all that follows a NUL
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    return float(value) if isinstance(value, int) and value not in _INTEGERS else value


def _problem(error: str, expression: str) -> str:
    """Say what an evaluation's error means. Raises if the expression itself is at fault."""
    if error.startswith("INTERNAL: Iteration budget exceeded"):
        raise InputError(
            "The CEL expression takes more than 10,000 iterations. Check a smaller part of the "
            "object, or use a path with a filter."
        )
    regex = re.match(r"\w+: invalid regular expression: .*?: (.*)", error)
    if regex and any(regex[1] in text.replace("\\\\", "\\") for text in _literals(expression)):
        raise InputError(f'"{regex[1]}" is not a regular expression.')
    key = re.fullmatch(r'NOT_FOUND: Key not found in map : "(\w+)"', error)
    if key and key[1] in re.findall(r"\w+", expression):
        return f'reads the field "{key[1]}", which is not there'
    known = (said for start, said in _PROBLEMS.items() if re.match(rf"(\w+: )?({start})", error))
    return next(known, "gives a function a value that it cannot take")


def paths_read(expression: str) -> list[FieldPath]:
    """The fields of `self` that an expression names."""
    return [FieldPath(text) for text in dict.fromkeys(filter(None, _FIELD.findall(expression)))]


def _fields_read(expression: str, obj: Object) -> list[Mismatch]:
    found = []
    for field in paths_read(expression):
        hits, rest = field.reach(obj)
        path, value = hits[0]
        if rest:
            found.append(Mismatch(path, missing(path, value, rest), label=f"self{field}"))
        else:
            found.append(Mismatch(path, actual=value, label=f"self{field}"))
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
    return {
        text[3:-3] if text[:3] in _TRIPLE else text[1:-1]
        for text in re.findall(_STRING, expression)
    }


def _variants(condition: Object, literals: set[str]) -> Iterator[Object]:
    """What the condition might yet become, in the terms that the expression can tell apart."""
    for text in {"", *literals}:
        yield {**condition, "status": text, "reason": text, "message": text}
    if str(condition.get("type")) not in literals:
        yield {**condition, "type": ""}
