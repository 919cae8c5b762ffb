Feature: Upgrades that work

  Scenario: An upgrade replaces the release, and the system is followed across it
    Given system "demo" is installed at release "1"
    And ConfigMap "started-present" in namespace "demo-system" does not exist
    And file "widget.yaml" is applied
    And resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Relic, metadata: {name: old}}
      """
    And Widget "web" has condition "Ready" = "True"
    And ConfigMap "web" is labelled with "team" = "blue"
    And Secret "web" is remembered
    And Deployment "web" is remembered
    When system "demo" is upgraded
    Then for 0.1 seconds, there is 1 Pod labelled "app=demo" in namespace "demo-system"
    And Widget "web" is reconciled
    And the changes to ConfigMap "web" are preserved
    And Secret "web" is unchanged
    And Deployment "web" rolled out 0 times
    And Deployment "first" in namespace "demo-system" does not exist
    And ConfigMap "dropped" in namespace "demo-system" does not exist
    And ConfigMap "kept" in namespace "demo-system" exists
    And Relic "old" exists
    And system "demo" log contains "Stopping workers"
    And system "demo" log contains "this is release present"
    And system "demo" log does not contain "Traceback"
    And system "demo" sent a "patch" request for ConfigMap "started-present" in namespace "demo-system"
    And system "demo" sent a "patch" request for Secret "web"

  Scenario: The next scenario gets the present release, with no trace of another
    Given system "demo" is installed
    Then ConfigMap "started-present" in namespace "demo-system" exists
    And ConfigMap "started-1" in namespace "demo-system" does not exist
    And ConfigMap "kept" in namespace "demo-system" does not exist
    And CustomResourceDefinition "relics.demo.example.com" does not exist

  Scenario: A scenario leaves an old release
    Given system "demo" is installed at release "2"
    Then ConfigMap "started-2" in namespace "demo-system" exists

  Scenario: That release does not answer the steps before the next installation
    Given file "widget.yaml" is applied
    Then Widget "web" has condition "Ready" = "True"
    And ConfigMap "started-2" in namespace "demo-system" does not exist

  Scenario: New code under the same image name rolls, with the scenario's settings, and rolls back
    Given system "demo" is installed
    And system "demo" is installed at release "2"
    And system "demo" is reconfigured with env "GREETING" = " and hello"
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    And system "demo" log is marked
    When system "demo" is upgraded to release "stores-v2"
    And Widget "web" is annotated with "note" = "mine"
    Then system "demo" log contains "this is release stores-v2" since the mark
    And system "demo" log contains "web and hello" since the mark
    And Widget "web" field ".apiVersion" is "demo.example.com/v1"
    And widgets.v2.demo.example.com "web" exists

  Scenario: A release installs although a later one has stored another version
    Given system "demo" is installed
    And system "demo" is upgraded to release "2"
    And file "widget.yaml" is applied
    And system "demo" log is marked
    When system "demo" is rolled back to release "1"
    Then system "demo" log contains "this is release 1" since the mark
    And Widget "web" is reconciled
    And CustomResourceDefinition "widgets.demo.example.com" satisfies "self.status.storedVersions == ['v1']"
