"""Derives plans from a clean run. A plan is the steps that add one fault to a scenario."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gherkube.chaos.observation import Edit, Name, Observation, SystemWrite
from gherkube.steps.ordinals import ordinal

T = TypeVar("T")

_MOST_OF_A_SORT = 3  # later writes of a loop are like its first ones


@dataclass(frozen=True)
class Plan:
    """One fault for one scenario."""

    pattern: str
    system: str
    added: tuple[tuple[int, str], ...]
    """Each step to add, with the index of the scenario's step that it precedes."""
    fault: str
    """The fault in one sentence."""
    about: Name
    dropped: frozenset[int] = frozenset()
    """Steps that would wait for an event that is held back."""
    rank: int = 0
    """The lower, the likelier it is to find something."""
    hides_deletion: bool = False
    """Until it learns of that, a system rightly recreates what the garbage collector deletes."""

    @property
    def step(self) -> int:
        return self.added[0][0]

    @property
    def key(self) -> tuple[tuple[int, str], ...]:
        return self.added

    def id_in(self, scenario: str) -> str:
        return f"{scenario_id(scenario)}-{_short(repr(self.added))}"


def scenario_id(nodeid: str) -> str:
    """How the ids of a scenario's plans begin."""
    return _short(nodeid)


def plans_of(seen: Observation, roles: Sequence[str], lines: Sequence[int]) -> list[Plan]:
    """Return the plans that can matter. `roles` and `lines` are those of the scenario's steps."""
    plans: list[Plan] = []
    for system, installed_by in seen.installed_by.items():
        writes = [w for w in seen.writes if w.system == system and w.step > installed_by]
        answered = {write.step for write in writes if write.change}
        edits = [edit for edit in seen.edits if edit.step > installed_by]
        watched = [edit for edit in edits if edit.resource in seen.watched[system]]
        plans += _kills(writes, lines)
        plans += _failures(writes, lines)
        plans += _broken_watches(system, watched, answered, roles, lines)
        if stale := seen.may_start_stale[system]:
            causes = [e for e in edits if e.resource in stale and e.step in answered]
            plans += _stale_views(system, writes, causes, seen, lines)
    return list({plan.key: plan for plan in plans}.values())


def likeliest_first(plans: Iterable[tuple[T, Plan]]) -> list[tuple[T, Plan]]:
    """Order by rank, but try each different fault once before any is tried in another scenario."""
    seen = Counter[tuple[str, str, str]]()
    keyed = []
    for pair in sorted(plans, key=lambda pair: pair[1].rank):
        plan = pair[1]
        sort = plan.pattern, plan.about.kind, plan.added[0][1].replace(str(plan.about), "")
        keyed.append((plan.rank + 2 * seen[sort], pair))
        seen[sort] += 1
    return [pair for _, pair in sorted(keyed, key=lambda each: each[0])]


def _kills(writes: Sequence[SystemWrite], lines: Sequence[int]) -> Iterator[Plan]:
    changes = [write for write in writes if write.change]
    for index, (write, nth) in enumerate(_numbered(changes, "change")):
        if nth > _MOST_OF_A_SORT:
            continue
        again = "" if nth == 1 else f" for the {ordinal(nth)} time"
        when = f"killed after it {write.change} {_object(write)}{again}"
        is_last = not any(later.step == write.step for later in changes[index + 1 :])
        added = ((write.step, f'system "{write.system}" will be {when}'),)
        fault = f'At line {lines[write.step]}, system "{write.system}" is {when}.'
        yield Plan("kill", write.system, added, fault, write.about, rank=_rank(write) + 3 * is_last)


def _failures(writes: Sequence[SystemWrite], lines: Sequence[int]) -> Iterator[Plan]:
    for write, nth in _numbered(writes, "verb"):
        if not write.change or nth > _MOST_OF_A_SORT:
            continue
        request = f'"{write.verb}" request of system "{write.system}" for {_object(write)}'
        coming = f"the {ordinal(nth)} {request}"
        past = f"At line {lines[write.step]}, the {_which(nth)} {request}"
        added = ((write.step, f"{coming} will fail with 500"),)
        fault = f"{past} fails with 500."
        yield Plan("fail", write.system, added, fault, write.about, rank=_rank(write) + 1)
        added = ((write.step, f"the reply to {coming} will be lost"),)
        fault = f"{past} lands, and its reply is lost."
        # A create is the write that cannot simply be sent again.
        rank = _rank(write) + (1 if write.change == "creates" else 3)
        yield Plan("lost-reply", write.system, added, fault, write.about, rank=rank)


def _broken_watches(
    system: str,
    edits: Sequence[Edit],
    answered: set[int],
    roles: Sequence[str],
    lines: Sequence[int],
) -> Iterator[Plan]:
    def plan(first: Edit, last: Edit, rank: int) -> Plan:
        kind = first.about.kind
        added = (
            (first.step, f'the watches of system "{system}" for {kind} are held'),
            (last.step + 1, f'the held watches of system "{system}" expire'),
        )
        missed = " and ".join(dict.fromkeys(str(lines[each.step]) for each in (first, last)))
        fault = (
            f'The watch of system "{system}" for {kind} breaks, so it misses '
            f"{'line' if first is last else 'lines'} {missed} and sees only the outcome."
        )
        between = frozenset(range(first.step + 1, last.step))
        hides = "deletes" in (first.change, last.change)
        return Plan("coalesce", system, added, fault, first.about, between, rank, hides)

    for edit in edits:
        if edit.step in answered or edit.change == "deletes":
            yield plan(edit, edit, 1 if edit.change == "deletes" else 6)
    for first, last in itertools.combinations(edits, 2):
        between = roles[first.step + 1 : last.step]
        is_next = first.step < last.step and set(between) <= {"check", "trial"}
        is_answered = first.step in answered or last.step in answered
        if is_next and is_answered and first.about == last.about and _undoes(first, last):
            yield plan(first, last, 0)


def _undoes(first: Edit, last: Edit) -> bool:
    if first.change == "updates":
        return last.change == "deletes" or any(
            one[: len(other)] == other[: len(one)] for one in first.paths for other in last.paths
        )
    # What a system never saw created, it need not act on.
    return (first.change, last.change) == ("deletes", "creates") and not first.has_finalizer


def _stale_views(
    system: str,
    writes: Sequence[SystemWrite],
    causes: Sequence[Edit],
    seen: Observation,
    lines: Sequence[int],
) -> Iterator[Plan]:
    """Plan views that may make it do again what is harmful now: delete, or generate a Secret."""
    restart = len(lines), f'system "{system}" is restarted on the stale view'
    start = f'At the end, system "{system}" restarts on a stale view'
    harmful = set()
    for write, nth in _numbered(writes, "verb"):
        is_secret = (write.about.kind, write.change) == ("Secret", "creates")
        is_harmful = write.verb == "delete" or is_secret
        if is_harmful and write.about in seen.snapshot.objects and nth <= _MOST_OF_A_SORT:
            harmful.add(write.step)
            request = f'"{write.verb}" request'
            coming = f'the {ordinal(nth)} {request} of system "{system}" for {write.about}'
            past = f"its {_which(nth)} {request} for {write.about}"
            rank = int(is_secret) if nth == 1 else 4
            # With everything stale, a conflict on another write often stops it first.
            edited = {edit.about.kind for edit in causes if edit.step == write.step}
            for of in ("", *(f" of {kind}" for kind in sorted(edited) if not is_secret)):
                added = (write.step, f"a stale view{of} will be kept from before {coming}"), restart
                fault = f"{start}{of}, from before {past}."
                yield Plan("stale", system, added, fault, write.about, rank=rank)
    for edit in causes:
        keep = f'a stale view of {edit.about.kind} is kept for system "{system}"'
        fault = f"{start} of {edit.about.kind}, from before line {lines[edit.step]}."
        rank = 0 if edit.step in harmful and edit.change != "creates" else 4
        yield Plan("stale", system, ((edit.step, keep), restart), fault, edit.about, rank=rank)


def _numbered(writes: Iterable[SystemWrite], by: str) -> Iterator[tuple[SystemWrite, int]]:
    """Number each write among those of its step that a trigger would count with it."""
    counts = Counter[object]()
    for write in writes:
        for about in {write.about, Name(write.about.kind, None, write.about.namespace)}:
            counts[write.step, getattr(write, by), about, write.status] += 1
        yield write, counts[write.step, getattr(write, by), write.about, write.status]


def _rank(write: SystemWrite) -> int:
    if write.change == "deletes" or (write.change, write.about.kind) == ("creates", "Secret"):
        return 0
    return 1 if write.change == "creates" else 3 if write.status else 2


def _object(write: SystemWrite) -> str:
    return f"the status of {write.about}" if write.status else str(write.about)


def _which(nth: int) -> str:
    return "first" if nth == 1 else ordinal(nth)


def _short(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:6]
