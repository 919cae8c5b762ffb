Feature: OLM can be tested in the sentences of operator-controller's godog suite

  Background:
    Given OLM is available
    And ServiceAccount "deployer" with needed permissions is available in test namespace

  Scenario: A set waits for its Secret to be sealed, stops at a closed gate, and is archived
    Given resource is applied
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: stored}
      stringData:
        gate: '{"apiVersion": "v1", "kind": "ConfigMap", "data": {"open": "no"},
          "metadata": {"name": "gate", "namespace": "${TEST_NAMESPACE}"}}'
      """
    When ClusterObjectSet is applied
      """
      apiVersion: olm.operatorframework.io/v1
      kind: ClusterObjectSet
      metadata:
        name: ${COS_NAME}
        annotations:
          olm.operatorframework.io/service-account-name: deployer
          olm.operatorframework.io/service-account-namespace: ${TEST_NAMESPACE}
      spec:
        revision: 1
        lifecycleState: Active
        collisionProtection: Prevent
        progressionProbes:
          - selector: {type: GroupKind, groupKind: {group: "", kind: ConfigMap}}
            assertions: [{type: FieldValue, fieldValue: {fieldPath: data.open, value: "yes"}}]
        phases:
          - name: first
            objects: [ref: {name: stored, namespace: "${TEST_NAMESPACE}", key: gate}]
          - name: second
            objects:
              - object:
                  apiVersion: v1
                  kind: ConfigMap
                  metadata: {name: behind, namespace: "${TEST_NAMESPACE}"}
      """
    Then ClusterObjectSet "${COS_NAME}" reports Progressing as False with Reason Blocked and Message includes:
      """
      ${TEST_NAMESPACE}/stored
      """
    When Secret "stored" field ".immutable" is set to true
    And ClusterObjectSet "${COS_NAME}" reconciliation is triggered
    Then ClusterObjectSet "${COS_NAME}" reports Available as False with Reason ProbeFailure and Message:
      """
      Object ConfigMap.v1 ${TEST_NAMESPACE}/gate:
      value at key "data.open" != "yes"; expected: "yes" got: "no"
      """
    And ClusterObjectSet "${COS_NAME}" has observed phase "second" with a non-empty digest
    And resource "configmap/gate" is installed
    And resource "configmap/behind" is not installed
    When ClusterObjectSet "${COS_NAME}" lifecycle is set to "Archived"
    Then ClusterObjectSet "${COS_NAME}" is archived
    And resource "configmap/gate" is eventually not found
    And resource "secret/stored" is removed

  Scenario: An extension's Deployment is marked and restarted, and stays so
    Given an image registry is available
    And a catalog "shop" with packages:
      | package | version | channel | contents   |
      | till    | 2.0.0   | fast    | Deployment |
    And ClusterExtension is applied
      """
      apiVersion: olm.operatorframework.io/v1
      kind: ClusterExtension
      metadata: {name: "${NAME}"}
      spec:
        namespace: ${TEST_NAMESPACE}
        serviceAccount: {name: deployer}
        source:
          sourceType: Catalog
          catalog:
            packageName: ${PACKAGE:till}
            selector: {matchLabels: {olm.operatorframework.io/metadata.name: "${CATALOG:shop}"}}
      """
    And ClusterExtension is available
    And resource "deployment/test-operator-${SCENARIO_ID}" is available
    When labels are added to "deployment/test-operator-${SCENARIO_ID}"
      | key              | value    |
      | example.com/team | payments |
    And rollout restart is performed on "deployment/test-operator-${SCENARIO_ID}"
    And ClusterExtension reconciliation is triggered
    Then ClusterExtension has been reconciled the latest generation
    And deployment "test-operator-${SCENARIO_ID}" rollout is complete
    And ClusterExtension is rolled out
    And deployment "test-operator-${SCENARIO_ID}" has 2 replica sets
    And deployment "test-operator-${SCENARIO_ID}" pod template has annotation "kubectl.kubernetes.io/restartedAt"
    And resource "deployment/test-operator-${SCENARIO_ID}" has labels
      | key              | value    |
      | example.com/team | payments |
