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
