Feature: Scenarios that use the same names, under the least Role

  Background:
    Given system "demo" is installed

  Scenario Outline: Widget <text>
    Given there are 0 Widgets
    And ConfigMap "web" does not exist
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: <text>}}
      """
    Then Widget "web" has condition "Ready" = "True"
    And ConfigMap "web" key "text" is "<text>"
    And there is 1 ConfigMap owned by Widget "web"
    And Widget "web" has event "Rendered" containing "<text>"
    When Widget "web" is reconciled after setting ".spec.tick" to 1
    Then Widget "web" has no event containing "<other>"

    Examples:
      | text  | other |
      | one   | two   |
      | two   | three |
      | three | one   |
