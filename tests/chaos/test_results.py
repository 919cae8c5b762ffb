"""The exit status and the report's section, without a cluster."""

from types import SimpleNamespace

from gherkube.chaos.observation import Name
from gherkube.chaos.oracles import Difference
from gherkube.chaos.plans import Plan
from gherkube.chaos.record import entries_of
from gherkube.chaos.results import Finding, Results, TriedPlan
from gherkube.chaos.share import ChaosShare

PLAN = Plan("kill", "demo", (), "", Name("Widget", "web"))


def test_a_scenario_that_fails_in_a_later_clean_run_fails_the_run():
    chaos, plan = ChaosShare(None, None, None, None), PLAN
    chaos.result.plans.append(TriedPlan("id", plan, "Sound", "survived"))
    assert chaos.result.exit_status == 0

    chaos._try(SimpleNamespace(learn=lambda: None, title="Flaky", flake="It then failed."), plan)
    assert chaos.result.exit_status == 1
    (section,) = entries_of(chaos.result, "")
    assert not section.holds
    assert "Flaky: It then failed." in section.finding


def found(id_, *symptoms):
    tried = TriedPlan(id_, PLAN, "S", "finding")
    return Results(
        [tried],
        [Finding(tried, "", set(symptoms), [Difference("end", "", "")], None, [], [], "", "")],
    )


def test_findings_of_two_clusters_are_one_unless_a_symptom_is_new():
    results = found("a", "lost", "recreated")
    results.add(found("b", "lost"))
    results.add(found("c", "lost", "rolled"))
    grouped = {f.tried.id: [tried.id for tried in f.also] for f in results.findings}
    assert grouped == {"a": ["b"], "c": []}
    assert results.counts() == {"finding": 3}
