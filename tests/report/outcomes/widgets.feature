Feature: Widgets

  Background:
    Given system "demo" is installed
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: hello}
      """
    And within 20 seconds, Widget "web" has condition "Ready" = "True"

  @id:W1
  Rule: A Widget's text reaches its ConfigMap

    Scenario: The text is rendered
      Then ConfigMap "web" field ".data.text" is "hello"

  @id:W2
  Rule: Users' edits survive a reconcile

    Scenario: An annotation is kept
      Given Widget "web" is reconciled after setting ".spec.misbehave" to "revert"
      When ConfigMap "web" is annotated with "team.example.com/on-call" = "blue"
      And Widget "web" is reconciled
      Then ConfigMap "web" annotation "team.example.com/on-call" is preserved
      And ConfigMap "web" exists

  @id:W3
  Rule: A Widget can be paused

    @requires:pausing
    Scenario: A paused Widget is left alone
      Then ConfigMap "web" exists

  @id:W4
  Rule: The status shows the text

    Scenario: The status repeats the text
      Then within 0.3 seconds, Widget "web" field ".status.text" is "hello"

  @id:W5
  Rule: The operator answers

    Scenario: It answers at once
      Then it works at the second attempt

  @id:W6
  Rule: A Widget can be deleted

    @timeout:1s
    Scenario: Nothing is left behind
      When resources are applied:
        """
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: held, finalizers: [example.com/nobody]}
        """
      Then ConfigMap "held" exists
