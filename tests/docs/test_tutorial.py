"""Follows the tutorial word for word, from the point where gherkube is installed."""

import re
import shlex

import pytest
from kit import TESTS

BLOCK = re.compile(r"(?:Save this as `([^`]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.mark.cluster
def test_tutorial(suite):
    commands = 0
    for name, language, text in BLOCK.findall((TESTS.parent / "docs/tutorial.md").read_text()):
        if name:
            suite.write(name, text)
        for entry in (
            re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if language == "console" else ()
        ):
            command, *shown = entry.splitlines()
            program, *arguments = shlex.split(command)
            if program == "cd":
                suite.directory /= arguments[0]
                continue
            ran = suite.command(*arguments)
            commands += 1
            assert ran.status == (1 if "failed" in entry else 0), ran.output
            assert [line for line in shown if line not in ran.output] == [], ran.output
    assert commands == 9
    assert (suite.directory / "report/report.html").exists()
