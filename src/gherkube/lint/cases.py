"""Lints one scenario, and works out what it needs to run."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gherkube.checks.cel import satisfies
from gherkube.checks.decoded import require_partial
from gherkube.checks.decoding import Formats
from gherkube.checks.fields import field_matches
from gherkube.checks.paths import FieldPath
from gherkube.checks.selectors import Selector
from gherkube.clusters.base import AUDIT, CAPABILITIES
from gherkube.config.durations import parse_duration
from gherkube.config.model import DEFAULT_CLUSTER, Config
from gherkube.documents.features import Case, Step
from gherkube.documents.manifests import read_manifests
from gherkube.errors import GherkubeWarning, InputError, Location
from gherkube.kube.objects import Object
from gherkube.lint.arguments import argument_warnings
from gherkube.lint.definitions import StepDefinitions
from gherkube.lint.manifests import manifest_warnings
from gherkube.lint.schemas import UNKNOWN_YET, KnownSchemas
from gherkube.lint.warnings import warnings_for
from gherkube.run.run import require_on_cluster, unknown_cluster, unknown_system
from gherkube.scenario.variables import BUILT_IN
from gherkube.steps.definition import Sentence
from gherkube.steps.prefixes import cluster_of
from gherkube.systems.install.release import unknown_release


@dataclass(slots=True)
class LintResult:
    """What linting found in a scenario: its errors and warnings, and what it needs to run."""

    problems: list[InputError] = field(default_factory=list)
    warnings: list[GherkubeWarning] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    """Per step: action, check, trial, memory, or `step` for a plain pytest-bdd one."""
    systems: list[str] = field(default_factory=list)
    releases: list[tuple[str, str]] = field(default_factory=list)
    """Each system and release that a step names."""
    installs_first: list[str] = field(default_factory=list)
    """The systems that it installs before any other step."""
    requires: list[str] = field(default_factory=list)
    clusters: list[str] = field(default_factory=list)
    """Those that its steps name, and those of its systems."""
    requires_on: list[tuple[str, str]] = field(default_factory=list)
    """The cluster and capability for each step that needs one."""
    has_own_steps: bool = False
    """Whether a step is the suite's own, and so may install a system that it does not name."""
    exclusive: bool = False
    expects_crash: bool = False
    timeout: float | None = None


class _KnownNames(Mapping[str, Any]):
    """Stands in for a scenario's variables. Once a suite's own step has run, any name may exist."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values_by_name = {**values, **dict.fromkeys(BUILT_IN, UNKNOWN_YET)}
        self.allows_any = False

    def __getitem__(self, name: str) -> Any:
        if self.allows_any:
            return self.values_by_name.get(name, UNKNOWN_YET)
        return self.values_by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.values_by_name)

    def __len__(self) -> int:
        return len(self.values_by_name)


def lint_case(
    case: Case, definitions: StepDefinitions, config: Config, *, is_part: bool = False
) -> LintResult:
    """Match each step to its definition and validate its arguments, without running it.

    `is_part` says that unknown steps may come before these.
    """
    linted = LintResult(requires=case.tag_values("requires"), exclusive="exclusive" in case.tags)
    try:
        for written in case.tag_values("timeout"):  # the innermost wins
            linted.timeout = parse_duration(written)
    except ValueError as error:
        at = Location(case.file, case.scenario.line)
        linted.problems.append(InputError(f"@timeout: {error}.", at=at))
    names = _KnownNames(config.variables)
    schemas = KnownSchemas(config, case.file.parent)
    if is_part:
        names.allows_any, schemas.is_certain = True, False
    sentences: list[Sentence | None] = []
    for step in case.steps:
        sentence = None
        try:
            sentence = definitions.sentence_for(step)
            names.allows_any |= sentence is None or not sentence.is_built_in
            if sentence:
                _read_step(linted, case, step, sentence, names, config, schemas)
            else:
                schemas.is_certain = False
        except InputError as error:
            names.allows_any = True  # the step may have been meant to define one
            schemas.is_certain = False
            linted.problems.append(case.error(step, error))
        sentences.append(sentence)
    of_systems = (config.systems[n].cluster for n in linted.systems if n in config.systems)
    linted.clusters = list(dict.fromkeys([*linted.clusters, *of_systems]))
    linted.roles = [sentence.role if sentence else "step" for sentence in sentences]
    linted.has_own_steps = not all(sentence and sentence.is_built_in for sentence in sentences)
    linted.warnings += warnings_for(case, sentences, config)
    return linted


def _read_step(
    linted: LintResult,
    case: Case,
    step: Step,
    sentence: Sentence,
    names: _KnownNames,
    config: Config,
    schemas: KnownSchemas,
) -> None:
    traits = sentence.traits
    linted.exclusive |= traits.get("exclusive", False)
    linted.expects_crash |= traits.get("expects_crash", False)
    linted.requires += [traits["requires"]] if "requires" in traits else []
    linted.systems += [name for name in traits.get("installs", ()) if name not in linted.systems]
    sentence.refuse_misuse(step.text, is_then=step.written_type == "then")
    at = case.location_of(step)
    docstring_at = Location(at.file, step.docstring_line)
    values = sentence.read(step.text, step.docstring, step.table, docstring_at, names)
    if name := values.get(traits.get("defines", "")):
        names.values_by_name[name] = UNKNOWN_YET
    cluster = _read_clusters(linted, step, sentence, values, names, config)
    if not sentence.is_built_in:
        schemas.is_certain &= sentence.role in ("check", "memory")
        return
    known = {k: v for k, v in values.items() if UNKNOWN_YET not in str(v)}
    if (system := known.get("system")) is not None:
        if system not in config.systems:
            raise unknown_system(system, config)
        linted.systems += [] if system in linted.systems else [system]
        if (release := known.get("release")) is not None:
            if release not in config.systems[system].releases:
                raise unknown_release(system, release, config.systems[system])
            linted.releases.append((system, release))
        is_opening = case.steps.index(step) == len(linted.installs_first)
        if is_opening and sentence.name.startswith('system "system" is installed'):
            linted.installs_first.append(system)
    if "path" in known:
        FieldPath(known["path"])
    selector = known.get("selector", getattr(known.get("target"), "selector", None))
    if selector is not None:
        Selector(selector)
    if "regex" in known:
        field_matches(FieldPath(".any"), known["regex"])
    if "formats" in values and values.keys() & {"path", "document"}:
        Formats(values["formats"]).require_fields()
    if "formats" in values and "document" in known:
        require_partial(known["document"])
    if "expression" in known:
        satisfies(known["expression"])
    warnings = manifest_warnings(values, traits.get("reads_file"), at, names)
    warnings += argument_warnings(step, values, at, set(names), is_check=sentence.role == "check")
    linted.warnings += [case.warning(step, each.code, each.message) for each in warnings]
    may_be_written = names.allows_any or any(s.text.endswith("script runs:") for s in case.steps)
    manifests = [manifest.obj for manifest in values.get("manifests", ())]
    if "reads_file" in traits and "file" in known and not may_be_written:
        is_partial = traits["reads_file"] == "partial manifests"
        manifests = _read_file(known["file"], at.file.parent, frozenset(names), is_partial)
    if sentence.role not in ("check", "memory"):
        schemas.record(values, manifests)
        return
    # A scenario that may be skipped can be meant for another version of the CRD.
    may_be_skipped = bool(set(linted.requires) - set(CAPABILITIES)) or "skip" in case.tags
    here = [n for n, system in config.systems.items() if system.cluster == cluster]
    systems = [name for name in linted.systems if name in here]
    for error in () if may_be_skipped else schemas.problems(values, systems):
        if schemas.is_certain:
            linted.problems.append(case.error(step, InputError(error.message)))
        else:  # the run decides
            linted.warnings.append(case.warning(step, "not-in-schema", error.message))


def _read_clusters(
    linted: LintResult,
    step: Step,
    sentence: Sentence,
    values: Mapping[str, Any],
    names: _KnownNames,
    config: Config,
) -> str:
    """Check and note the clusters that a step names, and return the one that it runs on."""
    prefix = cluster_of(step.text, names)
    values = values if sentence.is_built_in else {}
    for name in (prefix, values.get("cluster")):
        if name is not None and UNKNOWN_YET not in name:
            if name not in config.cluster_names:
                raise unknown_cluster(name, config)
            linted.clusters.append(name)
    system = config.systems.get(values.get("system", ""))
    cluster = prefix or (system.cluster if system else DEFAULT_CLUSTER)
    if cluster in config.cluster_names:
        needed = sentence.traits.get("requires")
        # Its requests and permissions are all that a system has on another cluster.
        if system and needed != AUDIT and "may" not in values:
            require_on_cluster(values["system"], prefix, config)
        if needed in CAPABILITIES and sentence.is_built_in:
            linted.requires_on.append((cluster, needed))
    return cluster


@functools.cache
def _read_file(
    pattern: str, directory: Path, names: frozenset[str], is_partial: bool
) -> list[Object]:
    variables = dict.fromkeys(names, UNKNOWN_YET)
    return [each.obj for each in read_manifests(pattern, directory, variables, partial=is_partial)]
