"""A plain pytest test gets what a scenario gets. One run on a real cluster shows most of it."""

import forked
import pytest

TESTS = """
import pytest

def broken_widget(scenario):
    scenario.install("demo")
    spec = {"text": "right", "misbehave": "wrong-text"}
    widget = {"apiVersion": "demo.example.com/v1", "kind": "Widget", "metadata": {"name": "w"}}
    scenario.apply(widget | {"spec": spec})
    scenario.expect_condition(scenario.target("Widget", "w"), "Ready", "True")
    return scenario.target("ConfigMap", "w")

@pytest.mark.requires("audit", "widgets")
@pytest.mark.id("L3")
def test_has_what_it_needs(scenario):
    scenario.install("demo")

@pytest.mark.requires("audit", "real-pods")
def test_needs_pods(scenario): ...

@pytest.mark.requires("gadgets")
def test_needs_gadgets(scenario): ...

@pytest.mark.id("D1")
def test_known_defect(scenario):
    target = broken_widget(scenario)
    with scenario.within(0.1):
        scenario.expect_key(target, "text", "right")

@pytest.mark.id("D1")
def test_fixed_defect(scenario):
    scenario.install("demo")

@pytest.mark.id("D1")
def test_other_failure(scenario):
    scenario.install("demo")
    assert 1 + 1 == 3

@pytest.fixture
def password():
    return "hush-" + " hush-argument" * 40

@pytest.mark.step_timeout("1500ms")
def test_times_out(scenario, password):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}}
    scenario.apply(secret | {"stringData": {"pin": "Q1a", "long": password}})
    scenario.expect_key(scenario.target("Secret", "s"), "pin", "Q2b" or "Q1a")

def test_unrelated():
    local = 5
    assert local == 6
"""


@pytest.fixture(scope="module")
def run(demo):
    config = (demo.directory / "gherkube.yaml").read_text()
    defect = "    knownDefects: [{id: D1, says: Still not so after 0.1 s}]\n"
    config_file = demo.write("with-defect.yaml", config + defect)
    file = demo.write("python/test_plain.py", TESTS)
    return lambda *arguments: demo.run(file, f"--config={config_file}", *arguments)


@pytest.fixture(scope="module")
def ran(run):
    return run("--strict-markers", "--showlocals")


def section(ran, name):
    """What the terminal shows for one failed test."""
    return ran.output.partition(f"_ {name} _")[2].partition("\n__")[0].partition("\n==")[0]


def test_statuses(ran):
    assert {name: result["status"] for name, result in ran.scenarios.items()} == {
        "test_has_what_it_needs": "passed",
        "test_needs_pods": "skipped",
        "test_needs_gadgets": "skipped",
        "test_known_defect": "known defect",
        "test_fixed_defect": "failed",
        "test_other_failure": "failed",
        "test_times_out": "failed",
        "test_unrelated": "failed",
    }, ran.output


def test_a_skip_names_what_is_missing(ran):
    assert 'needs "real-pods", which the local cluster lacks' in ran.output
    assert 'needs "gadgets", which the system lacks' in ran.output


def test_the_record_has_tags_and_systems(ran):
    result = ran.scenarios["test_has_what_it_needs"]
    assert sorted(result["tags"]) == ["id:L3", "requires:audit", "requires:widgets"]
    assert result["systems"] == ["demo"]
    assert "L3" in (ran.report / "summary.md").read_text()


def test_a_known_defect_must_fail_with_its_text(ran):
    assert "It passed, but D1 is listed" in section(ran, "test_fixed_defect")
    assert "assert 1 + 1 == 3" in section(ran, "test_other_failure")
    assert "This is not the known defect D1" in section(ran, "test_other_failure")


def test_a_failure_shows_the_tests_line_and_then_what_happened(ran):
    text = section(ran, "test_times_out")
    parts = ["in test_times_out", "scenario.expect_key(", "after 1.5 s", "What happened:", "Rerun:"]
    assert sorted(parts, key=text.index) == parts
    assert "python/test_plain.py::test_times_out --config with-defect.yaml" in text
    assert "waits.py" not in text


def test_a_traceback_shows_no_secret(ran):
    assert not [value for value in ("hush-", "Q1a", "Q2b") if value in ran.output]


def test_a_test_without_a_scenario_keeps_the_report_of_pytest(ran):
    assert "local      = 5" in section(ran, "test_unrelated")


def test_selection_by_tag_and_the_whole_traceback(run):
    ran = run("--tags", "@id:L3 or @step_timeout", "--traceback")
    assert list(ran.scenarios) == ["test_has_what_it_needs", "test_times_out"]
    assert "waits.py" in section(ran, "test_times_out")
    assert not [value for value in ("hush-", "Q1a", "Q2b") if value in ran.output]


def test_a_bad_time_out_stops_the_run_before_a_cluster_starts(suite):
    test = 'import pytest\n@pytest.mark.step_timeout("soon")\ndef test_it(scenario): ...'
    ran = forked.gherkube(suite, "run", str(suite.write("test_a.py", test)))
    assert ran.status == 2, ran.output
    assert 'test_a.py:2: @pytest.mark.step_timeout: "soon" is not a duration' in ran.output
    assert "1 scenario" not in ran.output
