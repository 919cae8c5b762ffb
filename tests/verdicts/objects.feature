Feature: Writes and checks of the present

  Background:
    Given resources are created:
      """
      apiVersion: v1
      kind: List
      items:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: one, labels: {set: pair, first: "1"}}, data: {v: "a: b # c\nd"}}
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: two, labels: {set: pair}}}
      """

  Scenario: Selections
    Then there are 2 cm labelled "set=pair"
    And some ConfigMap labelled "set=pair" field ".data.v" contains "b"
    And every configmaps labelled "set" has label "set" = "pair"
    And the only ConfigMap labelled "set=pair,!first" field ".metadata.name" is "two"
    And every ConfigMap labelled "set=none" does not exist
    And ConfigMap "one" in namespace "default" does not exist
    And ConfigMap "one" field ".metadata.labels['gherkube/run']" matches "^\w+$"

  # says: 2 configmaps are labelled "set=pair": one, two
  Scenario: The only one of two
    Then within 0.2 seconds, the only ConfigMap labelled "set=pair" exists

  # says: ConfigMap "two": .data.v
  Scenario: Every one, but for one
    Then within 0.2 seconds, every ConfigMap labelled "set=pair" field ".data.v" contains "b"

  # says: does not exist
  Scenario: A negative check needs its object
    Then within 0.2 seconds, ConfigMap "three" field ".data.v" is absent

  # says: is in no namespace
  Scenario: A namespace for a kind that has none
    Then ClusterRole "none" in namespace "default" does not exist

  # says: already exists
  Scenario: Creating twice
    When resources are created:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: one}}
      """

  # says: does not exist
  Scenario: Deleting what is not there
    When within 0.2 seconds, ConfigMap "three" is deleted

  # says: .data holds v
  Scenario: Removing what is not there
    When within 0.2 seconds, ConfigMap "one" field ".data.w" is removed

  # says: unknown field
  Scenario: A misspelt field in a patch
    When ConfigMap "one" field ".dta.v" is set to "x"

  Scenario: A remembered value stays one string, and keeps its type
    Given file "deployment.yaml" is applied
    And ConfigMap "one" field ".data.v" is remembered as "odd"
    And Deployment "web" field ".spec.replicas" is remembered as "replicas"
    When ConfigMap "two" is recreated with:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: two}, data: {copy: ${odd}, id: x-${ID}, raw: "$${ID}"}}
      """
    Then ConfigMap "two" field ".data.copy" is ${odd}
    And ConfigMap "two" satisfies "size(self.data) == 3 && self.data.raw.startsWith('$')"
    And Deployment "web" field ".spec.replicas" is ${replicas}
    And Deployment "web" field ".spec.template.spec.containers[0].args" contains "$${UNKNOWN}"
    And Deployment "web" field ".spec.template.spec.containers[0].args" contains "${ID}"
    And the script runs:
      """
      printf '%s' "$odd" | wc -l
      kubectl get configmaps -o name
      """
    And the script output contains "configmap/two"

  Scenario: Terminating objects exist, but do not count in a selection
    When ConfigMap "two" is patched with:
      """
      - {op: add, path: /metadata/finalizers, value: [example.com/hold]}
      """
    And ConfigMap "two" is deleted
    Then ConfigMap "two" is terminating
    And some ConfigMap labelled "set=pair" is terminating
    And there is 1 ConfigMap labelled "set=pair"
    When ConfigMap "two" field ".metadata.finalizers[0]" is removed
    Then ConfigMap "two" does not exist

  Scenario: Files are applied, matched, patched and deleted
    When file "deployment.yaml" is created
    And file "deployment.yaml" is patched
    And Deployment "web" is labelled with:
      | key  | value |
      | team | ${ID} |
    Then the cluster matches file "deployment.yaml"
    And the cluster matches:
      """
      {kind: Pod, status: {phase: Running}}
      ---
      {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {team: "${ID}"}}}
      """
    When file "deployment.yaml" is deleted
    Then every Pod labelled "app=web" does not exist

  # says: there is no Secret
  Scenario: Every partial manifest must match
    Then within 0.2 seconds, the cluster matches:
      """
      {kind: ConfigMap, metadata: {name: one}}
      ---
      {kind: Secret, type: Opaque}
      """

  # says: is only simulated
  Scenario: A simulated pod never completes
    When resources are applied:
      """
      {apiVersion: v1, kind: Pod, metadata: {name: job}, spec: {containers: [{name: a, image: example.com/a}]}}
      """
    Then Pod "job" field ".status.phase" is "Succeeded"

  # says: is accepted
  Scenario: What is accepted is not rejected
    Then within 0.2 seconds, applying this is rejected with "invalid":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: fine}}
      """

  # says: with another message
  Scenario: A rejection for another reason
    Then within 0.2 seconds, applying this is rejected with "exceeded quota":
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: Not_Fine}}
      """

  Scenario: A dry run leaves nothing
    Then applying this is accepted:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: fine}}
      """
    And for 0.1 seconds, ConfigMap "fine" does not exist

  # says: exited with status 4
  # says: before
  Scenario: A script stops at its first failure
    Then the script runs:
      """
      echo before
      (exit 4)
      true
      """

  # says: did not end within 0.2 s
  Scenario: A script that hangs
    Then within 0.2 seconds, the script runs:
      """
      sleep 60
      """

  Scenario: A CRD and its instance in one file, then the CRD with another scope
    When resources are applied:
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: gadgets.${ID}.example.com}
      spec:
        group: ${ID}.example.com
        scope: Namespaced
        names: {kind: Gadget, plural: gadgets}
        versions:
          - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
      ---
      {apiVersion: ${ID}.example.com/v1, kind: Gadget, metadata: {name: g}}
      """
    And Gadget "g" status is patched with:
      """
      status: {phase: Old}
      """
    And Gadget "g" field ".status.phase" is set to "New"
    Then Gadget "g" matches:
      """
      {metadata: {namespace: "${NAMESPACE}"}, status: {phase: New}}
      """
    When crd "gadgets.${ID}.example.com" is recreated with:
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: gadgets.${ID}.example.com}
      spec:
        group: ${ID}.example.com
        scope: Cluster
        names: {kind: Gadget, plural: gadgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
      """
    And resources are applied:
      """
      {apiVersion: ${ID}.example.com/v1, kind: Gadget, metadata: {name: g}}
      """
    Then gadgets.${ID}.example.com "g" field ".metadata.namespace" is absent

  # says: The patch is invalid: strict decoding error: unknown field "dta"
  Scenario: A misspelt field is named without the whole object
    Given resources are applied:
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: misspelt}}
      """
    When ConfigMap "misspelt" field ".dta.mode" is set to "slow"
