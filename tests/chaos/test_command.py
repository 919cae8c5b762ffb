"""`gherkube chaos` and the single faults, on a real cluster. seeded_bugs.py has each pattern."""

import json
import signal

import pytest
from chaos.suites import make_suite
from report.paper import assert_readable

from gherkube.kube.client import Client
from gherkube.kube.connection import from_kubeconfig

pytestmark = pytest.mark.cluster

FAULTS = """
    Feature: Single faults
      Background:
        Given system "demo" is installed

      Scenario: never fires
        Given system "demo" will be killed after it deletes Secret "web"
        When file "../features/widget.yaml" is applied
        Then ConfigMap "web" exists

      Scenario: is no crash, but a restart
        Given system "demo" will be killed after it creates Secret "web"
        When file "../features/widget.yaml" is applied
        Then Secret "web" exists
        # Only the next process creates it, so this shows that counting waits for that one.
        And ConfigMap "web" was created at most 1 time
        And system "demo" has not restarted

      Scenario: a window ends while it is dead
        Given system "demo" will be killed after it creates Secret "web"
        When file "../features/widget.yaml" is applied
        Then Secret "web" exists
        And for 0.2 seconds, ConfigMap "web" does not exist

      Scenario: within keeps its limit
        Given system "demo" will be killed after it creates Secret "web"
        Then within 0.1 seconds, Secret "web" exists

      Scenario: illegal
        Given the next "patch" request of system "demo" for Secret "web" will fail with 404

      Scenario: counts nothing
        Then ConfigMap "web" was deleted at most 1 time
"""


def test_a_single_fault_cannot_pass_by_mistake(kept):
    results = kept.run_text(FAULTS).scenarios
    said = {name: result["failure"]["message"] for name, result in results.items()}
    assert 'never fired, since system "demo" made no write by which' in said["never fires"]
    assert "was killed by a fault" in said["is no crash, but a restart"]
    assert "stopped holding" in said["a window ends while it is dead"]
    assert "Timed out after 0.1 s" in said["within keeps its limit"]
    assert "Use 429, 500, 503, 504" in said["illegal"]
    assert "was not created in this scenario" in said["counts nothing"]


def test_a_fault_must_fire_in_a_test_of_pytest_bdds_own(kept):
    kept.write("own/faults.feature", FAULTS.replace("Feature:", "@exclusive\n    Feature:"))
    test = 'from pytest_bdd import scenario\n@scenario("faults.feature", "never fires")\n'
    ran = kept.run(kept.write("own/test_own.py", f"{test}def test_it(): pass"))
    assert (ran.status, "a fault never fired" in ran.output) == (1, True), ran.output


def test_a_scenario_that_fails_clean_is_a_failure_though_no_fault_fired(kept):
    text = 'Feature: F\nScenario: S\nThen ConfigMap "web" was deleted at most 1 time'
    ran = kept.chaos(kept.write("failing/it.feature", text))
    assert (ran.status, "was not created" in ran.output) == (1, True), ran.output


@pytest.fixture(scope="module")
def found(kept):
    config = kept.with_bug("regenerates-key")
    return config, kept.chaos(config, "--tags=@id:new", "--pattern=kill", "--budget=0.1s")


def test_the_page_leads_from_the_finding_to_its_fault(found, browser):
    _, ran = found
    assert_readable(browser, ran.report)
    browser.open(ran.report / "report.html")
    assert browser.texts("#verdict .finding")[0].startswith("1 finding")
    assert browser.texts(".failure code") == [ran.findings[0].rerun]
    assert "is killed after it creates" in browser.texts(".failure .is-fault")[0]


def test_damage_that_healed_is_found_and_its_regression_test_fails(kept, found):
    config, ran = found
    assert ran.status == 1, ran.output
    ((plan,), (finding,)) = ran.plans, ran.findings
    assert plan["Scenario and fault"].endswith('is killed after it creates Secret "web".')
    assert 'Secret "web" key "key" had 2 values; in the clean runs, 1.' in ran.output
    assert "The fault fired" in ran.output
    assert "plans beyond the --budget" in ran.output
    assert finding.rerun.endswith(f"--replay {plan['Plan'].removeprefix('kill ')}")
    for name in ("junit.xml", "report.html"):
        assert "had 2 values" in (ran.report / name).read_text()

    pasted = kept.run(config, kept.paste(ran))
    assert pasted.status == 1
    assert 'values of key "key": expected at most 1, found 2' in pasted.output


def test_a_finding_comes_back_from_a_further_cluster(tmp_path):
    suite = make_suite(tmp_path)
    arguments = ["--tags=@id:new or @id:again", "--pattern=kill", "--budget=0.1s"]
    ran = suite.chaos(suite.with_bug("regenerates-key"), *arguments, "--parallel-clusters=2")
    assert (ran.status, len(ran.plans)) == (1, 2), ran.output
    assert "cluster 2: [1/" in ran.output
    assert 'Secret "web" key "key" had 2 values' in ran.findings[0].failure.message


def test_after_ctrl_c_the_system_works_without_the_proxy(kept):
    with kept.spawn("chaos", "--tags=@id:again") as child:
        assert any("[1/" in line for line in child.stdout)
        child.send_signal(signal.SIGINT)
        output = child.communicate()[0]
    assert child.returncode == 130, output
    assert "Traceback" not in output
    ran = kept.run("--tags=@id:copy")
    assert ran.status == 0, ran.output
    client = Client(from_kubeconfig(kept.directory / "kubeconfig"))
    assert (
        json.loads(client.request("GET", "/apis/demo.example.com/v1/widgets").data)["items"] == []
    )


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--cluster=kind"], "which the kind cluster cannot have. Use --cluster local."),
        (["--replay=abcdef-abcdef"], 'No selected scenario has the plan "abcdef-abcdef"'),
        (["--budget=soon"], "--budget: "),
    ],
)
def test_bad_usage_starts_nothing(tmp_path, arguments, says):
    ran = make_suite(tmp_path).command("chaos", *arguments)
    assert (ran.status, says in ran.output) == (2, True), ran.output
    assert "starting" not in ran.output
