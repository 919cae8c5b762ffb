Feature: Users' edits to an extension's Deployment survive the operator

  A change to the extension's spec does not reach its ClusterObjectSet. So "is reconciled" also
  tampers with a declared label of the Deployment, and waits until the operator has repaired it.

  Background:
    Given system "olm" is installed
    And system "catalog" is installed
    And ClusterCatalog "test-${ID}" offers:
      | package    | version | channel | replaces | contents   |
      | demo-${ID} | 1.0.0   | stable  |          | Deployment |
      | demo-${ID} | 1.1.0   | stable  | 1.0.0    | Deployment |
    And the extension of "extension.yaml" is installed
    And Deployment "test-operator-${ID}" finishes rolling out
    And Deployment "test-operator-${ID}" is remembered

  @id:E2
  Rule: Added annotations and labels survive reconciles, beside the bundle's own

    Scenario: A user adds an annotation and a label
      When Deployment "test-operator-${ID}" is annotated with "example.com/on-call" = "blue"
      And Deployment "test-operator-${ID}" is labelled with "example.com/team" = "payments"
      And ClusterExtension "ext-${ID}" is reconciled
      Then Deployment "test-operator-${ID}" annotation "example.com/on-call" is preserved
      And Deployment "test-operator-${ID}" label "example.com/team" is preserved
      And Deployment "test-operator-${ID}" has label "app.kubernetes.io/name" = "test-operator-${ID}"

    Scenario: Another controller applies an annotation and a label
      When as manager "cost-tracker", resources are applied:
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: test-operator-${ID}
          annotations: {example.com/budget: small}
          labels: {example.com/cost-center: north}
        """
      And ClusterExtension "ext-${ID}" is reconciled
      Then the changes to Deployment "test-operator-${ID}" are preserved
      And Deployment "test-operator-${ID}" matches:
        """
        metadata:
          managedFields: [{manager: cost-tracker, operation: Apply}]
        """
      And Deployment "test-operator-${ID}" has label "app.kubernetes.io/name" = "test-operator-${ID}"

  @id:E3
  Rule: A rollout restart is not undone

    Scenario: The restarted pods replace the old ones, in a single rollout
      When Deployment "test-operator-${ID}" is restarted
      And ClusterExtension "ext-${ID}" is reconciled
      Then the changes to Deployment "test-operator-${ID}" are preserved
      And Deployment "test-operator-${ID}" finishes rolling out
      And Deployment "test-operator-${ID}" rolled out 1 time
      And there are 2 ReplicaSets owned by Deployment "test-operator-${ID}"
      And some ReplicaSet labelled "app=${ID}" matches:
        """
        metadata: {annotations: {deployment.kubernetes.io/revision: "1"}}
        spec: {replicas: 0}
        """
      And some ReplicaSet labelled "app=${ID}" matches:
        """
        metadata: {annotations: {deployment.kubernetes.io/revision: "2"}}
        status: {readyReplicas: 1}
        """
      And ClusterExtension "ext-${ID}" has condition "Progressing" = "True" with reason "Succeeded"

  @id:E4
  Rule: A change to what the bundle declares is undone, while additions stay

    Scenario: A declared label and the replica count return
      When Deployment "test-operator-${ID}" is labelled with "example.com/team" = "payments"
      Then Deployment "test-operator-${ID}" field ".metadata.labels['app.kubernetes.io/name']" is repaired after being set to "mine"
      And Deployment "test-operator-${ID}" field ".spec.replicas" is repaired after being set to 2
      And Deployment "test-operator-${ID}" label "example.com/team" is preserved

  @id:E5
  Rule: Additions survive an operator restart and an upgrade of the bundle

    Background:
      Given a user has annotated, labelled and restarted Deployment "test-operator-${ID}"

    Scenario: The operator restarts
      When system "olm" is restarted
      And ClusterExtension "ext-${ID}" is reconciled
      Then the changes to Deployment "test-operator-${ID}" are preserved

    Scenario: The bundle is upgraded
      When ClusterExtension "ext-${ID}" field ".spec.source.catalog.version" is set to "1.1.0"
      Then ClusterExtension "ext-${ID}" field ".status.install.bundle.version" is "1.1.0"
      And ClusterObjectSet "ext-${ID}-1" has condition "Progressing" = "False" with reason "Archived"
      And Deployment "test-operator-${ID}" has label "app.kubernetes.io/version" = "1.1.0"
      When ClusterExtension "ext-${ID}" is reconciled
      Then Deployment "test-operator-${ID}" was not recreated
      And the changes to Deployment "test-operator-${ID}" are preserved

  @id:E6
  Rule: Only a change to the spec raises the generation, and the operator observes it

    Scenario: An annotation raises nothing, and the toggle is observed without a new revision
      When ClusterExtension "ext-${ID}" is annotated with "example.com/trigger" = "1"
      Then for 0.3 seconds, ClusterExtension "ext-${ID}" field ".metadata.generation" is 1
      When ClusterExtension "ext-${ID}" field ".spec.install.preflight.crdUpgradeSafety.enforcement" is set to "None"
      Then ClusterExtension "ext-${ID}" field ".metadata.generation" is 2
      And ClusterExtension "ext-${ID}" field ".status.conditions[?(@.type=='Progressing')].observedGeneration" is 2
      And there is 1 ClusterObjectSet owned by ClusterExtension "ext-${ID}"
