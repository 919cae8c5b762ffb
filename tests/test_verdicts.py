"""Each scenario in verdicts/ passes, unless a `# says:` comment above it tells how it must fail."""

import re
import shutil

import pytest
from kit import TESTS

VERDICTS = TESTS / "verdicts"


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


def wrong_verdicts(ran, feature):
    failures, wrong = expected_failures(feature), []
    for name, result in ran.scenarios.items():
        if not result["file"].endswith(feature.name):
            continue
        failure, says = result["failure"], failures.pop(result["line"], None)
        if result["cleanup_failure"] or result["status"] != ("failed" if says else "passed"):
            wrong.append(f"{name}: {result['status']}")
        elif says and failure["step"] != len(result["steps"]) - 1:
            wrong.append(f"{name}: did not fail at its last step")
        elif says:
            wrong += [f"{name}: does not say {t}" for t in says if t not in failure["message"]]
    return wrong + [f"line {line}: did not run" for line in failures]


@pytest.mark.parametrize("name", sorted(file.stem for file in VERDICTS.glob("*.feature")))
def test_verdicts(demo, name):
    directory = shutil.copytree(VERDICTS, demo.directory / f"verdicts-{name}")
    feature = directory / f"{name}.feature"
    ran = demo.run(feature)
    assert ran.scenarios, ran.output
    assert not wrong_verdicts(ran, feature), ran.output
    assert ran.status == (1 if expected_failures(feature) else 0)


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


def test_a_system_that_is_only_simulated_proves_nothing(suite):
    config = suite.with_demo().directory / "gherkube.yaml"
    config.write_text("systems: {demo: {install: [{manifests: manifests.yaml}]}}")
    feature = shutil.copy(
        TESTS / "cases" / "simulated.feature", suite.directory / "simulated.feature"
    )
    ran = suite.run(feature)
    assert not wrong_verdicts(ran, feature), ran.output
