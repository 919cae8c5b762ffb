import pytest

from gherkube import CleanupFailed, Location, Scenario
from gherkube.scenario.state import open_scenario


def test_a_deferred_call_that_raises_does_not_stop_the_rest(run, tmp_path):
    def clean_up_after_two_deferred_calls():
        with open_scenario(run, Location(tmp_path / "test.py")) as state:
            Scenario(state).defer((tmp_path / "undone").touch)
            Scenario(state).defer((tmp_path / "missing").unlink)

    with pytest.raises(CleanupFailed, match="FileNotFoundError"):
        clean_up_after_two_deferred_calls()
    assert (tmp_path / "undone").exists()


def test_a_finalizer_that_nobody_removes_fails_the_clean_up(demo):
    ran = demo.run_text(
        '''
        Feature: f
          @timeout:3s
          Scenario: s
            When resources are applied:
              """
              apiVersion: v1
              kind: ConfigMap
              metadata: {name: held, finalizers: [example.com/never]}
              """
            Then ConfigMap "held" exists
            And the script runs:
              """
              echo "$NAMESPACE" > ../held-namespace
              """
        '''
    )
    namespace = (demo.directory / "held-namespace").read_text().strip()
    released = demo.run_text(
        f"""
        Feature: f
          Scenario: s
            When ConfigMap "held" in namespace "{namespace}" field ".metadata.finalizers" is removed
            Then ConfigMap "held" in namespace "{namespace}" does not exist
        """
    )
    assert (ran.status, released.status) == (1, 0)
    assert 'ConfigMap "held" was still there' in ran.scenarios["s"]["cleanup_failure"]
    assert "example.com/never" in ran.output
