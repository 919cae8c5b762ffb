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
