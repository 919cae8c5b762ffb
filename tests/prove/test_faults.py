"""Verdicts on faults."""

import signal

import pytest
from report.paper import assert_readable

from gherkube.kube.client import Client
from gherkube.kube.connection import from_kubeconfig

pytestmark = pytest.mark.cluster


def misbehaving(mode, *ids, **more):
    return {"env": {"MISBEHAVE": mode}, "caughtBy": list(ids), **more}


NO_LISTING = {"kind": "ClusterRole", "with": [{"op": "remove", "path": "/rules/2"}]}
FAULTS = {
    "wrong-text": misbehaving("wrong-text", "W1"),
    "harmless": {"env": {"GREETING": "!"}, "caughtBy": ["W1", "W2"]},
    "stall-once": misbehaving("stall-once", "W1"),
    "keep-finalizer": misbehaving("keep-finalizer", "W2"),
    "never-start": misbehaving("never-start", "W1"),
    "declared-at-start": misbehaving("never-start", "W1", crashes="refusing to start"),
    "declared-in-scenario": misbehaving("crash", "W1", crashes="cannot go on"),
    "other-words": misbehaving("crash", "W1", crashes="out of memory"),
    "dies-slowly": {"patch": [NO_LISTING], "caughtBy": ["W1"]},
    "breaks-an-action": misbehaving("ignore", "A1"),
    "unreliable-scenario": {"env": {"GREETING": "?"}, "caughtBy": ["F1"]},
    "skipped-scenario": misbehaving("ignore", "S1"),
}


@pytest.fixture(scope="module")
def proved(kept):
    names = [f"--fault=demo/{name}" for name in FAULTS]
    return kept.prove(kept.with_faults("all", FAULTS), *names)


def deployment_of(suite):
    path = "/apis/apps/v1/namespaces/demo-system/deployments/demo"
    return Client(from_kubeconfig(suite.directory / "kubeconfig")).request("GET", path).json()


def assert_no_fault_installed(suite):
    deployment = deployment_of(suite)
    assert not deployment["spec"]["template"]["spec"]["containers"][0].get("env")
    assert deployment["status"]["readyReplicas"] == 1


@pytest.mark.parametrize(
    ("fault", "verdict", "why"),
    [
        ("wrong-text", "caught", 'ConfigMap "web" key "text" is "hello"'),
        ("harmless", "survived", "All 2 scenarios"),
        ("stall-once", "survived", "passed"),
        ("keep-finalizer", "caught", "held by"),
        ("never-start", "inconclusive", "keeps the system from starting"),
        ("declared-at-start", "caught", "crashed as declared"),
        ("declared-in-scenario", "caught", "crashed as declared"),
        ("other-words", "inconclusive", 'lacks "out of memory"'),
        ("dies-slowly", "inconclusive", "give `crashes:`"),
        ("breaks-an-action", "inconclusive", "not by a check or trial"),
        ("unreliable-scenario", "inconclusive", "also failed without the fault"),
        ("skipped-scenario", "not tried", "None of its scenarios passed"),
    ],
)
def test_verdict_on_a_fault(proved, fault, verdict, why):
    assert proved.faults[fault]["Verdict"] == verdict, proved.output
    assert why in proved.faults[fault]["Why"]


def test_the_page_has_the_result_on_top_and_the_scenario_beside_its_fault(proved, browser):
    assert_readable(browser, proved.report)
    browser.open(proved.report / "report.html")
    assert browser.texts("#verdict .finding")[0].startswith("12 faults: 4 caught, 2 survived")
    rows = {text.split("\n")[1]: text for text in browser.texts("#section-1 .row > :first-child")}
    assert next(iter(rows)) == "harmless"  # which survived
    assert "Caught by: renders (W1)" in rows["wrong-text"]


def test_a_survivor_is_named_and_fails_the_run(proved):
    assert proved.status == 1
    assert "survived: demo/harmless" in proved.output


def test_a_named_fault_is_tried_and_nothing_else(proved):
    assert "no operator:" not in proved.output
    assert "rejects" not in proved.scenarios


def test_nothing_of_a_fault_stays(proved, kept):
    assert_no_fault_installed(kept)
    widgets = Client(from_kubeconfig(kept.directory / "kubeconfig")).request(
        "GET", "/apis/demo.example.com/v1/widgets"
    )
    assert widgets.json()["items"] == []


@pytest.fixture(scope="module")
def shards(kept):
    """Two shards of a whole `prove`, and what merging them gave."""
    faults = {
        "elsewhere": misbehaving("ignore", "A1"),
        "wrong-text": {"env": {"MISBEHAVE": "wrong-text"}},
    }
    arguments = [kept.with_faults("two", faults), "features/can_fail.feature", "-k", "defi or rend"]
    first, second = (kept.prove(*arguments, f"--shard={n}/2") for n in (1, 2))
    out = kept.directory.parent / "merged"
    return first, second, kept.command("report", first.report, second.report, "--out", out), out


def test_the_page_of_a_whole_proof_is_readable(shards, browser):
    assert_readable(browser, shards[-1])
    titles = {title.split()[0] for title in browser.texts(".extra h2")}
    assert titles == {"Faults", "Scenarios", "Permissions"}


def test_shards_divide_the_work_and_merge(shards):
    first, second, merged, _ = shards
    assert (first.status, second.status) == (0, 0), first.output + second.output
    verdicts = [{n: row["Verdict"] for n, row in ran.faults.items()} for ran in (first, second)]
    assert verdicts == [{"elsewhere": "not tried"}, {"wrong-text": "caught"}]
    assert (list(first.scenarios), list(second.scenarios)) == (["renders"], ["defines"])
    assert merged.status == 0, merged.output


@pytest.mark.cluster
def test_two_clusters_divide_the_work_and_agree_on_what_was_used(suite):
    faults = {name: FAULTS[name] for name in ("keep-finalizer", "wrong-text")}
    arguments = [suite.with_faults("two", faults), "features/can_fail.feature", "-k", "not defines"]
    proved = suite.prove(*arguments, "--parallel-clusters=2")
    assert proved.status == 0, proved.output
    assert "cluster 1: [1/" in proved.output
    assert "cluster 2: [1/" in proved.output
    assert [(name, row["Verdict"]) for name, row in proved.faults.items()] == [
        ("keep-finalizer", "caught"),
        ("wrong-text", "caught"),
    ]
    assert [row["Verdict"] for row in proved.verdicts.values()] == ["can fail"] * 3
    assert proved.output.count("was granted") == 1
    assert "patch widgets" not in proved.output  # which only the second cluster's scenario uses


def test_a_system_that_is_ready_before_it_works_gives_no_false_catch(kept):
    faults = {"a": {"env": {"GREETING": "!"}, "caughtBy": ["W2"]}}
    # This one's scenario runs first, so that the other's clean run finds the system working.
    faults["real"] = misbehaving("wrong-text", "W1")
    config = kept.with_faults("cold", faults, env={"WARM_UP": "3"})
    proved = kept.prove(config, "--fault=a", "--fault=real")
    verdicts = {name: row["Verdict"] for name, row in proved.faults.items()}
    assert verdicts == {"a": "survived", "real": "caught"}, proved.output


def test_ctrl_c_takes_the_fault_off_a_kept_cluster(kept):
    config = kept.with_faults("slow", {name: misbehaving("ignore", "W1") for name in "abcdef"})
    names = [f"--fault={name}" for name in "abcdef"]
    with kept.spawn("prove", config, *names) as child:
        next(line for line in child.stdout if "fault demo/b" in line)
        child.send_signal(signal.SIGINT)
        output = child.communicate()[0]
    assert child.returncode == 130, output
    assert "not tried: demo/a: The run ended first." in output
    assert_no_fault_installed(kept)
