"""The exit status and the report's section, without a cluster."""

from types import SimpleNamespace

from gherkube.chaos.observation import Name
from gherkube.chaos.plans import Plan
from gherkube.chaos.plugin import Chaos
from gherkube.chaos.record import entries_of
from gherkube.chaos.results import Trial


def test_a_scenario_that_fails_in_a_later_clean_run_fails_the_run():
    chaos, plan = Chaos(["kill"], 1, None), Plan("kill", "demo", (), "", Name("Widget", "web"))
    chaos.results.trials.append(Trial("id", plan, "Sound", "survived"))
    assert chaos.results.exit_status == 0

    chaos._try(SimpleNamespace(learn=lambda: None, title="Flaky", flake="It then failed."), plan)
    assert chaos.results.exit_status == 1
    (section,) = entries_of(chaos.results, "")
    assert not section.holds
    assert "Flaky: It then failed." in section.finding
