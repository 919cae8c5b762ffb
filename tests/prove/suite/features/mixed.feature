Feature: Scenarios that prove more or less

  Background:
    Given system "demo" is installed

  Scenario: real Given, vacuous Then
    Given file "widget.yaml" is applied
    And ConfigMap "web" exists
    When Widget "web" is annotated with "a" = "b"
    Then ConfigMap "web" key "text" is "hello"

  Scenario: vacuous across a restart
    When system "demo" is restarted
    Then for 0.2 seconds, ConfigMap "web" does not exist

  Scenario: real across a restart
    When system "demo" is restarted
    And file "widget.yaml" is applied
    Then ConfigMap "web" exists

  @id:A1
  Scenario: fails in an action
    When file "widget.yaml" is applied
    And ConfigMap "web" is annotated with "a" = "b"
    Then ConfigMap "web" has annotation "a" = "b"

  @id:S1 @skip
  Scenario: skipped
    Then ConfigMap "web" exists

  @id:D1
  Scenario: known defect
    When file "widget.yaml" is applied
    Then within 0.1 seconds, Widget "web" field ".spec.text" is "Perfect"

  Scenario: fails in a script that acts
    When file "widget.yaml" is applied
    And the script runs:
      """
      kubectl wait --for create configmap/web --timeout 10s
      """
    Then Widget "web" exists

  Scenario: reads Secrets
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: nosy}
      spec: {misbehave: read-secrets}
      """
    Then system "demo" log contains "forbidden"

  @static @id:F1
  Scenario: passes only once
    Then this is the first run
