"""For each pattern, a seeded bug that `run` passes and `chaos` finds, in Python and in Go.

It takes minutes and needs Go, so its name keeps it from `make test`. `make test-chaos` runs it.
"""

import shlex
import shutil

import pytest
import yaml
from chaos.suites import ChaosSuite
from kit import TESTS

from gherkube.chaos.patterns import PATTERNS

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(1800)]  # as long as a cold build may take

# Each bug is put into a copy of the example, before the first of these texts.
GO_BUGS = {
    '\t"fmt"\n': '\t"os"\n',
    '\t"sigs.k8s.io/controller-runtime/pkg/handler"\n': """
        "sigs.k8s.io/controller-runtime/pkg/builder"
        "sigs.k8s.io/controller-runtime/pkg/event"
        "sigs.k8s.io/controller-runtime/pkg/predicate"
    """,
    "const (": """var bug = os.Getenv("BUG")

        func named(worker *queuev1.Worker) *appsv1.Deployment {
            meta := metav1.ObjectMeta{Name: worker.Name, Namespace: worker.Namespace}
            return &appsv1.Deployment{ObjectMeta: meta}
        }
    """,
    ").\n\t\tComplete": """, builder.WithPredicates(predicate.Funcs{
        DeleteFunc: func(e event.DeleteEvent) bool {
            return !(bug == "ignores-tombstones" && e.DeleteStateUnknown)
        }})""",
    "apierrors.IsConflict(err) {": 'bug == "swallows-errors" || ',
    "\t\t// Pods that run keep": """if bug == "deletes-by-name" {
        _ = r.Delete(ctx, named(worker))
    }
    """,
    "\t// A server-side apply leaves": """if bug == "records-first" {
        if worker.Status.SecretDigest != digest {
            worker.Status.SecretDigest = digest
            if err := r.Status().Update(ctx, worker); err != nil {
                return err
            }
            applied[worker.UID] = true
        } else if !applied[worker.UID] {
            return nil
        }
    }
    """,
    "type reconciler struct": "var applied = map[any]bool{}\n",
    "\t\treturn err\n\t}\n\tworker.Status.SecretDigest = digest\n\tif isRolled": """
        if bug == "rolls-back" {
            _ = r.Delete(ctx, named(worker))
        }
    """,
}


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    suite = ChaosSuite(tmp_path_factory.mktemp("workers") / "suite")
    example, ignore = TESTS.parent / "examples/go-workers", shutil.ignore_patterns("bin")
    shutil.copytree(example, suite.directory, dirs_exist_ok=True, ignore=ignore)
    source = suite.directory / "internal/controller/worker_controller.go"
    code = source.read_text()
    for before, added in GO_BUGS.items():
        assert before in code
        code = code.replace(before, added + before, 1)
    source.write_text(code)
    role = suite.directory / "config/rbac/role.yaml"
    role.write_text(role.read_text().replace("create, patch", "create, patch, delete"))
    config = yaml.safe_load((suite.directory / "gherkube.yaml").read_text())
    suite.write("gherkube.yaml", yaml.safe_dump(config | {"timeout": "15s"}))
    assert suite.command("up").status == 0
    yield suite
    suite.command("down")


def check(suite, bug, pattern, scenario, says):
    config, selected = suite.with_bug(bug), f"--tags=@id:{scenario}"
    shutil.rmtree(suite.directory / "features/pasted", ignore_errors=True)
    ran = suite.run(config, selected)
    assert ran.status == 0, ran.output

    ran = suite.chaos(config, selected, f"--pattern={pattern}")
    assert ran.status == 1, ran.output
    assert says in ran.findings[0].failure.message, ran.output
    print(ran.output)

    pasted = suite.paste(ran)
    with_bug, without = suite.run(config, pasted), suite.run(suite.with_bug("none"), pasted)
    assert with_bug.status == 1, with_bug.output
    assert "never fired" not in with_bug.output
    # A fix may take away the very write that the fault waits for.
    assert without.status == 0 or "never fired" in without.output, without.output


@pytest.mark.parametrize(
    ("bug", "pattern", "scenario", "says"),
    [
        ("regenerates-key", "kill", "new", 'Secret "web" key "key" had 2 values'),
        ("swallows-errors", "fail", "new", 'ConfigMap "web-copy" is missing at the end'),
        ("resends-create", "lost-reply", "new", "There are 5 of ConfigMap at the end"),
        ("trusts-generation", "coalesce", "again", 'Widget "web" has condition "Ready"'),
        ("trusts-cache", "stale", "copy", 'ConfigMap "web-copy" was deleted 2 times'),
    ],
)
def test_a_bug_in_a_python_operator(kept, bug, pattern, scenario, says):
    check(kept, bug, pattern, scenario, says)


@pytest.mark.parametrize(
    ("bug", "pattern", "scenario", "says"),
    [
        ("records-first", "kill", "W6", "there is 1 Deployment"),
        ("swallows-errors", "fail", "W1", "SecretMissing"),
        ("rolls-back", "lost-reply", "W1", 'Deployment "mailer" was deleted 1 time'),
        ("ignores-tombstones", "coalesce", "W5", "SecretMissing"),
        ("deletes-by-name", "stale", "W1", "This needs watch-list turned off"),
    ],
)
def test_a_bug_in_the_go_example(workers, bug, pattern, scenario, says):
    check(workers, bug, pattern, scenario, says)


def test_without_a_bug_each_pattern_fires_and_finds_nothing(kept):
    ran = kept.chaos("features/keys.feature:21", "features/keys.feature:7")
    assert ran.status == 0, ran.output
    survived = [plan["Plan"] for plan in ran.plans if plan["Verdict"] == "survived"]
    assert {each.split()[0] for each in survived} == set(PATTERNS)


def test_a_finding_replays_unless_the_config_ignores_it(kept):
    config = kept.with_bug("swallows-errors")
    ran = kept.chaos(config, "features/keys.feature:7", "--pattern=fail")
    arguments = shlex.split(ran.findings[0].rerun)[2:]
    again = kept.chaos(*arguments)
    assert (again.status, len(again.plans)) == (1, 1), again.output

    ignored = {"kind": "cm", "name": "*-copy", "reason": "Nobody needs it."}
    kept.with_bug("swallows-errors", chaos={"ignore": [ignored]})
    assert kept.chaos(*arguments).status == 0


def test_a_system_that_sends_nothing_through_the_proxy_is_an_error(kept):
    config = yaml.safe_load((kept.directory / "gherkube.yaml").read_text())
    image = config["systems"]["demo"]["images"]["example.com/demo"]
    image["command"] = ["python", "-c", "import time; time.sleep(600)"]
    no_probe = [{"op": "remove", "path": "/spec/template/spec/containers/0/readinessProbe"}]
    config["systems"]["demo"]["install"][0]["patch"] = [{"kind": "Deployment", "with": no_probe}]
    ran = kept.chaos(f"--config={kept.write('idle.yaml', yaml.safe_dump(config))}")
    assert ran.status == 3, ran.output
    assert "sent no request through the proxy" in ran.output


def test_without_a_fault_that_fires_nothing_is_shown(kept):
    idle = (
        'Feature: F\n Scenario: S\n  Given system "demo" is installed\n  Then ns "default" exists'
    )
    ran = kept.chaos(kept.write("idle.feature", idle))
    assert ran.status == 5, ran.output
    assert "No fault fired" in ran.output
