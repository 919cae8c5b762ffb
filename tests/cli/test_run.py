"""The exit status and message of a run that cannot begin."""

import pytest
from forked import gherkube

CHECK = 'Then ConfigMap "a" exists'
# With nothing in this directory, any attempt to start a cluster would exit with 3.
NO_CLUSTER = "cluster: {binaries: nothing}\n"


def scenario(*lines):
    return "\n".join(["Feature: f", "  Scenario: s", *lines, ""])


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("timeout: 1s\nsytems: {}", ["gherkube.yaml:2", '"systems"']),
        (
            "systems:\n  demo:\n    install:\n      - manifests: deplo",
            ["gherkube.yaml:4", "deploy"],
        ),
        (
            "systems:\n  demo:\n    install:\n      - manifests: deploy\n"
            "        skip: [{kind: Secrt}]",
            ["gherkube.yaml:4", 'Did you mean "Secret"?'],
        ),
    ],
)
def test_bad_config(suite, config, says):
    suite.write("gherkube.yaml", f"{config}\n{NO_CLUSTER}")
    suite.write("deploy/a.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: a}}")
    suite.write("features/a.feature", scenario('Given system "demo" is installed', CHECK))
    ran = gherkube(suite, "run")
    assert ran.status == 2
    assert all(text in ran.output for text in says), ran.output


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["--tags", "@none"], 5, "deselected"),
        (["features/a.feature:99"], 5, "they begin on 2"),
        (["features/b.feature"], 2, "not found"),
        (["--tags", "@a and"], 2, "--tags cannot be read"),
        (["--shard", "3/2"], 2, "I from 1 to N"),
        (["--context", "prod"], 2, "need `--cluster existing`"),
        (["--no-such-option"], 2, "unrecognized"),
        ([], 3, "nothing"),
        (["-n", "2"], 3, "nothing"),
    ],
)
def test_exit_status(suite, arguments, status, says):
    suite.write("gherkube.yaml", NO_CLUSTER)
    suite.write("features/a.feature", scenario(CHECK))
    ran = gherkube(suite, "run", *arguments)
    assert (ran.status, says in ran.output, "Traceback" in ran.output) == (status, True, False), (
        ran.output
    )
