Feature: What held before the action is not yet its result

  Background:
    Given system "demo" is installed

  # says: ConfigMap "web" exists
  Scenario: The object appears a moment later
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then within 1 second, ConfigMap "web" does not exist

  # says: expected 0 configmaps, found 1
  Scenario: The count rises a moment later
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then within 1 second, there are 0 ConfigMap owned by Widget "web"

  # says: .status
  Scenario: A field of a new object appears a moment later
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then within 1 second, Widget "web" field ".status.observedGeneration" is absent

  Scenario: Something else stays away
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then Secret "web" does not exist

  Scenario: Nothing ever answers
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "ignore"}
      """
    Then ConfigMap "web" does not exist
    And there are 0 ConfigMap owned by Widget "web"

  # says: found "Failed"
  Scenario: The phase is that of the last generation
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "phase"}
      """
    And Widget "web" field ".status.phase" is "Ready"
    When Widget "web" field ".spec.text" is set to "two"
    Then within 1 second, Widget "web" field ".status.phase" is "Ready"

  # says: found "Failed"
  Scenario: So is the phase in a partial manifest
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "phase"}
      """
    And Widget "web" field ".status.phase" is "Ready"
    When Widget "web" field ".spec.text" is set to "two"
    Then within 1 second, the cluster matches:
      """
      {kind: Widget, metadata: {name: web}, status: {phase: Ready}}
      """

  Scenario: The phase stays
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "phase"}
      """
    And Widget "web" field ".status.phase" is "Ready"
    When Widget "web" field ".spec.text" is set to "three"
    Then Widget "web" field ".status.phase" is "Ready"

  # says: found "two"
  Scenario: An owned object has its old value for a moment
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    And Widget "web" has condition "Ready" = "True"
    When Widget "web" field ".spec.text" is set to "two"
    Then within 1 second, ConfigMap "web" key "text" is "one"

  # says: found "two"
  Scenario: A script's action counts too
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    And Widget "web" has condition "Ready" = "True"
    When the script runs:
      """
      kubectl patch widget web --type merge -p '{"spec": {"text": "two"}}'
      """
    Then within 1 second, ConfigMap "web" key "text" is "one"

  # says: System "demo" crashed
  @exclusive
  Scenario: The operator crashes a moment later
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "late-crash"}
      """
    And Widget "web" has condition "Ready" = "True"
    When Widget "web" field ".spec.text" is set to "two"
    Then system "demo" has not restarted

  Scenario: The operator goes on
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    And Widget "web" has condition "Ready" = "True"
    When Widget "web" field ".spec.text" is set to "two"
    Then system "demo" has not restarted

  # says: is terminating, held by
  Scenario: An object that a finalizer keeps is not gone
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "ignore"}
      """
    And Widget "web" is held by a finalizer
    When Widget "web" is deleted
    Then within 0.2 seconds, every Widget labelled "gherkube/run" does not exist

  # says: expected "one", found "two"
  Scenario: A script under Then writes
    Given resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then Widget "web" has condition "Ready" = "True"
    And the script runs:
      """
      kubectl patch widget web --type merge --patch '{"spec": {"text": "two"}}'
      """
    And within 2 seconds, ConfigMap "web" key "text" is "one"

  # says: ConfigMap "web" exists
  Scenario: The system brings back what the scenario deleted
    Given file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    And Widget "web" field ".spec.misbehave" is set to "slow-repair"
    And Widget "web" has condition "Ready" = "True"
    When ConfigMap "web" is deleted
    Then within 1 second, ConfigMap "web" does not exist

  Scenario: Nothing is left of a deleted owner's
    Given file "widget.yaml" is applied
    And there is 1 ConfigMap owned by Widget "web"
    When Widget "web" is deleted
    Then Widget "web" does not exist
    And there are 0 ConfigMaps owned by Widget "web"

  # says: leaves nothing to compare
  Scenario: Every field is excepted
    Given file "widget.yaml" is applied
    And ConfigMap "web" is remembered
    Then for 0.1 seconds, ConfigMap "web" is unchanged except ".*"

  # says: The script exited
  Scenario: A script looks only after the answer
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then the script runs:
      """
      test -z "$(kubectl get configmap web --ignore-not-found)"
      """

  # says: is rejected
  Scenario: What was accepted is refused a moment later
    When resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web}
      spec: {text: one, misbehave: "slow"}
      """
    Then within 2 seconds, applying this is accepted:
      """
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: web}
      binaryData: {text: aGk=}
      """
