Feature: Each of upstream's checks fails where what it says is not so

  Background:
    Given OLM is available
    And resource is applied
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: idle, labels: {team: blue}}
      spec:
        replicas: 0
        selector: {matchLabels: {app: idle}}
        template:
          metadata: {labels: {app: idle}}
          spec: {containers: [{name: main, image: idle}]}
      """

  Scenario Outline: <says>
    Given resource is applied
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: stuck}
      spec:
        selector: {matchLabels: {app: stuck}}
        template:
          metadata: {labels: {app: stuck}}
          spec: {serviceAccountName: missing, containers: [{name: main, image: idle}]}
      """
    Then within 0.2 seconds, <step>

    Examples:
      | step                                                   | says                       |
      | resource "configmap/none" is installed                 | "none" does not exist      |
      | resource "deployment/stuck" is available               | condition "Available"      |
      | resource "deployment/idle" is not installed            | did not hold at the start  |
      | resource "deployment/idle" is eventually not found     | Deployment "idle" exists   |
      | resource "idle" is installed                           | as kind/name               |
      | deployment "stuck" rollout is complete                 | Deployment "stuck":        |
      | deployment "idle" has 1 replica set                    | .status.readyReplicas      |
      | deployment "idle" pod template has annotation "absent" | .spec.template.metadata    |

  Scenario: expected "red", found "blue"
    Then within 0.2 seconds, resource "deployment/idle" has labels
      | key  | value |
      | team | red   |

  Rule: A blocked set

    Background:
      Given resource is applied
        """
        {apiVersion: v1, kind: Secret, metadata: {name: mutable}}
        """
      And a ClusterObjectSet "${COS_NAME}" is created with:
        """
        phases: [{name: config, objects: [ref: {name: mutable, key: any}]}]
        """
      And ClusterObjectSet "${COS_NAME}" reports Progressing as False with Reason Blocked

    Scenario: expected "Archived", found "Blocked"
      Then within 0.2 seconds, ClusterObjectSet "${COS_NAME}" is archived

    Scenario: observedPhases
      Then within 0.2 seconds, ClusterObjectSet "${COS_NAME}" has observed phase "config" with a non-empty digest

    Scenario: expected "are not immutable", found
      Then within 0.2 seconds, ClusterObjectSet "${COS_NAME}" reports Progressing as False with Reason Blocked and Message:
        """
        are not immutable
        """

    Scenario: "has changed"
      Then within 0.2 seconds, ClusterObjectSet "${COS_NAME}" reports Progressing as False with Reason Blocked and Message includes:
        """
        has changed
        """

  Rule: An extension of an unknown package

    Background:
      Given ServiceAccount "installer" with needed permissions is available in test namespace
      And ClusterExtension is applied
        """
        apiVersion: olm.operatorframework.io/v1
        kind: ClusterExtension
        metadata: {name: "${NAME}"}
        spec:
          namespace: ${TEST_NAMESPACE}
          serviceAccount: {name: installer}
          source: {sourceType: Catalog, catalog: {packageName: "${PACKAGE:unknown}"}}
        """
      And ClusterExtension has been reconciled the latest generation

    Scenario: expected "Succeeded", found "Retrying"
      Then within 0.2 seconds, ClusterExtension is rolled out

    Scenario: condition "Installed" status
      Then within 0.2 seconds, ClusterExtension is available

    Scenario: observedGeneration
      Given min value for ClusterObjectSet .spec.progressDeadlineMinutes is set to 1
      When system "olm" is stopped
      And ClusterExtension "${NAME}" field ".spec.source.catalog.version" is set to "2.0.0"
      Then within 0.2 seconds, ClusterExtension has been reconciled the latest generation
