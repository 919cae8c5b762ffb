"""What an item asks of the run: read from a scenario's tags and steps, or a test's markers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

import pytest

from gherkube.config.durations import parse_duration
from gherkube.documents.features import Case
from gherkube.errors import GherkubeWarning, InputError, Location
from gherkube.lint.cases import LintResult

_MARKERS = {
    "exclusive": "exclusive: the test runs alone, and may stop or reconfigure a system",
    "quiet": "quiet: as exclusive, and only once earlier clean-up has ended",
    "id": "id(*ids): the requirements that the test covers, as the tag @id:",
    "requires": "requires(*capabilities): skip unless the cluster or a system has each of them",
    "step_timeout": "step_timeout(duration): the time-out of each wait, and of clean-up",
    "acknowledge": "acknowledge(code, reason): accept the test's warnings with this code",
}
_USAGE = {
    "id": '"L3"',
    "requires": '"audit"',
    "step_timeout": '"60s"',
    "acknowledge": '"CODE", "REASON"',
}
"""An example for each marker that takes arguments."""
_NOT_TAGS = {"parametrize", "usefixtures", "filterwarnings"}


@dataclass(kw_only=True)
class Traits(LintResult):
    """An item's tags and needs, whether it is a scenario or a Python test.

    A Python test names no system before it runs. `problems` are errors in its markers: those of a
    scenario are reported with its feature file.
    """

    at: Location
    tags: list[str] = field(default_factory=list)
    marker_names: list[str] = field(default_factory=list)
    """`--tags` selects a Python test by these too."""
    quiet: bool = False
    skip: bool = False
    """Whether it is tagged @skip. pytest itself acts on a test's marker."""
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a Python test's warnings are acknowledged, by their code."""

    @property
    def runs_alone(self) -> bool:
        return self.exclusive or self.quiet


def register_markers(config: pytest.Config) -> None:
    for line in _MARKERS.values():
        config.addinivalue_line("markers", line)


def scenario_traits(case: Case, linted: LintResult) -> Traits:
    """Read the traits of a scenario from its tags and its linted steps."""
    at, tags = Location(case.file, case.line), list(case.tags)
    needs = {f.name: getattr(linted, f.name) for f in fields(linted) if f.name != "problems"}
    return Traits(**needs, at=at, tags=tags, quiet="quiet" in tags, skip="skip" in tags)


def marker_traits(item: pytest.Item) -> Traits:
    """Read the traits of a Python test from its markers.

    The markers that take arguments are plain tags on a test that does not take `scenario`, and
    if someone else has registered the name.
    """
    marks = list(item.iter_markers())[::-1]  # the closest last, so that its time-out wins
    names = [mark.name for mark in marks]
    at = Location(item.path, (item.location[1] or 0) + 1)
    exclusive, quiet = "exclusive" in names, "quiet" in names
    traits = Traits(at=at, marker_names=names, exclusive=exclusive, quiet=quiet)
    tags, is_ours = [], "gherkube_state" in getattr(item, "fixturenames", ())
    for mark in marks:
        if is_ours and mark.name in _USAGE and mark.name not in _registered_by_others(item.config):
            tags += _apply(mark, traits)
        elif mark.name not in _NOT_TAGS:
            tags.append(mark.name)
    traits.tags = list(dict.fromkeys(tags))
    return traits


def _apply(mark: pytest.Mark, traits: Traits) -> list[str]:
    """Add what a marker asks for to the traits, and return the tags that would ask for the same."""
    if mark.name == "acknowledge" and set(mark.kwargs) == {"reason"}:  # as pytest's `skip` takes it
        mark = pytest.mark.acknowledge(*mark.args, mark.kwargs["reason"]).mark
    name, values = mark.name, mark.args
    if not _has_expected_arguments(mark):  # no error, since it may be the suite's own marker
        message = f"gherkube ignores this `{name}`. It reads @pytest.mark.{name}({_USAGE[name]})."
        traits.warnings.append(GherkubeWarning.at(traits.at, "ignored-marker", message, "marker"))
        return [name]
    if name == "acknowledge":
        traits.reasons[values[0]] = values[1]
        return []
    if name == "requires":
        traits.requires += values
    elif name == "step_timeout":
        try:
            traits.timeout = parse_duration(values[0])
        except ValueError as error:
            traits.problems.append(InputError(f"@pytest.mark.{name}: {error}.", at=traits.at))
    return [f"{name.removeprefix('step_')}:{value}" for value in values]


def _has_expected_arguments(mark: pytest.Mark) -> bool:
    if mark.kwargs or not mark.args:
        return False
    if mark.name == "acknowledge":
        return len(mark.args) == 2 and all(isinstance(v, str) and v.strip() for v in mark.args)
    if mark.name == "step_timeout":
        return len(mark.args) == 1
    return all(isinstance(value, str) and value.split() == [value] for value in mark.args)


def _registered_by_others(config: pytest.Config) -> Iterator[str]:
    """Yield the names of the markers that the suite or another plugin defines."""
    for line in config.getini("markers"):
        if line not in _MARKERS.values():
            yield line.partition(":")[0].partition("(")[0].strip()
