"""A run's options, validated and laid over its config."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from gherkube.clusters.lifecycle import provider_class
from gherkube.config.durations import parse_duration
from gherkube.config.loading import load_config
from gherkube.config.model import MOST_CLUSTERS, MOST_PARALLEL, Config, Provider, namespace_name
from gherkube.documents.variables import parse_set_value
from gherkube.errors import InputError
from gherkube.scenario.variables import BUILT_IN

_NEED_ONE_AT_A_TIME = (
    *("gherkube_pause_on_failure", "gherkube_debugger", "usepdb", "trace"),
    *("stepwise", "setupshow", "setuponly", "setupplan", "max_suite_reruns"),
)


@dataclass(frozen=True)
class Options:
    """The config with the flags applied, and the flags that have no config key."""

    config: Config
    provider: Provider | None
    """Only if the user named one on the command line."""
    matches_tags: Callable[[Sequence[str]], bool]
    named_tags: Sequence[str]
    """Those in --tags, without the @."""
    shard: tuple[int, int] | None
    report: Path | None
    keep: bool
    show_secrets: bool
    traceback: bool
    repeat: int = 1
    pause_on_failure: bool = False
    fail_on_warning: bool = False
    baseline: Path | None = None
    is_parallel: bool = False
    """Whether forked workers run the scenarios."""
    may_copy_cluster: bool = False
    """Whether workers may get clusters of their own, unless the run's is a kept one."""

    @property
    def reports(self) -> Path | None:
        """A directory of reports, if there is any reason to describe the run in full."""
        return self.report or self.baseline

    @classmethod
    def read(cls, pytest_config: pytest.Config, file: Path | None) -> Options:
        """Load the config file and apply the flags. Raises InputError for a bad value."""

        def given(name: str) -> Any:
            return pytest_config.getoption(f"gherkube_{name}")

        config = load_config(file)
        kubeconfig = Path(given("kubeconfig")).absolute() if given("kubeconfig") else None
        provider, context, timeout = given("cluster"), given("context"), given("timeout")
        cluster = {"provider": provider, "kubeconfig": kubeconfig, "context": context}
        settings = config.cluster.model_copy(update={k: v for k, v in cluster.items() if v})
        if (kubeconfig or context) and not provider_class(settings.provider).is_shared:
            raise InputError("--kubeconfig and --context need `--cluster existing`.")
        if given("pause_on_failure") and pytest_config.getoption("tx", None):
            raise InputError("--pause-on-failure needs the terminal, so leave out -n.")
        changes: dict[str, Any] = {
            "cluster": settings,
            "variables": config.variables | _variables(given("set") or []),
            "timeout": config.timeout if timeout is None else _timeout(timeout),
        }
        for key, most in (("parallel", MOST_PARALLEL), ("parallel_clusters", MOST_CLUSTERS)):
            if (written := given(key)) is not None:
                changes[key] = _count(f"--{key.replace('_', '-')}", written, most)
        if (name := given("namespace")) is not None:
            changes["namespace"] = config.namespace.model_copy(update={"name": _namespace(name)})
        if taken := [name for name in BUILT_IN if name in changes["variables"]]:
            raise InputError(f"${{{taken[0]}}} is built in, and cannot be set.")
        config = config.model_copy(update=changes)
        return cls(
            config,
            provider,
            _tag_matcher(given("tags")),
            re.findall(r"@([^\s()]+)", given("tags") or ""),
            _shard(given("shard")) if given("shard") is not None else None,
            Path(given("report")).absolute() if given("report") else None,
            given("keep"),
            given("show_secrets"),
            given("traceback") or pytest_config.getoption("fulltrace", False),
            _count("--repeat", given("repeat"), 999_999) if given("repeat") is not None else 1,
            given("pause_on_failure"),
            given("fail_on_warning"),
            Path(given("baseline")).absolute() if given("baseline") else None,
            _is_parallel(config, pytest_config),
            _may_copy_cluster(config) and not given("coverage"),
        )


def _is_parallel(config: Config, pytest_config: pytest.Config) -> bool:
    def given(name: str) -> Any:
        return pytest_config.getoption(name, None)

    has_xdist = given("numprocesses") is not None or given("tx")
    takes_turns = config.namespace.name or any(map(given, _NEED_ONE_AT_A_TIME))
    return config.parallel > 1 and not has_xdist and not takes_turns


def _may_copy_cluster(config: Config) -> bool:
    # One release's `prepare` may replace the program of another, which a copy would be running.
    releases = (
        release for system in config.systems.values() for release in system.releases.values()
    )
    prepares = any(image.prepare for each in releases for image in (each.images or {}).values())
    is_plain = not (config.clusters or config.namespace.name or prepares)
    return is_plain and provider_class(config.cluster.provider).starts_quickly


def _count(flag: str, written: str, most: int) -> int:
    if not (re.fullmatch(r"[1-9][0-9]{0,5}", written) and int(written) <= most):
        raise InputError(f'{flag} takes a count from 1 to {most}, not "{written}".')
    return int(written)


def _variables(assignments: list[str]) -> dict[str, Any]:
    variables = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not (name and equals):
            raise InputError("--set needs NAME=VALUE.")
        variables[name] = parse_set_value(value)
    return variables


def _timeout(written: str) -> float:
    try:
        return parse_duration(written)
    except ValueError as error:
        raise InputError(f"--timeout: {error}.") from None


def _namespace(written: str) -> str:
    try:
        return namespace_name(written)
    except ValueError as error:
        raise InputError(f"--namespace: {error}.") from None


def _shard(written: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d+)/(\d+)", written)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f'--shard takes I/N with I from 1 to N, such as 2/4, not "{written}".')
    return int(found[1]), int(found[2])


def _tag_matcher(written: str | None) -> Callable[[Sequence[str]], bool]:
    if written is None:
        return lambda _: True
    from cucumber_tag_expressions import TagExpressionError, parse

    try:
        expression = parse(written)
    except TagExpressionError as error:
        raise InputError(f"--tags cannot be read: {error}") from None
    return lambda tags: bool(expression.evaluate([*tags, *(f"@{tag}" for tag in tags)]))
