"""What the terminal says: the cause of a failure, progress, and the pause."""

import os
import pty
import re
import shlex
import subprocess
import sys
import textwrap

import pytest
from report.readers import all_text

from gherkube.report.record import load

WIDGET = """\
    Given system "demo" is installed
    And resources are applied:
      ```
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {{name: web}}
      spec: {{text: hello, misbehave: {}}}
      ```
"""


def feature(misbehave, *steps):
    lines = "".join(f"    {step}\n" for step in steps)
    return f"Feature: F\n  Scenario: S\n{WIDGET.format(misbehave)}{lines}"


def says(ran, expected):
    """Whether the output has these lines, where ... stands for any text within a line."""
    pieces = textwrap.dedent(expected).strip("\n").split("...")
    return re.search(".*".join(map(re.escape, pieces)), ran.output)


def test_a_reverted_annotation_is_traced_to_the_operator(demo):
    ran = demo.run_text(
        feature(
            "revert",
            'When ConfigMap "web" exists',
            'And ConfigMap "web" is annotated with "on-call" = "blue"',
            'And Widget "web" is reconciled',
            'Then ConfigMap "web" annotation "on-call" is preserved',
        )
    )
    assert says(ran, 'test.feature:14: Then ConfigMap "web" annotation "on-call" is'), ran.output
    assert says(ran, 'ConfigMap "web": ...on-call...: expected "blue", found nothing'), ran.output
    # The next step's write to the Widget may come between these two.
    added = says(ran, 'ConfigMap "web" changed by the scenario\n... + ...on-call...: "blue"')
    removed = says(ran, 'ConfigMap "web" changed by system "demo"\n... - ...on-call...: "blue"')
    assert added and removed and added.end() < removed.start(), ran.output
    assert says(ran, "Rerun: gherkube run .../test.feature:2"), ran.output
    assert "Traceback" not in ran.output


def test_a_missing_permission_is_named_with_its_rule(demo):
    ran = demo.run_text(
        feature(
            "read-secrets",
            'Then system "demo" log contains "forbidden"',
            'And within 0.1 seconds, ConfigMap "web" exists',
        )
    )
    assert says(
        ran,
        """
        System "demo" was denied: list secrets in namespace ..., as ...:demo-system:demo...
          - {apiGroups: [""], resources: [secrets], verbs: [list]}
        Timed out after 0.1 s:
          ConfigMap "web" does not exist...
        """,
    ), ran.output
    (timeline,) = ran.report.glob("evidence/*/timeline.txt")
    assert re.search(r"denial +Denied: list secrets as .*demo", timeline.read_text())
    (system,) = load(ran.report).environment.systems
    assert system.images["example.com/demo:dev"]


def test_a_crash_is_named_with_its_last_log_lines(demo):
    ran = demo.run_text(
        feature("crash", 'Then ConfigMap "web" exists').replace(
            "  Scenario", "@exclusive\nScenario"
        )
    )
    assert says(
        ran, 'System "demo" crashed. Container "manager" of Pod "demo-..." exited with status 3.'
    ), ran.output
    assert says(ran, "ERROR ... cannot go on with web"), ran.output
    assert "Timed out" not in ran.output


def test_secrets_reach_no_output_and_no_file(demo):
    ran = demo.run_text(
        '''
        Feature: Secrets
          Scenario: Fails before any Secret holds the value
            When resources are applied:
              """
              {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {text: "${PASSWORD}"}}
              """
            Then within 0.1 seconds, ConfigMap "b" exists
          Scenario: Fails after the operator has spread the value
            Given system "demo" is installed
            And resources are applied:
              """
              apiVersion: v1
              kind: Secret
              metadata: {name: login}
              stringData: {password: "${PASSWORD}", other: hunter-two}
              ---
              apiVersion: demo.example.com/v1
              kind: Widget
              metadata: {name: w-hunter-two}
              spec: {text: "${PASSWORD}"}
              """
            And Widget "w-hunter-two" has event "Rendered"
            Then within 0.1 seconds, ConfigMap "w-hunter-two" field ".data.text" is "other"
            And Secret "login" key "later" is "never-reached"
          @skip
          Scenario: Never runs
            When resources are applied:
              """
              {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: never-applied}}
              """
            Then Secret "s" exists
        ''',
        "--set=PASSWORD=correct-horse",
        "-n2",
    )
    assert [r["status"] for r in ran.scenarios.values()] == ["failed", "failed", "skipped"]
    files = all_text(ran.report)
    assert {"objects.yaml", "system.log", "0.log"} <= {file.name for file in files}
    for secret in ("correct-horse", "Y29ycmVjdC1ob3JzZQ", "never-reached", "never-applied"):
        assert secret not in ran.output
        assert not [file for file, text in files.items() if secret in text], secret
    assert "hunter-two" not in ran.output
    assert not [file for file, text in files.items() if "hunter-two" in text]
    assert "<secret: 13 bytes" in ran.output


def test_a_pause_keeps_the_objects_until_enter(demo):
    file = demo.write(
        "paused/test.feature",
        feature("no-harm", 'Then within 0.1 seconds, Widget "web" has label "a" = "b"'),
    )
    report = file.with_name("report")
    arguments = "run", file, "--pause-on-failure", "--report", report
    with demo.spawn(*arguments, stdin=subprocess.PIPE) as child:
        before = []
        for line in child.stdout:
            if line.startswith("Press Enter"):
                break
            before.append(line)
        assert 'expected "b"' in "".join(before)
        kubectl = shlex.split(before[-1])
        assert "widget.demo.example.com/web" in subprocess.check_output(kubectl, text=True)
        assert load(report).end is None
        child.communicate("\n")
    assert child.returncode == 1
    assert "widget.demo.example.com/web" not in subprocess.check_output(kubectl, text=True)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_it_asks_for_none(suite, no_color):
    suite.write("features/a.feature", "Feature: A\n  Scenario: No steps\n")
    env = {"PATH": os.environ["PATH"], "TERM": "xterm", "NO_COLOR": no_color}
    screen, terminal = pty.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "wb") as out:
        command = [sys.executable, "-m", "gherkube", "run"]
        assert subprocess.run(command, cwd=suite.directory, env=env, stdout=out).returncode == 2
        assert (b"\x1b[" in shown.read(4096)) == (not no_color)


def test_a_pause_and_workers_are_refused_together(run_in_process, capsys):
    assert run_in_process("--pause-on-failure", "-n2") == 2
    assert "leave out -n" in capsys.readouterr().err
