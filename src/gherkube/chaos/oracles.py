"""Compares a run that had a fault with clean runs: the end state, and each object's history."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from gherkube.chaos.fields import Fields, is_literal
from gherkube.chaos.observation import Name, Snapshot
from gherkube.checks.lifetimes import Lifetime
from gherkube.report.text import counted

Oracle = Literal["check", "end state", "history"]

_LONGEST_VALUE = 120
_SEGMENT = re.compile(r"\[(?:'[^']*'|[^]])*\]|\.[^.[]+")
_KEY_WITH_NAME = re.compile(r"\['[^']*\$\{[^']*'\]")
_WINDOW = "for 2 seconds, "


@dataclass(frozen=True)
class Difference:
    """One way in which a run with a fault went otherwise than the clean runs."""

    oracle: Oracle
    symptom: str
    """What it has in common with the same damage in another run."""
    text: str
    about: Name | None = None
    then: str | None = None
    """A step that fails for it."""


class Baseline:
    """What clean runs of one scenario agree on. What varies among them is not compared."""

    def __init__(self, clean: Sequence[Snapshot]) -> None:
        self._clean = clean
        # Whether a deletion has ended yet is only a matter of time.
        self._going = set[Name]().union(*(each.terminating for each in clean))
        self._lasting = set.intersection(*(set(each.objects) for each in clean)) - self._going

    def end_state(self, run: Snapshot) -> Iterator[Difference]:
        for name in sorted(self._lasting, key=str):
            if name in run.objects:
                clean = [each.objects[name] for each in self._clean]
                yield from _fields(name, clean, run.objects[name], run.mask)
            else:
                text = f"{name} is missing at the end. Each clean run has it."
                yield Difference("end state", f"{name.kind} missing", text, name, f"{name} exists")
        yield from self._others(run)

    def history(self, run: Snapshot, *, only_lasting: bool) -> Iterator[Difference]:
        """Fewer creations are no damage: a system may skip a state that is out of date.

        With `only_lasting`, neither is an object that comes and goes once more.
        """
        for name, life in sorted(run.lifetimes.items(), key=lambda pair: str(pair[0])):
            lives = [each.lifetimes.get(name) for each in self._clean]
            if all(lives) and (name in self._lasting or not only_lasting):
                yield from _lifetime(name, [each for each in lives if each], life)

    def _others(self, run: Snapshot) -> Iterator[Difference]:
        """Compare the objects whose names vary, or that no clean run ends with, by number."""

        def others(snapshot: Snapshot) -> list[Name]:
            return sorted(snapshot.objects.keys() - self._lasting - self._going, key=str)

        def counts(snapshot: Snapshot) -> Counter[Name]:
            return Counter(Name(name.kind, None, name.namespace) for name in others(snapshot))

        clean, found = [counts(each) for each in self._clean], counts(run)
        for group in sorted(set(found).union(*clean), key=str):
            least, most = min(c[group] for c in clean), max(c[group] for c in clean)
            going = sum(_is_in(name, group) for name in self._going - run.objects.keys())
            if least <= found[group] <= most + going:
                continue
            symptom = f"{group.kind} {'missing' if found[group] < least else 'left over'}"
            extra = [name for name in others(run) if _is_in(name, group)]
            if most == 0:
                for name in extra:
                    text = f"{name} exists at the end. No clean run has it."
                    yield Difference("end state", symptom, text, name, f"{name} does not exist")
                continue
            lasting = sum(_is_in(name, group) for name in self._lasting)
            text = (
                f"There are {found[group] + lasting} of {group.kind}{group.where} at the end. "
                f"The clean runs have {_range(least + lasting, most + lasting)}."
            )
            then = f"there are {most + lasting} {group.kind}{group.where}"
            about = extra[0] if extra else None
            yield Difference("end state", symptom, text, about, then if least == most else None)


def _is_in(name: Name, group: Name) -> bool:
    return (name.kind, name.namespace) == (group.kind, group.namespace)


def _range(least: int, most: int) -> str:
    return str(most) if least == most else f"{least} to {most}"


def _fields(
    name: Name, clean: list[Fields], found: Fields, mask: Callable[[str], str]
) -> Iterator[Difference]:
    def shown(value: Any, beside: Any = None) -> str:
        """Mask first, since what a cut leaves of a Secret's value is not recognised."""
        return _shown(*(mask(each) if isinstance(each, str) else each for each in (value, beside)))

    always = set.intersection(*map(set, clean))
    sometimes = set[str]().union(*clean) - always
    # Where keys come and go, a new one is no surprise.
    open_ended = tuple({_parent(path) for path in sometimes})
    for path in sorted(always | (found.keys() - sometimes)):
        field, values = f'{name} field "{path}"', [each.get(path) for each in clean]
        is_stable = all(value == values[0] for value in values)
        then = None
        if path not in always:
            if path.startswith(open_ended):
                continue
            text = f"{field} is {shown(found[path])} at the end. No clean run has it."
            then = f"{field} is absent"
        elif path not in found or (is_stable and found[path] != values[0]):
            now = shown(found[path], beside=values[0]) if path in found else "absent"
            expected = (
                f"ends with {shown(values[0], beside=found.get(path))}" if is_stable else "has it"
            )
            text = f"{field} is {now} at the end. Each clean run {expected}."
            if is_stable and is_literal(values[0]) and "\\" not in json.dumps(values[0]):
                then = f"{field} is {json.dumps(values[0])}"
            elif path not in found and isinstance(values[0], str):
                then = f'{field} matches "."'
        else:
            continue
        symptom = f"{name.kind} {_KEY_WITH_NAME.sub('[*]', path)}"
        yield Difference("end state", symptom, text, name, then)


def _parent(path: str) -> str:
    """The list that a field is in, or else the map."""
    segments = _SEGMENT.findall(path)
    items = [index for index, each in enumerate(segments) if re.match(r"\[[?\d]", each)]
    return "".join(segments[: items[-1] if items else max(len(segments) - 1, 1)])


def _lifetime(name: Name, clean: list[Lifetime], found: Lifetime) -> Iterator[Difference]:
    for what in ("deleted", "created"):
        count, usual = getattr(found, what), _agreed(getattr(each, what) for each in clean)
        if usual is not None and count > usual:
            before = counted(usual, "time") if usual else "never"
            text = f"{name} was {what} {counted(count, 'time')}; in the clean runs, {before}."
            then = f"{_WINDOW}{name} was {what} at most {counted(usual, 'time')}"
            yield Difference("history", f"{name.kind} {what} again", text, name, then)
    for key, values in sorted(found.values.items()):
        if (usual := _agreed(len(each.values.get(key, ())) for each in clean)) and len(
            values
        ) > usual:
            text = f'{name} key "{key}" had {len(values)} values; in the clean runs, {usual}.'
            then = f'{_WINDOW}{name} key "{key}" has had at most {counted(usual, "value")}'
            yield Difference("history", f"{name.kind} {key} regenerated", text, name, then)


def _agreed(counts: Iterable[int]) -> int | None:
    """A count that varies, as that of a loop does, grows with a run's length."""
    first, *others = counts
    return first if all(each == first for each in others) else None


def _shown(value: Any, beside: Any = None) -> str:
    """Show a value. Of a long text, that is the part where it differs from another."""
    if isinstance(value, str) and len(value) > _LONGEST_VALUE:
        pairs = zip(value, str(beside or ""), strict=False)
        same = len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
        start = max(same - _LONGEST_VALUE // 4, 0)
        end = start + _LONGEST_VALUE
        value = "…" * bool(start) + value[start:end] + "…" * (end < len(value))
    return json.dumps(value, ensure_ascii=False) if is_literal(value) else str(value)
