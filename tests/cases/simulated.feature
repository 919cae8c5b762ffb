Feature: A system whose pods are only simulated

  Background:
    Given system "demo" is installed

  # says: is only simulated
  Scenario: A window is no chance for it
    Given resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: hello}}
      """
    When Widget "web" is annotated with "note" = "mine"
    Then for 0.1 seconds, Widget "web" annotation "note" is preserved

  # says: is only simulated
  Scenario: It has not kept running
    Then system "demo" has not restarted

  # says: is only simulated
  Scenario: A wait for its crash fails at once
    Then system "demo" crashes
