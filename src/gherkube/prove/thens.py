"""Finds the Thens that hold whatever a system does."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from gherkube.errors import Location
from gherkube.plugin.items import ScenarioItem
from gherkube.prove.history import PassedStep
from gherkube.prove.origins import Origin
from gherkube.steps.prefixes import split_prefixes

_MARK = "A precondition goes under Given, or begins with `as a precondition,`."
_HELD_BEFORE = (
    "holds before any system has answered the last action. Put it after a check that awaits the "
    f"answer, or after `OBJECT is reconciled`. {_MARK}"
)
_READS_BACK = (
    "holds by the scenario's own write. Check what the system does about that write, or put "
    f"`OBJECT is reconciled` before this step to show that it leaves it alone. {_MARK}"
)


def vacuous_thens(
    item: ScenarioItem, clean: Sequence[PassedStep], alone: Sequence[PassedStep]
) -> Iterator[tuple[int, str]]:
    """Yield the index of each vacuous Then, and the reason, which lacks a subject.

    `alone` has the steps that passed with no operator. After its first failure that rerun is in a
    state that the author never meant, so the later steps are judged by the clean run.
    """
    is_answered = has_evidence = False
    for index, (written, role) in enumerate(zip(item.case.steps, item.linted.roles, strict=True)):
        passed_alone = index < len(alone)
        step = alone[index] if passed_alone else clean[index]
        if role == "action" or (role == "step" and written.type != "then"):
            may_have_waited = step.has_waited or role == "step"
            is_answered, has_evidence = may_have_waited and not passed_alone, False
        elif step.is_guard or (role == "trial" and not passed_alone):
            is_answered = has_evidence = True
        elif step.origin is Origin.OTHER or index == len(alone):
            is_answered |= not passed_alone
        elif written.type != "then" or role == "memory" or _is_precondition(written.text):
            continue
        # After an answer, what still holds is a guard, unless it reads back the system's input.
        elif not is_answered or (step.origin is Origin.OWN_INPUT and not has_evidence):
            yield index, _HELD_BEFORE if step.origin is Origin.EARLIER else _READS_BACK


def always_vacuous(
    found: Mapping[ScenarioItem, Mapping[int, str]], caught: Collection[tuple[str, int]]
) -> Iterator[tuple[ScenarioItem, int, str]]:
    """Yield each Then once, unless it caught a fault or can fail in another scenario.

    The rows of an outline share their steps, and so do the scenarios under a Background.
    """
    passed_over: set[tuple[Location, ...]] = set()
    for item, reasons in found.items():
        for index in range(len(item.case.steps)):
            if index not in reasons or (item.nodeid, index) in caught:
                passed_over.add(_place(item, index))
    for item, reasons in found.items():
        for index, reason in reasons.items():
            if _place(item, index) not in passed_over:
                passed_over.add(_place(item, index))
                yield item, index, reason


def _place(item: ScenarioItem, index: int) -> tuple[Location, ...]:
    """A shared step's Then has one place for each call, since it may be vacuous in only one."""
    step = item.case.steps[index]
    return tuple(map(item.case.location_of, (*step.calls, step)))


def _is_precondition(text: str) -> bool:
    return any(prefix.word == "precondition" for prefix in split_prefixes(text)[0])
