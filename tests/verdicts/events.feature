Feature: Events

  Background:
    Given system "demo" is installed
    And resources are applied:
      """
      apiVersion: demo.example.com/v1
      kind: Widget
      metadata: {name: web, labels: {app: web}}
      spec: {text: first}
      """
    And Widget "web" has event "Rendered"

  Scenario: By reason, type and fragment, in order, and after the object has gone
    When Widget "web" is reconciled after setting ".spec.text" to "second"
    Then Widget "web" has no Warning event
    And Widget "web" has no event containing "third"
    When Widget "web" is deleted
    Then Widget "web" has Normal event "Rendered" containing "rendered   second"
    And the only Widget labelled "app=web" has event containing "first"
    And Widget "web" has these events in order:
      | reason   | message |
      | Rendered | first   |
      |          | second  |

  # says: has no event "Render". Its events:
  # says: Normal "Rendered": rendered first
  Scenario: Another reason
    Then within 0.3 seconds, Widget "web" has event "Render"

  # says: has no Warning event "Rendered"
  Scenario: Another type
    Then within 0.3 seconds, Widget "web" has Warning event "Rendered"

  # says: has no event "Rendered" containing "second"
  Scenario: Another message
    Then within 0.3 seconds, Widget "web" has event "Rendered" containing "second"

  # says: It has had none
  Scenario: An event about a namesake of another kind
    Then within 0.3 seconds, ConfigMap "web" has event "Rendered"

  # says: It has had none
  Scenario: An event about an earlier object of that name
    When Widget "web" is recreated with:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {misbehave: ignore}}
      """
    Then within 0.3 seconds, Widget "web" has event "Rendered"

  # says: It has had none
  Scenario: An event from before the scenario
    Then within 0.3 seconds, Deployment "demo" in namespace "demo-system" has event "ScalingReplicaSet" containing "from 0 to 1"

  # says: has no event containing "first" after the event containing "second"
  Scenario: Another order
    When Widget "web" is reconciled after setting ".spec.text" to "second"
    Then within 0.3 seconds, Widget "web" has these events in order:
      | message |
      | second  |
      | first   |

  # says: has no event "Rendered" after the event "Rendered"
  Scenario: One event cannot stand for two
    Then within 0.3 seconds, Widget "web" has these events in order:
      | reason   |
      | Rendered |
      | Rendered |

  Scenario: The events of a cluster-scoped object are in the default namespace
    Given resources are applied:
      """
      {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "role-${ID}"}}
      """
    And ClusterRole "role-${ID}" field ".metadata.uid" is remembered as "uid"
    When resources are created:
      """
      apiVersion: v1
      kind: Event
      metadata: {generateName: role-, namespace: default}
      involvedObject: {kind: ClusterRole, name: "role-${ID}", uid: "${uid}"}
      type: Warning
      reason: TooWide
      """
    Then ClusterRole "role-${ID}" has Warning event "TooWide"

  # says: has this event: Normal "Rendered"
  Scenario: An event that should not be
    Then Widget "web" has no event "Rendered"

  # says: no reconcile was observed
  Scenario: No event, without evidence
    Then Widget "web" has no Warning event

  # says: Widget "wbe" has not existed
  Scenario: No event, of a misspelt object
    Then within 0.3 seconds, Widget "wbe" has no Warning event

  # says: This would match any event
  Scenario: An empty row
    Then Widget "web" has these events in order:
      | reason |
      |        |
