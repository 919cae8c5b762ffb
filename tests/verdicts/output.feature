Feature: Logs, what a system serves, and its settings

  Background:
    Given system "demo" is installed
    And file "widget.yaml" is applied
    And Widget "web" has condition "Ready" = "True"

  Scenario: Settings change, and the log spans the restart
    Given system "demo" log contains "reconciling   ${NAMESPACE}/web"
    When system "demo" is stopped
    # Only now: until it ends, the old process may reconcile again, and without the greeting.
    And system "demo" log is marked
    And system "demo" is reconfigured with env "GREETING" = " and hello"
    And system "demo" is reconfigured with args "--log-level", "debug"
    And system "demo" is started
    Then system "demo" log contains "${NAMESPACE}/web and hello" since the mark
    And system "demo" log contains "DEBUG"
    And Widget "web" is reconciled
    And system "demo" log does not contain "reconciling" since the mark, except in lines containing "and hello"
    And system "demo" has not restarted

  Scenario: An earlier scenario's settings and log are gone
    When Widget "web" is reconciled
    Then system "demo" log contains "reconciling"
    And system "demo" log does not contain "and hello"
    And system "demo" log does not contain "DEBUG"
    And for 0.1 seconds, system "demo" log does not contain "Starting workers"

  Scenario: A mark outlasts a restart, and the log holds the old pod's last words
    Given system "demo" log is marked
    When system "demo" is restarted
    Then system "demo" log contains "Stopping workers" since the mark
    And system "demo" log contains "Starting workers" since the mark

  # says: the log of system "demo" contains "Stopping workers":
  Scenario: A line that was logged while stopping
    When system "demo" is restarted
    And Widget "web" is reconciled
    Then system "demo" log does not contain "Stopping workers"

  # says: refusing to start
  Scenario: A running system is restarted with its new settings
    When system "demo" is reconfigured with env:
      | name      | value       |
      | MISBEHAVE | never-start |

  # says: can neither be empty nor hold "="
  Scenario: A bad name for a variable
    When system "demo" is reconfigured with env "A=B" = "c"

  # says: the log of system "demo" lacks "Starting workers". It ends:
  Scenario: A line from before the scenario
    Then within 0.2 seconds, system "demo" log contains "Starting workers"

  # says: lacks "${ID}-never"
  Scenario: A line that was never logged
    Then within 0.2 seconds, system "demo" log contains "$${ID}-never"

  # says: lacks "Starting workers"
  Scenario: A line from before the mark
    Given system "demo" is restarted
    And system "demo" log contains "Starting workers"
    And system "demo" log is marked
    Then within 0.2 seconds, system "demo" log contains "Starting workers" since the mark

  # says: There is no mark
  Scenario: No mark
    Then system "demo" log contains "reconciling" since the mark

  # says: the log of system "demo" contains "reconciling":
  Scenario: A line that was logged, and that no exception covers
    When Widget "web" is reconciled
    Then system "demo" log does not contain "reconciling" except in lines containing "other"

  # says: No verdict
  Scenario: Silence needs evidence
    Then system "demo" log does not contain "${ID}-never"

  # says: No verdict
  Scenario: Evidence from before the mark does not count
    When Widget "web" is reconciled
    And system "demo" log is marked
    Then system "demo" log does not contain "${ID}-never" since the mark

  # says: The exception covers every line
  Scenario: An exception that leaves nothing
    Then for 0.1 seconds, system "demo" log does not contain "reconciling" except in lines containing "recon"

  Scenario: A running pod's log, and its metrics
    Then the only Pod labelled "app=demo" in namespace "demo-system" log contains "Starting workers"
    And every Pod labelled "app=demo" in namespace "demo-system" container "manager" log contains "${NAMESPACE}/web"
    And system "demo" serves "/metrics" containing "reconcile_total{controller=\"Widget\""
    And system "demo" serves "/healthz" on port 8081 containing "ok"

  # says: lacks "Stopping workers"
  Scenario: A line that the pod never logged
    Then within 0.2 seconds, some Pod labelled "app=demo" in namespace "demo-system" log contains "Stopping workers"

  # says: has no container "other". It has manager
  Scenario: An unknown container
    Then some Pod labelled "app=demo" in namespace "demo-system" container "other" log contains "Starting"

  # says: found 0 pods
  Scenario: No pod
    Then within 0.2 seconds, every Pod labelled "app=none" log contains "Starting"

  # says: is only simulated
  Scenario: A simulated pod fails at once
    Given file "deployment.yaml" is applied
    Then within 1 minute, some Pod labelled "app=web" log contains "Starting"

  # says: A Deployment has no log
  Scenario: Another kind
    Then Deployment "demo" in namespace "demo-system" log contains "Starting"

  # says: /metrics on port 8081 of Pod
  # says: lacks "no_such_total"
  Scenario: A metric that is not served
    Then within 0.2 seconds, system "demo" serves "/metrics" containing "no_such_total"

  # says: gives 404
  Scenario: A path that is not served
    Then within 0.2 seconds, system "demo" serves "/nothing" containing "ok"

  # says: gives 503
  Scenario: The text of a failure does not count
    Then within 0.2 seconds, system "demo" serves "/metrics" on port 8082 containing "port"

  # says: is not a path that a pod serves
  Scenario: A path without its slash
    Then system "demo" serves "metrics" containing "ok"
