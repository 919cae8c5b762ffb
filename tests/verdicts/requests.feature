Feature: Requests

  Background:
    Given system "demo" is installed
    And resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {text: first}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: first, labels: {rank: first}}}
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: second}}
      """
    And Widget "web" has condition "Ready" = "True"

  Scenario: What was sent and what was not
    When ConfigMap "second" is deleted
    And Widget "web" is reconciled after setting ".spec.text" to "second"
    Then system "demo" sent a "patch" request for ConfigMap "web"
    And system "demo" sent a "patch" request for any ConfigMap matching:
      """
      data: {text: second}
      """
    And for 0.1 seconds, system "demo" sent no "delete" request for ConfigMap "second"
    And system "demo" sent 2 "update" requests for the status of Widget "web"
    And system "demo" sent no "update" request for Widget "web"
    And system "demo" sent no writes for the only ConfigMap labelled "rank=first"
    And system "demo" sent no "patch" request for any ConfigMap in namespace "default"
    And system "demo" sent no writes except for "ConfigMap", "Widget" and "Event"
    When Widget "web" settles
    And the requests of system "demo" are counted from now
    Then for 0.1 seconds, system "demo" sent no writes at all

  Scenario: Deletions in order, and a dry run that is none
    When the script runs:
      """
      . ./as-demo.sh
      as_demo delete configmap second web --dry-run=server
      as_demo delete configmap first second --wait=false
      """
    Then system "demo" deleted the only ConfigMap labelled "rank=first" before ConfigMap "second"
    And for 0.1 seconds, system "demo" sent no "delete" request for ConfigMap "web"
    And system "demo" sent 1 "delete" request for ConfigMap "second"

  # says: did not delete ConfigMap "first" before ConfigMap "second"
  Scenario: Another order, behind a dry run
    When the script runs:
      """
      . ./as-demo.sh
      as_demo delete configmap first --dry-run=server
      as_demo delete configmap second first --wait=false
      """
    Then system "demo" deleted ConfigMap "first" before ConfigMap "second"

  # says: has not deleted Widget "web"
  # says: HTTP 403
  Scenario: A refused deletion is none
    When the script runs:
      """
      . ./as-demo.sh
      as_demo delete widget/web configmap/second --wait=false || true
      """
    Then system "demo" sent a refused "delete" request for Widget "web"
    And within 0.3 seconds, system "demo" deleted Widget "web" before ConfigMap "second"

  # says: /widgets/web (HTTP 403)
  Scenario: A refused deletion was tried all the same
    When the script runs:
      """
      . ./as-demo.sh
      as_demo delete widget web || true
      """
    Then for 0.1 seconds, system "demo" sent no "delete" request for Widget "web"

  # says: deletecollection
  Scenario: Deleting a collection deletes what it selects
    When the script runs:
      """
      . ./as-demo.sh
      as_demo delete --raw "/api/v1/namespaces/$NAMESPACE/configmaps?labelSelector=rank" || true
      """
    Then for 0.1 seconds, system "demo" sent no "delete" request for ConfigMap "second"
    And system "demo" sent no "delete" request for ConfigMap "first"

  # says: has not deleted ConfigMap "first"
  Scenario: Someone else deleted them
    When ConfigMap "first" is deleted
    And ConfigMap "second" is deleted
    Then within 0.3 seconds, system "demo" deleted ConfigMap "first" before ConfigMap "second"

  # says: expected a "patch" request for ConfigMap "first", found 0
  Scenario: Sent for another object
    Then within 0.3 seconds, system "demo" sent a "patch" request for ConfigMap "first"

  # says: .data.text: expected "other", found "first"
  Scenario: Another body
    Then within 0.3 seconds, system "demo" sent a "patch" request for ConfigMap "web" matching:
      """
      data: {text: other}
      """

  # says: expected 1, found 2
  Scenario: Too many
    When Widget "web" is reconciled after setting ".spec.text" to "second"
    Then system "demo" sent 2 "update" requests for the status of Widget "web"
    And system "demo" sent 1 "update" request for the status of Widget "web"

  # says: no reconcile was observed
  Scenario: A count without evidence
    Then system "demo" sent 1 "update" request for the status of Widget "web"

  # says: no reconcile was observed
  Scenario: None, without evidence
    Then system "demo" sent no "delete" request for ConfigMap "web"

  # says: /configmaps/web (HTTP 201)
  Scenario: A write that should not be
    Then system "demo" sent no writes for ConfigMap "web"

  # says: /configmaps/web (HTTP 201)
  Scenario: A write where none at all should be
    Then system "demo" sent no writes except for "Widget", "Event"

  # says: No request has the verb "delte"
  Scenario: A misspelt verb
    Then for 0.1 seconds, system "demo" sent no "delte" request for ConfigMap "web"

  # says: ConfigMap "wbe" has not existed
  Scenario: A misspelt object
    Then within 0.3 seconds, system "demo" sent no "delete" request for ConfigMap "wbe"

  # says: names no object
  Scenario: A verb that no request for one object has
    Then for 0.1 seconds, system "demo" sent no "list" request for ConfigMap "web"

  # says: has no status subresource
  Scenario: A status that takes no requests
    Then for 0.1 seconds, system "demo" sent no writes for the status of ConfigMap "web"

  # says: HTTP 201
  Scenario: A server-side apply that creates an object is a create
    When Widget "web" is reconciled
    Then system "demo" sent no "create" request for ConfigMap "web"

  # says: The audit log says otherwise
  Scenario: Events are the same in both of their API groups
    Given Widget "web" has event "Rendered"
    Then for 0.1 seconds, system "demo" sent no writes for any events.events.k8s.io
