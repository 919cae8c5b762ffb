Feature: A system's pods

  Scenario: Stopping, starting and restarting
    Given system "demo" is installed
    When system "demo" is stopped
    Then there are 0 Pods labelled "app=demo" in namespace "default"
    And system "demo" log contains "stopping"
    When system "demo" is started
    Then there is 1 Pod labelled "app=demo" in namespace "default"
    And system "demo" log contains "started"
    Given the only Pod labelled "app=demo" in namespace "default" field ".metadata.name" is remembered as "pod"
    When system "demo" is restarted
    Then the only Pod labelled "app=demo" in namespace "default" field ".metadata.name" is not "${pod}"
    And for 0.1 seconds, system "demo" log does not contain "error"
