"""Denials explain failures, and lost permissions come back."""

import pytest

pytestmark = pytest.mark.cluster


def test_a_denial_leads_the_failure_and_the_permission_comes_back(demo):
    ran = demo.run_text('''
        Feature: Denials
          Background:
            Given system "demo" is installed

          Scenario: times out
            Given system "demo" loses permission to "update" "widgets/status"
            When resources are applied:
              """
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {}}
              """
            Then system "demo" log contains "is forbidden"
            And within 0.3 seconds, Widget "web" has condition "Ready" = "True"

          Scenario: afterwards
            Then for 0.1 seconds, system "demo" can "update" "widgets/status"

          Scenario: crashes
            Given system "demo" is stopped
            And system "demo" loses permission to "list" "configmaps"
            When system "demo" is started without waiting
            Then system "demo" crashes with status 9
        ''')
    results = ran.scenarios
    first, rule, *_ = results["times out"]["failure"]["message"].splitlines()
    assert first.startswith('System "demo" was denied: update widgets.demo.example.com/status in')
    assert (
        rule
        == '  - {apiGroups: ["demo.example.com"], resources: [widgets/status], verbs: [update]}'
    )
    assert first in ran.output
    assert results["afterwards"]["status"] == "passed", ran.output
    message = results["crashes"]["failure"]["message"]
    assert message.startswith('System "demo" was denied: list configmaps cluster-wide')
    assert "Failed to run manager" in message


def test_a_denial_leads_when_it_keeps_the_system_from_starting(suite):
    manifests = suite.with_demo().directory / "manifests.yaml"
    text = manifests.read_text().replace("[get, list, watch, patch]", "[get, patch]")
    manifests.write_text(text.replace("--cache-sync-timeout=2", "--cache-sync-timeout=0.5"))
    ran = suite.run_text("""
        Feature: Starting
          Scenario: starts
            Given system "demo" is installed
        """)
    assert ran.status == 3, ran.output
    message = ran.scenarios["starts"]["failure"]["message"]
    assert message.startswith(
        'System "demo" was denied: list widgets.demo.example.com cluster-wide'
    )
    assert '{apiGroups: ["demo.example.com"], resources: [widgets], verbs: [list]}' in ran.output
    assert "keeps crashing" in message
