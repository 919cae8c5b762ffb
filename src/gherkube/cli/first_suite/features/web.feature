Feature: A first suite
  Kubernetes' own Deployment controller stands in for your operator.

  Background:
    Given file "web.yaml" is applied
    And Deployment "web" finishes rolling out

  Scenario: Scaling up adds pods
    When Deployment "web" field ".spec.replicas" is set to 3
    Then there are 3 Pods labelled "app=web"
    And every Pod labelled "app=web" has condition "Ready" = "True"

  Scenario: A user's edits survive a reconcile
    Given Deployment "web" is remembered
    When Deployment "web" is annotated with "example.com/on-call" = "blue"
    And Deployment "web" is restarted
    And Deployment "web" is reconciled after setting ".spec.revisionHistoryLimit" to 5
    Then the changes to Deployment "web" are preserved
    And Deployment "web" rolled out 1 time
