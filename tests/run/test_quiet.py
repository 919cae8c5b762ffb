"""The tag @quiet."""

import pytest

pytestmark = pytest.mark.cluster


def test_a_quiet_scenario_waits_for_earlier_clean_up(suite):
    ran = suite.run_text('''
        Feature: Quiet
          Scenario: leaves a namespace terminating
            Given resources are applied:
              """
              {apiVersion: v1, kind: Namespace, metadata: {name: "n-${ID}", labels: {left: "yes"}}}
              """
            When Namespace "n-${ID}" is deleted

          Scenario: meets it
            Then some Namespace labelled "left" is terminating

          @quiet
          Scenario: quiet
            Then within 0.1 seconds, some Namespace labelled "left" is terminating
        ''')
    results = ran.scenarios
    assert results["meets it"]["status"] == "passed", ran.output
    assert 'there is no Namespace labelled "left"' in results["quiet"]["failure"]["message"]
