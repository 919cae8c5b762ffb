"""Field paths, as kubectl's JSONPath writes them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

from gherkube.checks.segments import (
    ABSENT,
    Segments,
    format_path,
    from_pointer,
    require_writable,
    to_pointer,
    value_at,
)
from gherkube.errors import InputError

Hit = tuple[Segments, Any]
_Step = str | int | Callable[[Any], Iterator[Hit]]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NAME = r"""(?:[^\s.\[\]{}()'"\\*?,=!<>&|]|\\.)++"""
_STEP = re.compile(
    rf"""(?P<descend>\.(?=\.))
    | \.(?P<name>{_NAME})
    | \.?\[\s*(?P<quoted>{_QUOTED})\s*\]
    | \.?\[\s*(?P<index>-?[0-9]{{1,18}})\s*\]
    | (?P<wildcard>\.\*|\.?\[\s*\*\s*\])
    | \.?(?P<selection>\[\s*[-0-9:?'"](?:{_QUOTED}|[^\[\]'"]|\[(?:{_QUOTED}|[^\[\]'"])*+\])*+\])
    """,
    re.VERBOSE | re.DOTALL,
)


class FieldPath:
    """A path to fields of an object, in kubectl's JSONPath syntax.

    Raises InputError if the text is not a path.

    Example:
        FieldPath(".status.conditions[?(@.type=='Ready')].status").get(obj)
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self._steps: list[_Step] = []
        self._is_plural = False
        source = text.strip()
        if source.startswith("{") and source.endswith("}"):
            source = source[1:-1].strip()
        source = re.sub(r"^\$(?=[.\[]|$)", "", source)
        if source in ("", "."):
            raise InputError("The path is empty. Write one such as .spec.replicas.")
        if source.startswith("/"):
            raise self._malformed("it has slashes where dots belong")
        self._read(source if source[0] in ".[" else f".{source}")

    @classmethod
    def of(cls, segments: Segments) -> Self:
        """The path to the field with these keys and indexes."""
        return cls(format_path(segments))

    @property
    def plain(self) -> Segments | None:
        """The keys and indexes, unless the path has a filter or wildcard."""
        segments = tuple(step for step in self._steps if not callable(step))
        return segments if len(segments) == len(self._steps) else None

    @property
    def root(self) -> str:
        """The first key, or nothing if the path begins with a wildcard."""
        return self._steps[0] if isinstance(self._steps[0], str) else ""

    def locate(self, obj: Any) -> list[Hit]:
        """The segments and value of each field that the path selects."""
        hits, rest = self.reach(obj)
        return [] if rest else hits

    def reach(self, obj: Any) -> tuple[list[Hit], tuple[str | int | None, ...]]:
        """How far the path gets, and the steps that are left; None is a filter or wildcard."""
        hits: list[Hit] = [((), obj)]
        for done, step in enumerate(self._steps):
            further = _advance(hits, step)
            if not further:
                return hits, tuple(None if callable(left) else left for left in self._steps[done:])
            hits = further
        return hits, ()

    def get(self, obj: Any) -> Any:
        """The value or `ABSENT`; the list of hits for a wildcard, or for several hits."""
        values = [value for _, value in self.locate(obj)]
        if not values:
            return ABSENT
        return values if self._is_plural or len(values) > 1 else values[0]

    def target(self, obj: Any) -> Segments:
        """The one field that a write goes to. Its last keys need not exist yet."""
        hits, selecting = selected_by(self, obj), _selecting_steps(self)
        if len(hits) != 1:
            raise InputError(f"{self.text} selects {len(hits)} places; a write needs exactly one.")
        segments = (*hits[0][0], *(step for step in self._steps[selecting:] if not callable(step)))
        require_writable(obj, segments)
        return from_pointer(to_pointer(segments), obj)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FieldPath) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return f"FieldPath({self.text!r})"

    def __str__(self) -> str:
        return self.text

    def _read(self, source: str) -> None:
        position = 0
        while position < len(source):
            match = _STEP.match(source, position)
            if not match or source.startswith("...", position):
                raise self._malformed(f'it cannot be read from "{source[position:]}" on')
            self._steps.append(self._step(match))
            position = match.end()

    def _step(self, match: re.Match[str]) -> _Step:
        if match["name"] or match["quoted"]:
            return _unescape(match["name"] or match["quoted"][1:-1])
        if match["index"]:
            return int(match["index"])
        selection = match["selection"]
        self._is_plural |= not (selection and re.match(r"\[\s*\?", selection))
        if selection:
            return self._selector(selection)
        return _children if match["wildcard"] else descendants

    def _selector(self, selection: str) -> _Step:
        import jsonpath

        try:
            query = jsonpath.JSONPathEnvironment(strict=True).compile("$" + _standard(selection))
        except (jsonpath.JSONPathError, OverflowError) as error:
            raise self._malformed(f"in {selection}, {error.args[0]}") from None
        except ValueError:
            raise self._malformed("a number in it has too many digits") from None

        return Selection(selection, query)

    def _malformed(self, cause: str) -> InputError:
        return InputError(
            f'"{self.text}" is not a path: {cause}. Write one such as .spec.replicas, '
            ".data['tls.crt'] or .status.conditions[?(@.type=='Ready')].status."
        )


@dataclass(frozen=True)
class Selection:
    """A step that is a filter, a slice or a union."""

    text: str
    query: Any
    """As the JSONPath library has parsed it."""

    def __call__(self, value: Any) -> Iterator[Hit]:
        # The library would parse a string as JSON.
        if not isinstance(value, dict | list):
            return
        try:
            matches = list(self.query.finditer(value))
        except OverflowError as error:  # it compiles a filter's regular expression only now
            raise InputError(f"In the filter {self.text}, {error}.") from None
        for match in matches:
            yield from _child(value, match.parts[0])


def steps_of(path: FieldPath) -> list[_Step]:
    """Each is a key, an index, a `Selection`, `descendants` or a wildcard."""
    return path._steps  # noqa: SLF001 - kept out of the public API


def selected_by(path: FieldPath, obj: Any) -> list[Hit]:
    """What the last filter or wildcard selects; without one, the object."""
    hits: list[Hit] = [((), obj)]
    for step in steps_of(path)[: _selecting_steps(path)]:
        hits = _advance(hits, step)
    return hits


def _selecting_steps(path: FieldPath) -> int:
    return max((i + 1 for i, step in enumerate(steps_of(path)) if callable(step)), default=0)


def has_loose_filter(path: FieldPath) -> bool:
    """Whether a hit does not show a filter to be sound: it has `!`, `||`, a union or an order."""
    selections = (step.text for step in steps_of(path) if isinstance(step, Selection))
    return any(re.search(r"[!|,<>]", re.sub(_QUOTED, "", text)) for text in selections)


def _unescape(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name, flags=re.DOTALL)


def _standard(selection: str) -> str:
    """Rewrites kubectl's `@.a\\.b/c` to the standard's `@['a.b/c']`."""

    def rewrite(match: re.Match[str]) -> str:
        if match["name"] is None:
            return match[0].replace("\\.", ".")
        return "['" + re.sub(r"['\\]", r"\\\g<0>", _unescape(match["name"])) + "']"

    number = r"(?<![\w.])[0-9]+\.[0-9]+"
    return re.sub(rf"{_QUOTED}|{number}|\.(?P<name>{_NAME})", rewrite, selection)


def _advance(hits: list[Hit], step: _Step) -> list[Hit]:
    return [
        ((*segments, *further), found)
        for segments, value in hits
        for further, found in (step(value) if callable(step) else _child(value, step))
    ]


def _child(value: Any, segment: str | int) -> Iterator[Hit]:
    if (found := value_at(value, (segment,))) is not ABSENT:
        yield (segment % len(value) if isinstance(segment, int) else segment,), found


def _children(value: Any) -> Iterator[Hit]:
    if isinstance(value, dict):
        yield from (((key,), item) for key, item in value.items())
    elif isinstance(value, list):
        yield from (((index,), item) for index, item in enumerate(value))


def descendants(value: Any) -> Iterator[Hit]:
    yield (), value
    for segments, child in _children(value):
        yield from (((*segments, *further), found) for further, found in descendants(child))
