"""Past a limit comes a quick, clear refusal. Each run is capped in memory and processor time."""

import resource
import sys

from gherkube.clusters import lifecycle

CHECK = 'Then ConfigMap "<a>" exists\n'
OUTLINE = f"Feature: f\nScenario Outline: s\n{CHECK}"


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))


def capped(suite, *arguments):
    with suite.spawn("run", *arguments, preexec_fn=cap) as child:
        output = child.communicate()[0]
    assert "Traceback" not in output
    return child.returncode, output


def test_files_past_a_limit_are_refused(suite):
    def applying(text):
        return f'Feature: f\nScenario: s\nGiven resources are applied:\n"""\n{text}\n"""\n'

    bomb = "".join(f"\na{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60))
    files = {
        "size": ("#" * 9 * 2**20, "limit of 8 MiB"),
        "lines": ("\n" * 10**6, "limit of 100,000 lines"),
        "rows": (OUTLINE + "Examples:\n|a|\n" + "|x|\n" * 10_001, "limit of 10,000 scenarios"),
        "filled": (
            f'{OUTLINE}"""\n{"<a>" * 10**4}\n"""\nExamples:\n|a|\n|{"x" * 200_000}|\n',
            "limit of 64 MiB, with Background and examples written out",
        ),
        "nesting": (applying("kind: Secret\na: " + "[" * 10**4), "limit of 128 levels"),
        "aliases": (applying(f"kind: Secret\na0: &a0 x{bomb}"), "Aliases expand"),
    }
    for name, (text, _) in files.items():
        suite.write(f"features/{name}.feature", "#\n" + text)
    status, output = capped(suite)
    assert status == 2, output
    for name, (_, says) in files.items():
        assert any(f"{name}.feature" in line and says in line for line in output.splitlines()), name


def test_runaways_fail_their_scenario_and_the_run_goes_on(demo, tmp_path):
    file = demo.write(
        tmp_path / "a.feature",
        f'''
        @timeout:900s
        Feature: f
          Scenario: output
            Then the script runs:
              """
              yes
              """
          Scenario: regular expression
            Given resources are applied:
              """
              {{apiVersion: v1, kind: ConfigMap, metadata: {{name: a}}, data: {{a: {"a" * 80}b}}}}
              """
            Then ConfigMap "a" field ".data.a" matches "^(a+)+$"
          Scenario: hot loop
            Given system "demo" is installed
            When resources are applied:
              """
              apiVersion: demo.example.com/v1
              kind: Widget
              metadata: {{name: a}}
              spec: {{misbehave: hot-loop}}
              """
            Then within 2 seconds, ConfigMap "a" settles
          Scenario: calm
            Then ConfigMap "a" does not exist
        ''',
    )
    status, output = capped(demo, file, f"--report={tmp_path / 'report'}")
    assert status == 1
    assert "printed more than the limit of 16 MiB" in output
    assert "regular expression took more than the limit of 2 s" in output
    assert "1 passed, 3 failed" in output
    assert len(output) < 20_000


def test_a_log_past_the_limit_gives_no_verdict_and_is_exported_in_part(demo):
    logs = lifecycle.kept_directory(demo.directory) / "logs" / "pods"
    ran = demo.run_text(
        f'''
        Feature: f
          Scenario: s
            Given system "demo" is installed
            And system "demo" is restarted
            When the script runs:
              """
              newest=$(ls -t "{logs}"/demo-system_*/manager/0.log | head -1)
              truncate -s 200M "$newest"
              printf '\\nthe end\\n' >> "$newest"
              """
            Then system "demo" log contains "the end"
        '''
    )
    for log in logs.glob("*/*/*.log"):
        if log.stat().st_size > 2**27:
            log.write_text("")
    assert ran.status == 1, ran.output
    assert "has passed the limit of 128 MiB" in ran.scenarios["s"]["failure"]["message"]
    exported = [file.read_text() for file in ran.report.rglob("0.log")]
    assert any(text.startswith("(earlier lines") and "the end" in text for text in exported)
