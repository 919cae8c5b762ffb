Feature: An extension outlives a new release of the operator

  @id:E7
  Rule: Users' annotations, labels and restarts stay, and nothing rolls

    Scenario: The operator is upgraded
      Given system "olm" is installed at release "previous"
      And system "catalog" is installed
      And ClusterCatalog "test-${ID}" offers:
        | package    | version | channel | replaces | contents   |
        | demo-${ID} | 1.0.0   | stable  |          | Deployment |
      And the extension of "extension.yaml" is installed
      And a user has annotated, labelled and restarted Deployment "test-operator-${ID}"
      And Deployment "test-operator-${ID}" is remembered
      When system "olm" is upgraded
      And ClusterExtension "ext-${ID}" is reconciled
      Then the changes to Deployment "test-operator-${ID}" are preserved
      And Deployment "test-operator-${ID}" rolled out 0 times
      And there is 1 ClusterObjectSet owned by ClusterExtension "ext-${ID}"
      And ClusterExtension "ext-${ID}" has condition "Installed" = "True" with reason "Succeeded"
