Feature: Simulated pods

  Background:
    Given resources are applied:
      """
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate}]}}}
      """
    And Job "migrate" field ".status.ready" is 1

  # says: is only simulated
  # says: `When the pods of Job "migrate" succeed`
  Scenario: A Job does not complete by itself
    Then Job "migrate" has condition "Complete" = "True"

  # says: This may have waited for Pod "migrate-
  # says: `When the pods of Job "migrate" succeed`
  Scenario: A wait for what would follow the Job
    Then within 0.2 seconds, ConfigMap "migrated" exists

  # says: Timed out
  Scenario: A Job whose pods fail is not complete
    When the pods of Job "migrate" fail
    Then within 0.5 seconds, Job "migrate" has condition "Complete" = "True"

  # says: It is Ready after `When the pods of Deployment "web" become ready`
  Scenario: The pods of a later rollout are unready too
    Given file "deployment.yaml" is applied
    When the pods of Deployment "web" become unready
    And Deployment "web" is restarted
    Then within 1 second, Deployment "web" finishes rolling out

  # says: ServiceAccount "default" has no pod to steer
  Scenario: An object without pods
    When within 0.2 seconds, the pods of ServiceAccount "default" fail

  # says: Job "migrate" has no pod to steer
  Scenario: Pods that have ended
    When the pods of Job "migrate" succeed
    And within 0.2 seconds, the pods of Job "migrate" fail

  # says: Only a scenario that runs alone may steer the pods of Namespace "default"
  Scenario: What other scenarios share
    When the pods of Namespace "default" fail

  @exclusive
  # says: really runs, so it cannot be steered
  Scenario: A pod that really runs
    Given system "demo" is installed
    When the pods of Deployment "demo" in namespace "demo-system" become unready
