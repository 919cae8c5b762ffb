Feature: Evidence is a running system's finished reconcile of the right object

  Background:
    Given system "demo" is installed

  # says: expected "mine"
  Scenario: A reconcile that was announced reverts the edit later
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "announce-revert"}
      """
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is annotated with "note" = "mine"
    And Widget "web" is reconciled after setting ".spec.tick" to 7
    Then the changes to ConfigMap "web" are preserved

  # says: expected "mine"
  Scenario: A reconcile that observes the generation first reverts the edit later
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "observe-first-revert"}
      """
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is annotated with "note" = "mine"
    And Widget "web" is reconciled after setting ".spec.tick" to 7
    Then the changes to ConfigMap "web" are preserved

  Scenario: A slow reconcile keeps the edit
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is annotated with "note" = "mine"
    And Widget "web" is reconciled after setting ".spec.tick" to 7
    Then the changes to ConfigMap "web" are preserved
    And Widget "web" field ".spec.tick" is 7

  # says: condition "Degraded"
  Scenario: A reconcile that was announced ends in Degraded
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "announce-degraded"}
      """
    Then Widget "web" is reconciled after setting ".spec.tick" to 7
    And within 0.3 seconds, Widget "web" has no condition "Degraded"

  # says: ConfigMap "web" belongs to another object of that kind
  Scenario: Another Widget was reconciled
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "spec-only-revert"}
      """
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: other}
      spec: {text: one, misbehave: ""}
      """
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is annotated with "note" = "mine"
    And Widget "other" is reconciled
    Then the changes to ConfigMap "web" are preserved

  # says: belongs to another object of that kind
  Scenario: Another Widget's object was repaired
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: ""}
      """
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: other}
      spec: {text: one, misbehave: ""}
      """
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is annotated with "note" = "mine"
    And ConfigMap "other" field ".data.text" is repaired after being set to "x"
    Then the changes to ConfigMap "web" are preserved

  # says: belongs to another object of that kind
  Scenario: The subject is itself another Widget
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: ""}
      """
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: other}
      spec: {text: one, misbehave: ""}
      """
    And Widget "web" has condition "Ready" = "True"
    When Widget "other" is reconciled
    Then Widget "web" has no Warning event

  Scenario: Both Widgets were reconciled
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: ""}
      """
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: other}
      spec: {text: one, misbehave: ""}
      """
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is annotated with "note" = "mine"
    And Widget "web" is reconciled
    And Widget "other" is reconciled
    Then the changes to ConfigMap "web" are preserved

  Scenario: An object without an owner needs any reconcile
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: ""}
      """
    And resources are applied:
      """
      {apiVersion: v1, kind: Secret, metadata: {name: own}}
      """
    When Secret "own" is annotated with "note" = "mine"
    And Widget "web" is reconciled
    Then the changes to Secret "own" are preserved

  # says: System "demo" was not running during the window
  Scenario: The system was stopped during the window
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "revert"}
      """
    And Widget "web" has condition "Ready" = "True"
    And system "demo" is stopped
    When ConfigMap "web" is annotated with "note" = "mine"
    Then for 0.1 seconds, the changes to ConfigMap "web" are preserved

  # says: System "demo" was not running during the window
  Scenario: A stopped system sends nothing
    When system "demo" is stopped
    Then for 0.1 seconds, system "demo" sent no writes for any ConfigMap

  Scenario: The system was started again before the window
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: ""}
      """
    And Widget "web" has condition "Ready" = "True"
    And system "demo" is stopped
    When ConfigMap "web" is annotated with "note" = "mine"
    And system "demo" is started
    Then for 0.1 seconds, the changes to ConfigMap "web" are preserved

  Scenario: The second reconcile that a check provokes is not counted
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "spec-only-revert"}
      """
    And Widget "web" has condition "Ready" = "True"
    And Widget "web" settles
    And the requests of system "demo" are counted from now
    And ConfigMap "web" is remembered
    When Widget "web" is reconciled after setting ".spec.tick" to 7
    Then ConfigMap "web" is unchanged
    And system "demo" sent 1 "patch" request for ConfigMap "web"
