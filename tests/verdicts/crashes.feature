@exclusive
Feature: Crashes

  Background:
    Given system "demo" is installed

  Scenario: An expected crash ends no wait, and a restart forgets it
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {misbehave: crash}}
      """
    Then system "demo" crashes
    And system "demo" crashes with status 3
    And system "demo" crashes with a non-zero status
    When system "demo" is restarted
    Then system "demo" has not restarted
    And for 0.1 seconds, system "demo" has not restarted

  # says: System "demo" has not exited
  Scenario: It keeps running
    Then within 0.3 seconds, system "demo" crashes

  # says: The exit status is not 4
  # says: exited with status 3
  Scenario: It crashes with another status
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {misbehave: crash}}
      """
    Then system "demo" crashes with status 4

  # says: It has not kept running
  # says: cannot go on with web
  Scenario: It restarts within the window
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {misbehave: crash}}
      """
    Then for 20 seconds, system "demo" has not restarted

  # says: of system "demo" was deleted
  Scenario: Its pod is replaced
    When the only Pod labelled "app=demo" in namespace "demo-system" is deleted
    Then system "demo" has not restarted

  # says: contains "cannot go on with web"
  Scenario: The log of a run that has only just crashed counts
    When resources are applied:
      """
      {apiVersion: demo.example.com/v1, kind: Widget, metadata: {name: web}, spec: {misbehave: crash}}
      """
    Then system "demo" crashes
    And for 0.1 seconds, system "demo" log does not contain "cannot go on with web"

  # says: the log of system "demo" has a gap
  Scenario: A log that went with its pod is not silent
    Given the only Pod labelled "app=demo" in namespace "demo-system" field ".metadata.name" is remembered as "pod"
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    And Widget "web" is deleted
    When Pod "${pod}" in namespace "demo-system" is deleted
    And Pod "${pod}" in namespace "demo-system" does not exist
    Then for 0.1 seconds, system "demo" log does not contain "${NAMESPACE}/web"

  # says: the log of system "demo" has a gap
  Scenario: Nor is the log of its replacement
    Given the only Pod labelled "app=demo" in namespace "demo-system" field ".metadata.name" is remembered as "first"
    And Pod "${first}" in namespace "demo-system" is deleted
    And Pod "${first}" in namespace "demo-system" does not exist
    And system "demo" log is marked
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"
    And Widget "web" is deleted
    And the only Pod labelled "app=demo" in namespace "demo-system" field ".metadata.name" is remembered as "second"
    When Pod "${second}" in namespace "demo-system" is deleted
    And Pod "${second}" in namespace "demo-system" does not exist
    Then for 0.1 seconds, system "demo" log does not contain "${NAMESPACE}/web" since the mark
