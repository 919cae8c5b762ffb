Feature: A Widget has a key

  Background:
    Given system "demo" is installed

  @id:new
  Scenario: A new Widget is rendered
    When file "widget.yaml" is applied
    Then Widget "web" has condition "Ready" = "True"
    And ConfigMap "web" key "text" is "one"

  @id:again
  Scenario: A Widget can be made again
    Given file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    When Widget "web" is deleted
    Then ConfigMap "web" does not exist
    When file "widget.yaml" is applied
    Then Widget "web" has condition "Ready" = "True"

  @id:copy
  Scenario: The copy can be turned off and on
    Given file "widget.yaml" is applied
    And ConfigMap "web-copy" exists
    When Widget "web" field ".spec.extra.single" is set to true
    Then ConfigMap "web-copy" does not exist
    When Widget "web" field ".spec.extra.single" is set to false
    Then ConfigMap "web-copy" exists
