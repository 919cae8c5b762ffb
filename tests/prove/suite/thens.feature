Feature: Thens that can fail, and Thens that cannot

  A comment "vacuous" stands above each step that must be named, with words from the reason.

  Background:
    Given system "demo" is installed

  Scenario: around the answer
    When file "features/widget.yaml" is applied
    # vacuous: own write
    Then Widget "web" exists
    # vacuous: before any system has answered
    But Secret "web" does not exist
    And as a precondition, within 5 seconds, Widget "web" field ".spec.text" is "hello"
    And Widget "web" field ".spec.text" is remembered as "text"
    # vacuous: before any system has answered
    And the namespace is active
    And ConfigMap "web" key "text" is "hello"
    # vacuous: own write
    And Widget "web" field ".spec.text" is "hello"
    # vacuous: own write
    And Widget "web" exists
    And Widget "web" has condition "Ready" = "True"
    And Widget "web" field ".metadata.finalizers" is absent
    And Secret "web" does not exist

  Scenario: after a second When
    When file "features/widget.yaml" is applied
    Then ConfigMap "web" exists
    When Widget "web" field ".spec.text" is set to "bye"
    # vacuous: before any system has answered
    Then ConfigMap "web" exists
    And ConfigMap "web" key "text" is "bye"
    When ConfigMap "web" key "text" is set to "wrong"
    Then ConfigMap "web" key "text" is "bye"
    When ConfigMap "web" key "note" is set to "mine"
    And Widget "web" is reconciled
    Then ConfigMap "web" key "note" is "mine"
    And ConfigMap "web" field ".data.note" is preserved
    When Widget "web" is deleted
    # vacuous: own write
    Then Widget "web" does not exist
    And ConfigMap "web" does not exist

  Scenario: what the cluster does
    Given file "features/widget.yaml" is applied
    And ConfigMap "web" exists
    When Widget "web" is deleted
    And resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: next}, spec: {text: hi}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: plain}}
      """
    Then ConfigMap "web" does not exist
    And Secret "plain" field ".type" is "Opaque"
    And applying this is rejected with "Invalid value":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}}
      """
    # vacuous: own write
    And Secret "plain" exists
    And ConfigMap "next" exists

  Scenario: only a guard
    Given file "features/widget.yaml" is applied
    And ConfigMap "web" exists
    When ConfigMap "web" key "note" is set to "mine"
    Then for 0.2 seconds, the changes to ConfigMap "web" are preserved

  Scenario Outline: one row is enough: <kind>
    When file "features/widget.yaml" is applied
    Then <kind> "web" exists
    And Widget "web" has condition "Ready" = "True"

    Examples:
      | kind      |
      | Widget    |
      | ConfigMap |

  @id:T1
  Scenario: fails only under a fault
    Given file "features/widget.yaml" is applied
    And ConfigMap "web" exists
    When Widget "web" is annotated with "a" = "b"
    # vacuous: before any system has answered
    Then ConfigMap "web" key "text" is "hello"
    # acknowledge vacuous-then: it helps the reader
    And Widget "web" has annotation "a" = "b"
    And Widget "web" is reconciled
