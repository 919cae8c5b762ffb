Feature: The letter case of a condition's status

  Background:
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"

  Scenario: The right case
    Then Widget "web" field ".status.conditions[0].status" is not "False"
    And Widget "web" field ".status.conditions[?(@.status=='False')]" is absent
    And Widget "web" field ".status.conditions[?(@.status=='True' || @.status=='true')].type" is "Ready"

  # says: is written "True", never "true"
  Scenario: The wrong case in a negative check
    Then within 0.2 seconds, Widget "web" field ".status.conditions[0].status" is not "true"

  # says: is written "True", never "true"
  Scenario: The wrong case in a filter
    Then within 0.2 seconds, Widget "web" field ".status.conditions[?(@.status=='true')]" is absent
