"""What verdicts/events.feature and verdicts/requests.feature cannot show."""

import re


def test_a_failure_shows_the_events_of_its_object_alone(demo):
    ran = demo.run_text(
        '''
        Feature: F
          Scenario: S
            Given system "demo" is installed
            And resources are applied:
              """
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: a}, spec: {text: A}}
              ---
              {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: b}, spec: {text: B}}
              """
            And every Widget labelled "gherkube/run" has condition "Ready" = "True"
            Then within 0.1 seconds, Widget "a" has condition "Ready" = "False"
        '''
    )
    timeline = r'Widget "a" created.*Widget "a" had an event\s+Normal "Rendered": rendered A'
    assert re.search(timeline, ran.output, re.DOTALL), ran.output
    assert "rendered B" not in ran.output


def test_a_system_whose_requests_are_not_logged_gets_no_verdict(demo):
    demo.write(
        "unlogged/manifests.yaml",
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: unlogged, namespace: kube-system}
        spec:
          selector: {matchLabels: {app: unlogged}}
          template:
            metadata: {labels: {app: unlogged}}
            spec: {containers: [{name: main, image: example.com/unlogged}]}
        """,
    )
    config = demo.write(
        "unlogged.yaml", "systems: {unlogged: {install: [manifests: unlogged/manifests.yaml]}}"
    )
    ran = demo.run_text(
        """
        Feature: F
          Scenario: S
            Given system "unlogged" is installed
            Then for 0.1 seconds, system "unlogged" sent no writes for any ConfigMap
        """,
        f"--config={config}",
    )
    assert ran.status == 1, ran.output
    assert 'No verdict: system "unlogged" runs in kube-system' in ran.output
