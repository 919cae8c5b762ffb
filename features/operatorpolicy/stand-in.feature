Feature: The stand-in behaves as OLM v0 does, where removal depends on it

  Background:
    Given system "olmv0" is installed
    And a CatalogSource offers operator "greeter"

  Scenario: A missing CSV is put back while its Subscription exists
    Given file "subscription.yaml" is applied
    And Subscription "greeter" field ".status.installedCSV" is "greeter.v2"
    And ClusterServiceVersion "greeter.v2" is remembered
    When ClusterServiceVersion "greeter.v2" is deleted
    Then ClusterServiceVersion "greeter.v2" field ".metadata.uid" has changed
    And ClusterServiceVersion "greeter.v2" field ".status.phase" is "Succeeded"

  Scenario: The plan goes with the Subscription, and the CSV stays
    When file "subscription.yaml" is applied
    Then InstallPlan "greeter" field ".status.phase" is "Complete"
    When Subscription "greeter" is deleted
    Then InstallPlan "greeter" does not exist
    And there is 1 Deployment owned by ClusterServiceVersion "greeter.v2"
