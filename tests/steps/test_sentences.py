"""Each scenario in verdicts/ passes, unless a `# says:` comment above it tells how it must fail."""

import functools
import math
import re
import shutil

import pytest
from kit import TESTS

VERDICTS = TESTS / "verdicts"
FEATURES = sorted(VERDICTS.glob("*.feature"))


def expected_failures(feature):
    """What each failing scenario must say, by the line that it begins on."""
    failures, says = {}, []
    for number, line in enumerate(feature.read_text().splitlines(), 1):
        if found := re.match(r"\s*# says: (.+)", line):
            says.append(found[1])
        elif says and line.lstrip().startswith("Scenario:"):
            failures[number], says = says, []
    assert not says
    return failures


def problems_of(result, says):
    """How a scenario's result differs from a pass, or from a failure that says these texts."""
    failure = result["failure"]
    if result["cleanup_failure"] or result["status"] != ("failed" if says else "passed"):
        return [
            f"{result['status']}: {result['cleanup_failure'] or (failure and failure['message'])}"
        ]
    if says and failure["step"] != len(result["steps"]) - 1:
        return ["did not fail at its last step"]
    return [f"does not say {text}" for text in says or () if text not in failure["message"]]


def wrong_verdicts(ran, feature):
    failures, wrong = expected_failures(feature), []
    for name, result in ran.scenarios.items():
        if result["file"].endswith(feature.name):
            says = failures.pop(result["line"], None)
            wrong += [f"{name}: {problem}" for problem in problems_of(result, says)]
    return wrong + [f"line {line}: did not run" for line in failures]


@pytest.fixture(scope="module")
def run_of(demo):
    """Runs a feature once, for the tests of all its scenarios."""

    @functools.cache
    def run(name):
        directory = shutil.copytree(VERDICTS, demo.directory / f"verdicts-{name}")
        return demo.run(directory / f"{name}.feature")

    return run


def scenarios_of(feature):
    for number, line in enumerate(feature.read_text().splitlines(), 1):
        if found := re.match(r"\s*Scenario[^:]*: (.+)", line):
            yield pytest.param(feature, number, id=f"{feature.stem}: {found[1]}")


@pytest.mark.parametrize(("feature", "line"), [s for f in FEATURES for s in scenarios_of(f)])
def test_verdict(run_of, feature, line):
    ran = run_of(feature.stem)
    starts = [each.values[1] for each in scenarios_of(feature)]
    end = min((start for start in starts if start > line), default=math.inf)
    results = [result for result in ran.scenarios.values() if line <= result["line"] < end]
    assert results, ran.output
    says = expected_failures(feature).get(line)
    assert not [problem for result in results for problem in problems_of(result, says)], ran.output


@pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.stem)
def test_exit_status(run_of, feature):
    assert run_of(feature.stem).status == (1 if expected_failures(feature) else 0)


@pytest.mark.cluster
def test_known_verdicts_need_no_config_and_no_python(suite):
    for name in ("must-pass.feature", "must-fail.feature"):
        shutil.copy(TESTS / "cases" / name, suite.directory)
    ran = suite.run("must-pass.feature", "must-fail.feature", "-n", "2")
    assert len(ran.scenarios) == 14, ran.output
    for feature in suite.directory.glob("*.feature"):
        assert not wrong_verdicts(ran, feature), ran.output
    assert ran.status == 1
    assert "Traceback" not in ran.output
    assert sorted(file.name for file in suite.directory.iterdir()) == [
        "must-fail.feature",
        "must-pass.feature",
    ]


@pytest.mark.cluster
def test_a_system_that_is_only_simulated_proves_nothing(suite):
    config = suite.with_demo().directory / "gherkube.yaml"
    config.write_text("systems: {demo: {install: [{manifests: manifests.yaml}]}}")
    feature = shutil.copy(
        TESTS / "cases" / "simulated.feature", suite.directory / "simulated.feature"
    )
    ran = suite.run(feature)
    assert not wrong_verdicts(ran, feature), ran.output
