Feature: Scenarios that can fail

  Background:
    Given system "demo" is installed

  @id:W1
  Scenario: renders
    When file "widget.yaml" is applied
    Then within 15 seconds, ConfigMap "web" key "text" is "hello"

  @id:W2
  Scenario: finalizes
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web, finalizers: [demo.example.com/hold]}
      spec: {text: hello}
      """
    And Widget "web" is deleted
    Then Widget "web" does not exist

  Scenario: rejects
    Then applying this is rejected with "mind your words":
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: rude}}
      """

  @static
  Scenario: defines
    Then CustomResourceDefinition "widgets.demo.example.com" exists
