@requires:simulated-pods
Feature: Workloads move as their controllers decide when simulated pods are steered

  Scenario: A Job completes, also by pods that it makes later
    Given file "job.yaml" is applied
    When the pods of Job "migrate" succeed
    Then Job "migrate" has condition "Complete" = "True"
    And Job "migrate" field ".status.succeeded" is 2

  Scenario: A Job fails, and no other
    Given file "job.yaml" is applied
    And resources are applied:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: other}
      spec: {restartPolicy: Never, containers: [{name: main, image: example.com/migrate}]}
      """
    And Pod "other" has condition "Ready" = "True"
    When the pods of Job "migrate" fail
    Then Job "migrate" has condition "Failed" = "True" with reason "BackoffLimitExceeded"
    And the only Pod labelled "job-name=migrate" field ".status.containerStatuses[0].state.terminated.exitCode" is 1
    And for 0.1 seconds, Pod "other" has condition "Ready" = "True"

  Scenario: A Job that restarts its container fails at its default limit
    Given resources are applied:
      """
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: main, image: migrate}]}}}
      """
    When the pods of Job "migrate" fail
    Then Job "migrate" has condition "Failed" = "True" with reason "BackoffLimitExceeded"

  Scenario: A StatefulSet and its endpoints follow readiness
    Given file "db.yaml" is applied
    And StatefulSet "db" field ".status.readyReplicas" is 2
    When the pods of StatefulSet "db" become unready
    Then StatefulSet "db" field ".status.availableReplicas" is 0
    And Endpoints "db" satisfies "!has(self.subsets[0].addresses) && size(self.subsets[0].notReadyAddresses) == 2"
    When the pods of StatefulSet "db" become ready
    Then StatefulSet "db" field ".status.readyReplicas" is 2
    And Endpoints "db" satisfies "size(self.subsets[0].addresses) == 2"

  Scenario: Steering overrides a status that was written by hand
    Given file "db.yaml" is applied
    And Pod "db-0" has condition "Ready" = "True"
    And the script runs:
      """
      kubectl patch pod db-0 --subresource status -p '{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}'
      """
    When the pods of Pod "db-0" become ready
    Then Pod "db-0" has condition "Ready" = "True"

  Scenario: A Deployment's pods crash, and recover
    Given resources are applied:
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: api}
      spec:
        selector: {matchLabels: {app: api}}
        template:
          metadata: {labels: {app: api}}
          spec: {containers: [{name: main, image: example.com/api}]}
      """
    And Deployment "api" finishes rolling out
    When the pods of Deployment "api" fail
    Then Deployment "api" has condition "Available" = "False"
    And the only Pod labelled "app=api" field ".status.containerStatuses[0].state.waiting.reason" is "CrashLoopBackOff"
    When the pods of Deployment "api" become ready
    Then Deployment "api" has condition "Available" = "True"
    And the only Pod labelled "app=api" field ".status.containerStatuses[0].restartCount" is greater than 0

  Scenario Outline: An image's setting steers each of its pods: <first> and then <image>
    Given system "web" is installed
    When resources are applied:
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: it}
      spec:
        restartPolicy: Never
        initContainers: [{name: init, image: example.com/<first>}]
        containers: [{name: main, image: example.com/<image>}, {name: proxy, image: example.com/proxy}]
      """
    Then Pod "it" field ".status.phase" is "<phase>"
    And Pod "it" has condition "Ready" = "False"

    Examples:
      | first    | image    | phase     |
      | plain    | succeeds | Succeeded |
      | plain    | fails    | Failed    |
      | succeeds | unready  | Running   |
      | fails    | succeeds | Failed    |
