"""Where something cannot run, one line says so and names the way on. The platforms are played."""

import subprocess
import sys

import pytest

PLAY = """
import platform, sys
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
if {system!r} == "Windows":
    sys.modules["fcntl"] = None
"""
FEATURE = 'Feature: F\n  Scenario: S\n    Then ServiceAccount "default" exists\n'


@pytest.fixture
def play(suite):
    def as_on(system, machine):
        file = suite.write("site/sitecustomize.py", PLAY.format(system=system, machine=machine))
        suite.write("gherkube.yaml", "{}")
        suite.write("features/f.feature", FEATURE)
        return {"PYTHONPATH": str(file.parent), "PATH": ""}

    return as_on


@pytest.mark.parametrize(
    ("system", "machine", "command", "says"),
    [
        ("Darwin", "arm64", "run", "runs only on Linux. Use --cluster kind"),
        ("Darwin", "x86_64", "up", "runs only on Linux. Use --cluster kind"),
        ("Darwin", "arm64", "doctor", "runs only on Linux. Use --cluster kind"),
        ("Linux", "aarch64", "run", "in gherkube.yaml, or use --cluster kind"),
        ("Windows", "AMD64", "run", "Windows is not supported. Run gherkube in WSL 2."),
    ],
)
def test_a_command_names_the_way_on(suite, play, system, machine, command, says):
    ran = suite.command(command, env=play(system, machine))
    assert ran.status == 3
    assert says in ran.output
    assert "Traceback" not in ran.output


def test_plain_pytest_on_windows(suite, play):
    env = play("Windows", "AMD64")
    command = [sys.executable, "-m", "pytest"]
    done = subprocess.run(command, cwd=suite.directory, env=env, capture_output=True, text=True)
    assert done.stderr.strip() == "ERROR: Windows is not supported. Run gherkube in WSL 2."
